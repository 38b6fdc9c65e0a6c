"""Take in the photos and labels of a project that other people made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from label_config.annotations import best_annotation, read_markup
from label_config.layout import Layout, LayoutError
from label_config.marks import Markup, Reading, Sense
from label_config.rle import ResultError
from label_config.vocabulary import UnclearClasses, wound_classes
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.progress import Say, Track, silently
from round_manager.studio.client import Client, Refused, changed_since
from round_manager.studio.downloads import address_in, take_in
from round_manager.studio.marker import round_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.imports import import_label, withdraw_import
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.links import Links, SourceRow
from round_manager.workspace.records import Adopted, PhotoRow

FIELDS = (
    "id,created_at,data,annotations,"
    "result,completed_by,updated_by,was_cancelled,ground_truth,updated_at"
)
UNREAD = "unread"
"""The stamp of a source whose annotation must be read again."""


def adopt(
    workspace: Workspace, client: Client, project: int, named: Sequence[str], unmarked: bool
) -> None:
    """Note the project as a source, to be read afresh. It is only ever read."""
    ledger, links = workspace.ledger, Links(workspace.ledger)
    old = ledger.settings().adopted.get(project, Adopted())
    new = Adopted(labels=list(named), unmarked_is_healthy=unmarked) if named else old.model_copy()
    new.unmarked_is_healthy |= unmarked
    new.collected_to = None
    read_layout(client, project, new.labels)
    with ledger.transaction():
        ledger.change_settings(adopted={**ledger.settings().adopted, project: new})
        if (new.labels, new.unmarked_is_healthy) != (old.labels, old.unmarked_is_healthy):
            for source in links.sources().values():
                if source.project == project and source.stamp:
                    links.save_source(replace(source, stamp=UNREAD))


def adopt_trainer(workspace: Workspace, client: Client, asking: Mapping[str, Any]) -> None:
    """Adopt the project in which Start Training was pressed, unless it is read already."""
    ledger, project = workspace.ledger, asking.get("id")
    known = {*ledger.settings().adopted, *(each.id for each in Links(ledger).projects())}
    if not isinstance(project, int) or project in known:
        return
    named = wound_labels(ledger, project, _layout_of(client, project))
    adopt(workspace, client, project, named, unmarked=False)


def wound_labels(ledger: Ledger, project: object, layout: Layout) -> list[str]:
    """The labels of someone else's project that `--label` has named."""
    settings = ledger.settings()
    adopted = settings.adopted.get(project) if isinstance(project, int) else None
    return (adopted and adopted.labels) or layout.among_classes(settings.labels)


def gather(
    workspace: Workspace, client: Client, project: int, warn: Say, track: Track = silently
) -> str:
    """Import what an adopted project has gained or changed. Returns how that was read."""
    ledger, until, reading = workspace.ledger, client.server().recent_past, ""
    adopted = ledger.settings().adopted[project]
    if tasks := list(client.tasks(project, FIELDS, *changed_since(adopted.collected_to))):
        gatherer = _Gatherer(workspace, client, project, adopted, warn)
        for task in track(tasks, "Adopting"):
            try:
                gatherer.take(task)
            except UnreadablePhoto as error:
                warn(f"Skipped task {task['id']}: {error}")
        reading = gatherer.describe()
    with ledger.transaction():
        moved_on = adopted.model_copy(update={"collected_to": until})
        ledger.change_settings(adopted={**ledger.settings().adopted, project: moved_on})
    return reading


def read_layout(client: Client, project: int, named: Sequence[str]) -> tuple[Layout, set[str]]:
    """A project's layout, and those of its classes that are the wound."""
    layout = _layout_of(client, project)
    try:
        return layout, wound_classes(layout.classes, named)
    except UnclearClasses as error:
        raise UserError(f"Project {project} cannot be adopted: {error}.") from error


def _layout_of(client: Client, project: int) -> Layout:
    try:
        found = client.call("GET", f"projects/{project}/")
        if round_of(found["description"]) is not None:
            raise LayoutError("it is a round's own project")
        return Layout.parse(found["label_config"])
    except Refused as error:
        advice = "Give the number that is in its address."
        raise UserError(f"Project {project} cannot be read ({error.status}). {advice}") from error
    except LayoutError as error:
        raise UserError(f"Project {project} cannot be adopted: {error}.") from error


class _Gatherer:
    def __init__(
        self, workspace: Workspace, client: Client, project: int, adopted: Adopted, warn: Say
    ) -> None:
        self._workspace, self._client, self._project, self._warn = workspace, client, project, warn
        self._layout, kept = read_layout(client, project, adopted.labels)
        self._healthy = self._layout.healthy
        self._reading = Reading(kept, workspace.task.has_masks, adopted.unmarked_is_healthy)
        self._links, self._users = Links(workspace.ledger), cache(client.users)
        self._sources, self._senses = self._links.sources(), Counter[Sense]()

    def describe(self) -> str:
        return self._reading.describe(self._layout.classes, self._senses)

    def take(self, task: dict[str, Any]) -> None:
        ledger, known = self._workspace.ledger, self._sources.get(task["id"])
        same_task = known and known.created_at == task["created_at"]  # Ids are used again.
        if known and same_task and ledger.is_removed(known.photo):
            return
        row = ledger.photo(known.photo) if known and same_task else None
        row = row or take_in(self._workspace, self._client, address_in(task, self._layout.field))
        best = best_annotation(task["annotations"])
        before = known.stamp if known and known.photo == row.id else ""
        source = SourceRow(task["id"], self._project, row.id, before, task["created_at"])
        if source != known:
            self._links.save_source(source)
        markup = read_markup(best["result"] or [], self._healthy) if best else None
        sense = self._reading.sense(markup) if markup else Sense.UNANNOTATED
        self._senses[sense] += 1
        if (stamp := f"{best['id']} {best['updated_at']}" if best else "") == before:
            return
        taken = best and markup and sense.labelled and self._import(task, best, markup, row)
        if before and not taken:  # What it said before no longer holds.
            withdraw_import(ledger, row.id)
        self._links.save_source(replace(source, stamp=stamp))

    def _import(
        self, task: dict[str, Any], annotation: dict[str, Any], markup: Markup, row: PhotoRow
    ) -> bool:
        """Returns whether the annotation could be read."""
        author = self._users().get(annotation["updated_by"] or annotation["completed_by"])
        try:
            label = self._reading.label(markup, row.size)
        except ResultError as error:
            self._warn(f"Task {task['id']} comes up for review: {error}.")
            return False
        if not import_label(self._workspace, row, label, author or "imported"):
            self._warn(f"Task {task['id']} is not imported: {row.name} has been reviewed here.")
        return True
