"""Take in the photos and labels of a project that other people made."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from label_config.layout import Layout, LayoutError
from label_config.rle import ResultError
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.progress import Say, Track, silently
from round_manager.studio.client import Client, Refused, changed_since
from round_manager.studio.downloads import address_in, take_in
from round_manager.studio.marker import round_of
from round_manager.workspace.decisions import reopen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import import_label
from round_manager.workspace.links import Links, SourceRow
from round_manager.workspace.records import Adopted

FIELDS = (
    "id,created_at,data,annotations,"
    "result,completed_by,updated_by,was_cancelled,ground_truth,updated_at"
)


def adopt(workspace: Workspace, client: Client, project: int, labels: Sequence[str]) -> None:
    """Note the project as a source. It is only ever read."""
    adopted = workspace.ledger.settings().adopted
    new = Adopted(labels=list(labels) or adopted.get(project, Adopted()).labels)
    read_layout(client, project, new.labels)
    workspace.ledger.change_settings(adopted={**adopted, project: new})


def gather(
    workspace: Workspace, client: Client, project: int, warn: Say, track: Track = silently
) -> None:
    """Import the photos and finished annotations that an adopted project has gained or changed."""
    ledger, until, users = workspace.ledger, client.server().recent_past, cache(client.users)
    adopted = ledger.settings().adopted[project]
    if tasks := list(client.tasks(project, FIELDS, *changed_since(adopted.collected_to))):
        layout, sources = read_layout(client, project, adopted.labels), Links(ledger).sources()
        for task in track(tasks, "Adopting"):
            try:
                _gather_task(
                    workspace, client, project, layout, task, sources.get(task["id"]), users
                )
            except UnreadablePhoto as error:
                warn(f"Skipped task {task['id']}: {error}")
            except ResultError as error:
                warn(f"Task {task['id']} comes up for review: {error}.")
    with ledger.transaction():
        moved_on = adopted.model_copy(update={"collected_to": until})
        ledger.change_settings(adopted={**ledger.settings().adopted, project: moved_on})


def _gather_task(
    workspace: Workspace,
    client: Client,
    project: int,
    layout: Layout,
    task: dict[str, Any],
    known: SourceRow | None,
    users: Callable[[], dict[int, str]],
) -> None:
    ledger, links = workspace.ledger, Links(workspace.ledger)
    finished = [each for each in task["annotations"] if not each["was_cancelled"]]
    best = max(finished, key=lambda each: (each["ground_truth"], each["updated_at"]), default=None)
    stamp = f"{best['id']} {best['updated_at']}" if best else ""
    same_task = known and known.created_at == task["created_at"]
    if known and same_task and (known.stamp == stamp or ledger.is_removed(known.photo)):
        return
    row = ledger.photo(known.photo) if known and same_task else None
    row = row or take_in(workspace, client, address_in(task, layout.field))
    before = known.stamp if known and known.photo == row.id else ""
    links.save_source(source := SourceRow(task["id"], project, row.id, before, task["created_at"]))
    if stamp == before:
        return
    label = layout.read(best["result"] or [], row.size) if best else None
    if best and label is not None:
        author = users().get(best["updated_by"] or best["completed_by"], "imported")
        import_label(workspace, row, label, author)
    elif before:  # Its annotation was withdrawn.
        finish = ledger.history(row.id).finish
        if finish and not finish.reviewers:
            reopen(ledger, row.id)
    links.save_source(replace(source, stamp=stamp))


def read_layout(client: Client, project: int, labels: Sequence[str]) -> Layout:
    try:
        found = client.call("GET", f"projects/{project}/")
        if round_of(found["description"]) is not None:
            raise LayoutError("it is a round's own project")
        return Layout.parse(found["label_config"], labels)
    except Refused as error:
        advice = "Give the number that is in its address."
        raise UserError(f"Project {project} cannot be read ({error.status}). {advice}") from error
    except LayoutError as error:
        raise UserError(f"Project {project} cannot be adopted: {error}.") from error
