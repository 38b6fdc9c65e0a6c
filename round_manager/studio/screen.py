"""Keep Label Studio in step with the ledger: one project for each round."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from label_config.configs import labeling_config
from label_config.results import write_label
from ml_backend.errors import UserError
from round_manager.studio.client import Client, StudioDown
from round_manager.studio.collecting import collect, placeholder
from round_manager.studio.launcher import Access
from round_manager.studio.naming import description, round_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.records import Kind, ProposalRow, RoundRow
from round_manager.workspace.verdicts import follow_up

IMPORT_BATCH = 200
NOTES = {
    Kind.BOX: "Please box this one, if it is wrong",
    Kind.UNSEEN: "Back for another look: the last answer did not count",
    Kind.SECOND_OPINION: "Another reviewer accepted this mask",
    Kind.REOPENED: "Reopened: mend this mask or discard it",
    Kind.SETTLE: "Reviewers disagree: only the verdict of {arbiter} counts",
}


class StudioScreen:
    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        self._workspace, self._ledger, self._warn = workspace, workspace.ledger, warn
        self._access = Access.read(workspace)
        self.client = Client(self._access.url, self._access.token)
        self._connected: int | None = None

    @classmethod
    def running(cls, workspace: Workspace, warn: Callable[[str], None]) -> "StudioScreen":
        """The screen of the `up` that is running on this workspace."""
        if not workspace.is_locked("up"):
            raise StudioDown(
                "Label Studio is not running for this workspace. "
                "Start it with 'round-manager up' and try again; nothing is lost."
            )
        return cls(workspace, warn)

    def sync(self) -> None:
        with self._workspace.lock("sync"):
            marker = self._ledger.settings().id
            projects = {round_of(p["description"], marker): p for p in self.client.projects()}
            rounds = self._ledger.rounds()
            for row in rounds:  # A tab left open on a closed round still gives verdicts.
                if project := projects.get(row.number):
                    collect(self._workspace, self.client, row, project["id"], self._warn)
            follow_up(self._ledger)
            self._publish(rounds[-1], projects.get(rounds[-1].number) or self._create(rounds[-1]))

    def _create(self, row: RoundRow) -> dict[str, Any]:
        settings = self._ledger.settings()
        project = {
            "title": f"Wound Rounds: round {row.number}",
            "description": description(settings.id, row.number),
            "label_config": labeling_config(settings.task),
            "maximum_annotations": settings.reviewers,
            "skip_queue": "IGNORE_SKIPPED",
            "enable_empty_annotation": True,
            "show_collab_predictions": True,
        }
        created = self.client.call("POST", "projects/", project)
        return {**created, "task_number": 0}

    def _publish(self, row: RoundRow, project: dict[str, Any]) -> None:
        number, histories = project["id"], self._ledger.histories()
        if project["task_number"] != sum(p.task is not None for p in _of_round(histories, row)):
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
        if self._connected != number:
            self._serve_photos(number)
        for start in range(0, len(unshown), IMPORT_BATCH):
            self._import(number, row, unshown[start : start + IMPORT_BATCH], histories)
        # Connecting a backend to an empty project would switch it to live predictions.
        if unshown or project["task_number"]:
            if project["model_version"] != row.model:
                self.client.call("PATCH", f"projects/{number}/", {"model_version": row.model})
            if self._connected != number:
                self._connect_backend(number)
                self._connected = number

    def _find_tasks(self, project: int, proposals: Sequence[ProposalRow]) -> None:
        """After a crash or a deletion, learn from Label Studio which proposals have a task."""
        tasks = {t["data"].get("proposal"): t["id"] for t in self.client.tasks(project, "id,data")}
        found = [(each, tasks.get(each.id)) for each in proposals]
        self._ledger.set_tasks((each.id, task) for each, task in found if task != each.task)

    def _import(
        self,
        project: int,
        row: RoundRow,
        proposals: Sequence[ProposalRow],
        histories: Mapping[str, History],
    ) -> None:
        users = self.client.users()
        tasks = [self._task(row, each, histories[each.photo], users) for each in proposals]
        answer = self.client.call("POST", f"projects/{project}/import", tasks, return_task_ids=True)
        if answer["prediction_count"] != len(tasks):
            raise UserError("Label Studio dropped proposals. Restore the project's labeling setup.")
        ids = sorted(answer["task_ids"])
        self._ledger.set_tasks(zip((each.id for each in proposals), ids, strict=True))
        for proposal, task in zip(proposals, ids, strict=True):
            if proposal.kind == Kind.SETTLE:  # Leave one place, which only the judge can take.
                places = {"overlap": len(users), "is_labeled": False}
                self.client.call("PATCH", f"tasks/{task}/", places)

    def _task(
        self, row: RoundRow, proposal: ProposalRow, history: History, users: Mapping[int, str]
    ) -> dict[str, Any]:
        photo = history.photo
        copy = self._workspace.review_copy(photo.id).relative_to(self._workspace.root)
        result = write_label(self._workspace.working_label(photo, proposal.label))
        note = NOTES.get(proposal.kind, "" if result else "No wound found: accept if there is none")
        heard = history.heard(proposal)
        if proposal.kind == Kind.SETTLE:
            heard = set(users.values()) - {photo.arbiter}
        return {
            "data": {
                "image": f"/data/local-files/?d={copy.as_posix()}",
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

    def _serve_photos(self, project: int) -> None:
        path = str(self._workspace.review_copies)
        storages = self.client.call("GET", "storages/localfiles/", project=project)
        if not any(storage["path"] == path for storage in storages):
            storage = {"project": project, "path": path, "title": "Review copies (do not sync)"}
            self.client.call("POST", "storages/localfiles/", {**storage, "regex_filter": "^$"})

    def _connect_backend(self, project: int) -> None:
        backend = {
            "project": project,
            "title": "Wound Rounds",
            "url": self._access.backend_url,
            "is_interactive": True,
            "auth_method": "BASIC_AUTH",
            "basic_auth_user": self._access.backend_user,
            "basic_auth_pass": self._access.backend_password,
        }
        ours = [
            b
            for b in self.client.call("GET", "ml/", project=project)
            if b["title"] == backend["title"]
        ]
        if not ours:
            self.client.call("POST", "ml/", backend)
        elif ours[0]["url"] != backend["url"]:
            self.client.call("PATCH", f"ml/{ours[0]['id']}", backend)
        # Event webhooks carry no credentials, so the backend could only refuse them.
        for webhook in self.client.call("GET", "webhooks/", project=project):
            if webhook["url"].startswith(self._access.backend_url):
                self.client.call("DELETE", f"webhooks/{webhook['id']}/")


def _of_round(histories: Mapping[str, History], row: RoundRow) -> list[ProposalRow]:
    proposals = (p for each in histories.values() for p in each.proposals if p.round == row.number)
    return sorted(proposals, key=lambda proposal: proposal.id)
