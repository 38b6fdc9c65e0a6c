"""Read what has changed in a round's project: its tasks into the links, and their verdicts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ml_backend.errors import UnreadablePhoto
from ml_backend.progress import Say
from round_manager.studio.annotations import ANNOTATION_FIELDS, AnnotationReader
from round_manager.studio.client import Client, Filter, changed_since
from round_manager.studio.downloads import address_in, take_in
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import RemovedPhoto
from round_manager.workspace.links import Links, ProjectRow, TaskRow

# One list picks the fields of tasks and of their annotations.
FIELDS = f"data,overlap,is_labeled,predictions_model_versions,annotations,{ANNOTATION_FIELDS}"
UNPREDICTED: list[Filter] = [
    ("is_labeled", "equal", "Boolean", False),
    ("total_predictions", "equal", "Number", 0),
]
CLOSED = {"overlap": 0, "is_labeled": True}
"""Takes a task out of every stream, while a tab that has it open can still answer."""


class Collector:
    def __init__(
        self, workspace: Workspace, client: Client, users: Mapping[int, str], warn: Say
    ) -> None:
        self._workspace, self._ledger = workspace, workspace.ledger
        self._links = Links(workspace.ledger)
        self._client, self._warn = client, warn
        self._annotations = AnnotationReader(workspace, client, users, warn)

    def collect(self, project: ProjectRow, until: str) -> None:
        """Read the tasks that have changed. A closed round's still give verdicts."""
        self._read_all(project, changed_since(project.collected_to))
        self._links.save_project(replace(project, collected_to=until))

    def audit(self, project: ProjectRow, task_count: int) -> None:
        """Find what leaves no date on a task: lost predictions, and deleted tasks."""
        self._read_all(project, UNPREDICTED)
        if task_count == self._links.task_count(project.id):
            return
        known = self._links.task_keys(project.id)
        listed = self._client.tasks(project.id, "id,created_at")
        present = {(task["id"], task["created_at"]) for task in listed}
        with self._ledger.transaction():
            for number, _ in known - present:
                for row in self._links.tasks_with_id(number):
                    self._links.save_task(replace(row, project=None))
        if unknown := present - known:
            self._read_all(project, [("id", "greater_or_equal", "Number", min(unknown)[0])])

    def _read_all(self, project: ProjectRow, filters: Iterable[Filter]) -> None:
        model = self._ledger.rounds()[project.round].model
        for task in self._client.tasks(project.id, FIELDS, *filters):
            self._read(project.id, model, task)

    def _read(self, project: int, model: str, task: dict[str, Any]) -> None:
        namesakes = self._links.tasks_with_id(task["id"])
        known = next((row for row in namesakes if row.created_at == task["created_at"]), None)
        row = known or self._identify(task, reused=bool(namesakes))
        predicted = model in (task["predictions_model_versions"] or "")
        named = task["data"].get("proposal")
        refreshed = row.proposal not in (None, named) and self._ledger.proposal(row.photo, named)
        row = replace(
            row,
            proposal=refreshed.id if refreshed else row.proposal,
            project=project,
            file=address_in(task, "image").upload,
            predicted=predicted,
            doubtful=row.doubtful or ("proposal" in task["data"] and not predicted),
            places=task["overlap"],
            closed=task["is_labeled"],
        )
        with self._ledger.transaction():
            for gone in (each for each in namesakes if each != known and each.project):
                self._links.save_task(replace(gone, project=None))
            if (row := self._annotations.read(row, task)) != known:
                self._links.save_task(row)

    def _identify(self, task: dict[str, Any], reused: bool) -> TaskRow:
        """Link a new task by what it shows, since its id says nothing."""
        row = TaskRow(task["id"], task["created_at"], None, None, doubtful=reused)
        data = task["data"]
        if proposal := self._ledger.proposal(data.get("photo"), data.get("proposal")):
            return replace(row, photo=proposal.photo, proposal=proposal.id)
        if self._ledger.is_removed(str(data.get("photo"))):
            return self._doomed(row, data["photo"])
        upload = self._client.call("PATCH", f"tasks/{row.id}/", CLOSED)["file_upload"]
        if "proposal" in data:
            self._warn(f"Skipped task {row.id}: it shows no proposal of this workspace.")
            return row
        # An upload. It stays, since someone may have it open, and its photo gets a task of its own.
        try:
            photo = take_in(self._workspace, self._client, address_in(task, "image"))
        except RemovedPhoto as error:
            self._warn(f"Task {row.id} is deleted: its photo is of a patient who was removed.")
            return self._doomed(replace(row, upload=upload), error.photo)
        except UnreadablePhoto as error:
            self._warn(f"Skipped task {row.id}: {error}")
            return replace(row, upload=upload)
        return replace(row, photo=photo.id, upload=upload)

    def _doomed(self, row: TaskRow, photo: str) -> TaskRow:
        """Link a task to a removed photo, so that the next purge deletes it."""
        self._ledger.mark_purged(photo, False)
        return replace(row, photo=photo)
