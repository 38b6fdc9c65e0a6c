"""What `up` and `serve` run: the backend, photo intake and the collection of verdicts."""

import os
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from ml_backend.errors import UserError
from ml_backend.progress import Say, silently
from ml_backend.server import create_app, serving
from round_manager.backend import create_predictor
from round_manager.jobs import depot
from round_manager.pages import create_router
from round_manager.pages.button import NextButton
from round_manager.processes import free_memory_at_rest, give_way, in_background, kept_running
from round_manager.readiness import require_models
from round_manager.rounds.steps import admit
from round_manager.rounds.window import BATCH, fill_round
from round_manager.sheets.study import Description
from round_manager.studio.access import Access
from round_manager.studio.launcher import StudioProcess
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import Intake
from round_manager.workspace.scales import Scales


class Service:
    def __init__(
        self, workspace: Workspace, studio: StudioProcess | None, say: Say, warn: Say
    ) -> None:
        """Set up the service. `studio` is the workspace's own Label Studio, where it has one."""
        self._workspace, self._studio, self._say, self._warn = workspace, studio, say, warn
        self.screen = StudioScreen(workspace, warn)
        self._first_batch, self._started = threading.Event(), threading.Event()
        self._failure: BaseException | None = None

    def run(
        self,
        listener: socket.socket,
        photos: Mapping[str, Path],
        told: Description,
        ready: Callable[[], None],
    ) -> None:
        """Serve the backend, prepare the photos and collect verdicts until interrupted."""
        require_models(self._workspace, self._say, self._warn)
        free_memory_at_rest()
        access = Access.read(self._workspace)
        predictor = create_predictor(self._workspace, self._warn)
        button = NextButton(self._workspace, self.screen, self._say, self._warn)
        app = create_app(
            predictor, button.start_training, access.backend_user, access.backend_password
        )
        app.include_router(depot.routes(self._workspace))
        if self._studio or not self.screen.client.server().is_stock:  # A stock one has no pages.
            app.include_router(create_router(self._workspace, self.screen, button))
        with serving(app, listener), ExitStack() as stack:
            in_background(partial(self._prepare, photos, told))
            self._first_batch.wait()
            self._check()
            # Loading is best done while Label Studio starts.
            one_thread, root = {**os.environ, "OMP_NUM_THREADS": "1"}, str(self._workspace.root)
            stack.enter_context(kept_running("round_manager.background", root, env=one_thread))
            if self._workspace.task.has_masks:
                in_background(_warm_up)
            if self._studio:
                self._studio.wait()
            self.screen.sync()
            if self._workspace.ledger.settings().blind:
                self.screen.hide_names()
            self._started.set()
            ready()
            try:
                self._repeat(self.screen.sync)
            except KeyboardInterrupt:
                self.screen.sync()

    def _check(self) -> None:
        if self._studio:
            self._studio.require_alive()
        if self._failure:
            raise self._failure

    def _prepare(self, photos: Mapping[str, Path], told: Description) -> None:
        try:
            self._admit(photos, told)
            self._first_batch.set()
            self._repeat(self._work_ahead, paced=False)
        except BaseException as error:
            self._failure = error
        self._first_batch.set()

    def _admit(self, photos: Mapping[str, Path], told: Description) -> None:
        total, ledger = Intake(), self._workspace.ledger
        for batch in admit(self._workspace, photos, silently, self._warn, told=told):
            total += batch
            if not self._first_batch.is_set() and ledger.paths():
                self._first_batch.set()
                give_way(10)
            if self._started.is_set() and total.seen < len(photos):
                self._say(f"Prepared {total.seen} of {len(photos)} photos.")
        if photos and not ledger.paths():
            raise UserError("None of the photos could be read. See the lines above.")
        if photos:
            ledger.change_settings(adding=None, adding_with=None)
            scales = Scales(self._workspace).summary()
            self._say(f"All photos are prepared: {total}. {scales}".strip())

    def _work_ahead(self) -> None:
        locks = self._workspace.locks
        while not locks.is_held("round") and fill_round(self._workspace, silently, BATCH):
            self._check()

    def _repeat(self, job: Callable[[], None], paced: bool = True) -> None:
        """Run a job for ever: if `paced`, for a quarter of the time at most. Complain once."""
        complaint, pause = "", 1.0
        while True:
            time.sleep(pause)
            self._check()
            started = time.monotonic()
            try:
                job()
                complaint = ""
            except (UserError, OSError, sqlite3.OperationalError) as error:
                self._check()
                if str(error) != complaint:
                    self._warn(complaint := str(error))
            pause = min(max(1.0, 3 * paced * (time.monotonic() - started)), 10)


def _warm_up() -> None:
    """Load the box model before the first box needs it. `background` reports any failure."""
    give_way()
    from ml_backend.models import sam

    with suppress(UserError):
        sam.warm_up()
