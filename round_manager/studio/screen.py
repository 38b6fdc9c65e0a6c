"""Keep Label Studio in step with the ledger: one project for each round."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from label_config.configs import labeling_config
from label_config.results import write_label
from ml_backend.errors import UserError
from round_manager.studio.access import Access, connect
from round_manager.studio.adopting import gather
from round_manager.studio.client import Refused
from round_manager.studio.collecting import collect, placeholder
from round_manager.studio.naming import description, round_of
from round_manager.studio.wiring import connect_backend, photo_addresses, photo_of, serve_copies
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.records import Kind, ProposalRow, RoundRow
from round_manager.workspace.removal import erase_files
from round_manager.workspace.verdicts import follow_up

IMPORT_BATCH = 200
NOTES = {
    Kind.BOX: "Please box this one, if it is wrong",
    Kind.UNSEEN: "Back for another look: the last answer did not count",
    Kind.SECOND_OPINION: "Another reviewer accepted this",
    Kind.REOPENED: "Reopened: mend this or discard it",
    Kind.OUTLINED: "Outlined from boxes that were drawn earlier",
    Kind.SETTLE: "Reviewers disagree: only the verdict of {arbiter} counts",
}


class StudioScreen:
    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        """Raises `StudioDown` if no Label Studio is running or named for the workspace."""
        self._workspace, self._ledger, self._warn = workspace, workspace.ledger, cache(warn)
        self.client = connect(workspace)
        self._access = Access.read(workspace)
        self._connected: int | None = None
        self._strangers = 0
        """Tasks in the open round's project that show no proposal."""

    def sync(self) -> None:
        with self._workspace.lock("sync"):
            settings, rounds = self._ledger.settings(), self._ledger.rounds()
            listed = list(self.client.projects())
            projects = {round_of(each["description"], settings.id): each for each in listed}
            projects.pop(None, None)
            self._purge([project["id"] for project in projects.values()])
            for row in rounds:  # A tab left open on a closed round still gives verdicts.
                if project := projects.get(row.number):
                    collect(self._workspace, self.client, row, project["id"], self._warn)
            for number in settings.adopted.keys() & {each["id"] for each in listed}:
                try:
                    gather(self._workspace, self.client, number, self._warn)
                except UserError as error:  # Its owners may change it, and rounds must go on.
                    self._warn(str(error))
            follow_up(self._ledger)
            self._publish(rounds[-1], projects.get(rounds[-1].number) or self._create(rounds[-1]))

    def link(self) -> str:
        """A stock server has no link that follows the rounds."""
        page = "projects" if self.client.is_stock() else "review"
        return f"{self._access.public_url}/{page}"

    def _create(self, row: RoundRow) -> dict[str, Any]:
        settings = self._ledger.settings()
        project = {
            "title": f"Wound Rounds: round {row.number}",
            "description": description(settings.id, row.number),
            "label_config": labeling_config(settings.task, stock=self.client.is_stock()),
            "maximum_annotations": settings.reviewers,
            "skip_queue": "IGNORE_SKIPPED",
            "enable_empty_annotation": True,
            "show_collab_predictions": True,
        }
        created = self.client.call("POST", "projects/", project)
        return {**created, "task_number": 0}

    def _publish(self, row: RoundRow, project: dict[str, Any]) -> None:
        number, histories = project["id"], self._ledger.histories()
        shown = sum(proposal.task is not None for proposal in _of_round(histories, row))
        if project["task_number"] != shown + self._strangers:
            self._find_tasks(number, _of_round(histories, row))
            histories = self._ledger.histories()
        unshown = []
        for proposal in _of_round(histories, row):
            history = histories[proposal.photo]
            if history.waiting == proposal:
                unshown += [proposal] * (proposal.task is None)
            elif proposal.task is not None and not history.answers(proposal):
                self.client.call("DELETE", f"tasks/{proposal.task}/")
                self._ledger.set_tasks([(proposal.id, None)])
        if self._connected != number and not self._access.external:
            serve_copies(self._workspace, self.client, number)
        if unshown:
            self._import(number, row, unshown, histories)
        # Connecting a backend to an empty project would switch it to live predictions.
        if unshown or project["task_number"]:
            if project["model_version"] != row.model:
                self.client.call("PATCH", f"projects/{number}/", {"model_version": row.model})
            if self._connected != number and self._workspace.is_locked("up"):
                self._connect(number)
                self._connected = number

    def _find_tasks(self, project: int, proposals: Sequence[ProposalRow]) -> None:
        """After a crash or a deletion, learn from Label Studio which proposals have a task."""
        listed = list(self.client.tasks(project, "id,data"))
        tasks = {str(task["data"].get("proposal")): task["id"] for task in listed}
        found = [(each, tasks.get(str(each.id))) for each in proposals]
        self._strangers = len(listed) - sum(task is not None for _, task in found)
        self._ledger.set_tasks((each.id, task) for each, task in found if task != each.task)

    def _import(
        self,
        project: int,
        row: RoundRow,
        proposals: Sequence[ProposalRow],
        histories: Mapping[str, History],
    ) -> None:
        users, photos = self.client.users(), [each.photo for each in proposals]
        images = photo_addresses(
            self._workspace, self.client, project, photos, self._access.external
        )
        for start in range(0, len(proposals), IMPORT_BATCH):
            batch = proposals[start : start + IMPORT_BATCH]
            tasks = [self._task(row, p, histories[p.photo], images[p.photo], users) for p in batch]
            self._import_batch(project, batch, tasks, len(users))

    def _import_batch(
        self, project: int, proposals: Sequence[ProposalRow], tasks: list[Any], users: int
    ) -> None:
        answer = self.client.call("POST", f"projects/{project}/import", tasks, return_task_ids=True)
        if answer["prediction_count"] != len(tasks):
            raise UserError("Label Studio dropped proposals. Restore the project's labeling setup.")
        ids = sorted(answer["task_ids"])
        self._ledger.set_tasks(zip((each.id for each in proposals), ids, strict=True))
        for proposal, task in zip(proposals, ids, strict=True):
            if proposal.kind == Kind.SETTLE:  # Leave one place, which only the judge can take.
                places = {"overlap": users, "is_labeled": False}
                self.client.call("PATCH", f"tasks/{task}/", places)

    def _task(
        self,
        row: RoundRow,
        proposal: ProposalRow,
        history: History,
        image: str,
        users: Mapping[int, str],
    ) -> dict[str, Any]:
        photo = history.photo
        result = write_label(self._workspace.working_label(photo, proposal.label))
        note = NOTES.get(proposal.kind, "" if result else "No wound found: accept if there is none")
        heard = history.heard(proposal)
        if proposal.kind == Kind.SETTLE:
            heard = set(users.values()) - {photo.arbiter}
        return {
            "data": {
                "image": image,
                "name": photo.name,
                "note": note.format(arbiter=photo.arbiter),
                "photo": photo.id,
                "proposal": proposal.id,
            },
            "predictions": [
                {"result": result, "score": proposal.score, "model_version": row.model}
            ],
            "annotations": [placeholder(user) for user, email in users.items() if email in heard],
        }

    def _connect(self, project: int) -> None:
        """Proposals travel by the API, so the review goes on without a backend."""
        try:
            connect_backend(self.client, self._access, project)
        except Refused as error:
            if not self._access.external:
                raise
            self._warn(
                f"Boxes and Start Training are off: Label Studio cannot use the backend at "
                f"{self._access.backend_url} ({error.status}). Check --backend-url, and that "
                "Label Studio allows private addresses."
            )

    def _purge(self, projects: Sequence[int]) -> None:
        """Delete the tasks and uploads of removed photos."""
        erase_files(self._workspace)
        if not (photos := self._ledger.unpurged()):
            return
        for project in projects:
            for task in list(self.client.tasks(project, "id,data")):
                if task["data"].get("photo") in photos:
                    self.client.call("DELETE", f"tasks/{task['id']}/")
            for upload, path in self.client.uploads(project).items():
                if photo_of(path) in photos:
                    self.client.call("DELETE", f"import/file-upload/{upload}")
        for photo in photos:
            self._ledger.mark_purged(photo)


def _of_round(histories: Mapping[str, History], row: RoundRow) -> list[ProposalRow]:
    proposals = (p for each in histories.values() for p in each.proposals if p.round == row.number)
    return sorted(proposals, key=lambda proposal: proposal.id)
