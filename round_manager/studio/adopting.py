"""Take in photos that reached Label Studio some other way: an adopted project, or an upload."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from label_config.layout import Layout, LayoutError
from label_config.rle import ResultError
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import scratch_folder
from ml_backend.progress import Track, silently
from round_manager.studio.client import Client, Refused
from round_manager.studio.naming import round_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import copy_photo, enter_photo, import_label
from round_manager.workspace.records import Adopted, Method, PhotoRow, SourceRow
from round_manager.workspace.verdicts import reopen

FIELDS = "id,data,annotations,result,completed_by,was_cancelled,ground_truth,updated_at"
Warn = Callable[[str], None]


def adopt(workspace: Workspace, client: Client, project: int, labels: Sequence[str]) -> None:
    """Note the project as a source. It is only ever read."""
    adopted = workspace.ledger.settings().adopted
    new = Adopted(labels=list(labels) or adopted.get(project, Adopted()).labels)
    read_layout(client, project, new.labels)
    workspace.ledger.change_settings(adopted={**adopted, project: new})


def gather(
    workspace: Workspace, client: Client, project: int, warn: Warn, track: Track = silently
) -> None:
    """Import the photos and finished annotations that an adopted project has gained or changed."""
    ledger, until, users = workspace.ledger, client.recent_past(), cache(client.users)
    adopted = ledger.settings().adopted[project]
    if tasks := list(client.tasks(project, FIELDS, adopted.collected_to)):
        layout, sources = read_layout(client, project, adopted.labels), ledger.sources()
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


def take_uploads(
    workspace: Workspace, client: Client, project: int, tasks: Sequence[dict[str, Any]], warn: Warn
) -> None:
    """Photos uploaded into a round's project give way to tasks that have a proposal."""
    files = {f"/data/{path}": upload for upload, path in client.uploads(project).items()}
    for task in tasks:
        try:
            _take_in(workspace, client, address := address_in(task, "image"))
        except UnreadablePhoto as error:
            warn(f"Skipped task {task['id']}: {error}")
            continue
        if not client.call("GET", f"tasks/{task['id']}/")["annotations"]:
            client.call("DELETE", f"tasks/{task['id']}/")
            if upload := files.pop(unquote(address.removeprefix(client.url)), None):
                client.call("DELETE", f"import/file-upload/{upload}")


def address_in(task: dict[str, Any], field: str) -> str:
    data = task.get("data")
    return str(data.get(field) or data.get("$undefined$") or "") if isinstance(data, dict) else ""


@contextmanager
def downloaded(workspace: Workspace, client: Client, address: str) -> Iterator[Path]:
    """Errors name the photo, and not the file that stands in for it."""
    with scratch_folder(workspace.root, "download") as folder:
        client.download(address, path := folder / "photo")
        try:
            yield path
        except UnreadablePhoto as error:
            raise UnreadablePhoto(str(error).replace(str(path), _name(address))) from error


def _gather_task(
    workspace: Workspace,
    client: Client,
    project: int,
    layout: Layout,
    task: dict[str, Any],
    known: SourceRow | None,
    users: Callable[[], dict[int, str]],
) -> None:
    ledger = workspace.ledger
    finished = [each for each in task["annotations"] if not each["was_cancelled"]]
    best = max(finished, key=lambda each: (each["ground_truth"], each["updated_at"]), default=None)
    stamp = f"{best['id']} {best['updated_at']}" if best else ""
    if known and (known.stamp == stamp or ledger.is_removed(known.photo)):
        return
    row = ledger.photo(known.photo) if known else None
    row = row or _take_in(workspace, client, address_in(task, layout.field))
    ledger.record_source(SourceRow(task["id"], project, row.id, known.stamp if known else ""))
    label = layout.read(best["result"] or [], row.size) if best else None
    if best and label is not None:
        import_label(workspace, row, label, users().get(best["completed_by"], "imported"))
    elif known and known.stamp:  # Its annotation was withdrawn.
        finish = ledger.histories(row.id)[row.id].finish
        if finish and finish.method == Method.IMPORTED:
            reopen(ledger, row.id)
    ledger.record_source(SourceRow(task["id"], project, row.id, stamp))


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


def _take_in(workspace: Workspace, client: Client, address: str) -> PhotoRow:
    with downloaded(workspace, client, address) as path:
        return enter_photo(workspace.ledger, copy_photo(workspace, _name(address), path))[0]


def _name(address: str) -> str:
    """A local file's path, or an upload's name less the prefix that Label Studio gave it."""
    parts = urlsplit(address)
    query = parse_qs(parts.query)
    upload = PurePosixPath(query.get("filepath", [unquote(parts.path)])[0]).name
    name = query.get("d", [re.sub(r"^[0-9a-f]{8}-", "", upload)])[0]
    return "/".join(part for part in re.split(r"[/\\\0]", name) if part.strip(".")) or "photo"
