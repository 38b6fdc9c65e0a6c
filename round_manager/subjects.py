"""Give the predictor its photos: from the workspace or its Label Studio, and from nowhere else."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from label_config.labels import resize_label
from label_config.layout import Layout, LayoutError
from label_config.shapes import Size, size_of
from ml_backend.errors import UserError
from ml_backend.photos.reading import Photo, content_hash, read_photo
from ml_backend.predictor import Json, Predictor, Subject
from round_manager.children import give_way, in_background
from round_manager.studio.access import connect, team_server
from round_manager.studio.adopting import address_in, downloaded
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import Kind


class Subjects:
    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        self._workspace, self._ledger, self._warn = workspace, workspace.ledger, warn
        self._client = cache(lambda: team_server() or connect(workspace))
        self._photo_at = lru_cache(maxsize=2)(self._download)
        self._delivering = threading.Lock()
        self.predictor = Predictor(
            self._version,
            workspace.model,
            self._subject,
            self._defer,
            self._delivering.locked,
            warn,
        )

    def _version(self) -> str:
        return self._ledger.current_round().model

    def _subject(self, task: Json, config: str) -> Subject:
        workspace, data = self._workspace, task.get("data")
        if not isinstance(data, dict) or not (row := self._ledger.photo(str(data.get("photo")))):
            return self._stranger(task, config)
        proposal = self._ledger.proposal(data.get("proposal"))
        if not proposal or proposal.photo != row.id:
            return Subject(workspace.photo(row))
        current = proposal.round == self._ledger.current_round().number
        score = proposal.score if current and proposal.kind == Kind.REVIEW else None
        return Subject(workspace.photo(row), workspace.working_label(row, proposal.label), score)

    def _stranger(self, task: Json, config: str) -> Subject:
        """A task of a project that was connected by hand."""
        adopted = {str(n): each for n, each in self._ledger.settings().adopted.items()}
        source = adopted.get(str(task.get("project")))
        try:
            layout = Layout.parse(config, source.labels if source else ())
        except LayoutError as error:
            raise UserError(f"its project cannot be used: {error}.") from error
        photo, size = self._photo_at(address_in(task, layout.field))
        return Subject(photo, write=lambda label: layout.write(resize_label(label, size)))

    def _download(self, address: str) -> tuple[Photo, Size]:
        with downloaded(self._workspace, self._client(), address) as path:
            if row := self._ledger.photo(content_hash(path)):
                return self._workspace.photo(row), row.size
            pixels, size = read_photo(path)
        return Photo(size_of(pixels), lambda: pixels), size

    def _defer(self, tasks: Sequence[Json], config: str) -> None:
        self._warn(f"{len(tasks)} more predictions will be sent to Label Studio as they are made.")
        in_background(lambda: self._deliver(tasks, config))

    def _deliver(self, tasks: Sequence[Json], config: str) -> None:
        give_way()
        with self._delivering:
            for task in tasks:
                try:
                    if self._lacks_prediction(task):
                        prediction = self.predictor.predict(task, config)
                        if self._lacks_prediction(task):  # Label Studio may have asked meanwhile.
                            body = {**prediction, "task": task["id"]}
                            self._client().call("POST", "predictions/", body)
                except UserError as error:
                    self._warn(f"Task {task.get('id')} gets no proposal: {error}")

    def _lacks_prediction(self, task: Json) -> bool:
        if not isinstance(task.get("id"), int):
            return False
        stored = self._client().call("GET", "predictions/", task=task["id"])
        return all(each["model_version"] != self._version() for each in stored)
