"""What `up` runs: Label Studio, the backend and the collection of verdicts, wired together."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ml_backend.errors import UserError
from ml_backend.predictor import Predictor, Subject
from ml_backend.progress import silently
from ml_backend.server import create_app, serving
from round_manager.children import child
from round_manager.rounds.status import describe_round
from round_manager.rounds.steps import admit, next_round
from round_manager.studio.launcher import BACKEND_HOST, HOST, Access, StudioProcess, launch
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import Intake
from round_manager.workspace.records import Kind

Say = Callable[[str], None]


def workspace_predictor(workspace: Workspace) -> Predictor:
    """Photos come from the workspace alone, whatever path or address a task names."""
    ledger = workspace.ledger

    def subject(task: dict[str, Any]) -> Subject | None:
        data = task.get("data")
        if not isinstance(data, dict) or not (row := ledger.photo(str(data.get("photo")))):
            return None
        proposal = ledger.proposal(data.get("proposal"))
        if not proposal or proposal.photo != row.id:
            return Subject(workspace.photo(row))
        current = proposal.round == ledger.current_round().number and proposal.kind == Kind.REVIEW
        mask = workspace.working_label(row, proposal.label)
        return Subject(workspace.photo(row), mask, proposal.score if current else None)

    return Predictor(lambda: ledger.current_round().model, workspace.model, subject)


class Service:
    """The running servers."""

    def __init__(self, workspace: Workspace, studio: StudioProcess, say: Say, warn: Say) -> None:
        self._workspace, self._studio, self._say, self._warn = workspace, studio, say, warn
        self._screen = StudioScreen(workspace, warn)
        self._started = threading.Event()

    @classmethod
    @contextmanager
    def start(cls, workspace: Workspace, port: int, say: Say, warn: Say) -> Iterator["Service"]:
        with socket.create_server((BACKEND_HOST, 0)) as listener:
            access = Access.read(workspace)
            access.url = f"http://{HOST}:{port}"
            access.backend_url = f"http://{BACKEND_HOST}:{listener.getsockname()[1]}"
            access.write(workspace)
            with launch(workspace, access, port) as studio:
                service = cls(workspace, studio, say, warn)
                train = partial(_in_background, service._train)
                predictor = workspace_predictor(workspace)
                app = create_app(predictor, train, access.backend_user, access.backend_password)
                with serving(app, listener):
                    yield service

    def run(self, photos: Mapping[str, Path], on_ready: Callable[[], None]) -> None:
        """Prepare the photos and collect verdicts until interrupted."""
        first_batch, failures = threading.Event(), list[BaseException]()

        def prepare() -> None:
            try:
                self._prepare(photos, first_batch)
            except BaseException as error:
                failures.append(error)
            first_batch.set()

        def check() -> None:
            self._studio.require_alive()
            if failures:
                raise failures[0]

        _in_background(prepare)
        first_batch.wait()
        check()
        self._studio.wait()
        self._screen.sync()
        self._started.set()
        on_ready()
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
        with child("round_manager.preparing", str(self._workspace.root), env=one_thread):
            _in_background(_warm_up)
            try:
                self._collect(check)
            except KeyboardInterrupt:
                self._screen.sync()

    def _prepare(self, photos: Mapping[str, Path], first_batch: threading.Event) -> None:
        total = Intake()
        for batch in admit(self._workspace, photos, silently, self._warn):
            total += batch
            if self._workspace.ledger.paths():
                first_batch.set()
            if self._started.is_set() and total.seen < len(photos):
                self._say(f"Prepared {total.seen} of {len(photos)} photos.")
        if not self._workspace.ledger.paths():
            raise UserError("None of the photos could be read. See the lines above.")
        if photos:
            self._say(f"All photos are prepared: {total}.")

    def _collect(self, check: Callable[[], None]) -> None:
        complaint, pause = "", 1.0
        while True:
            time.sleep(pause)
            check()
            started = time.monotonic()
            try:
                self._screen.sync()
                complaint = ""
            except UserError as error:
                check()
                if str(error) != complaint:
                    self._warn(complaint := str(error))
            pause = min(max(1.5, 8 * (time.monotonic() - started)), 10)

    def _train(self) -> None:
        try:
            row = next_round(self._workspace, self._screen, silently, self._say)
            self._say(describe_round(self._workspace, row))
        except UserError as error:
            self._warn(f"Start Training: {error}")


def _warm_up() -> None:
    """Spare the first box the loading of its model. The preparing process reports a failure."""
    from ml_backend.models import sam

    with suppress(UserError):
        sam.warm_up()


def _in_background(job: Callable[[], None]) -> None:
    threading.Thread(target=job, daemon=True).start()
