"""Run `next` in the background, for the home page's button and for Start Training."""

import sqlite3
import threading
from collections.abc import Mapping
from typing import Any

from ml_backend.errors import UserError
from ml_backend.progress import Say, silently
from round_manager.processes import give_way, in_background
from round_manager.rounds.steps import next_round
from round_manager.status.text import describe_round
from round_manager.studio.adoption import adopt_trainer
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace


class NextButton:
    def __init__(self, workspace: Workspace, screen: StudioScreen, say: Say, warn: Say) -> None:
        self._workspace, self._screen, self._say, self._warn = workspace, screen, say, warn
        self.running = threading.Lock()
        self.failure: str | None = None
        """Why the last press opened no round."""

    def start_training(self, project: Mapping[str, Any]) -> None:
        """Press, from a project in Label Studio. One that was connected by hand is learnt from."""
        try:
            adopt_trainer(self._workspace, self._screen.client, project)
        except UserError as error:
            self._warn(f"Start Training: {error}")
            raise
        self.press()

    def press(self) -> None:
        """Return at once. A press while a round is being prepared changes nothing."""
        if self.running.acquire(blocking=False):
            self.failure = None
            in_background(self._run)

    def _run(self) -> None:
        give_way()
        failure: str | None = "The round could not be prepared. Nothing is lost; try again."
        try:
            row = next_round(self._workspace, self._screen, silently, self._say)
            self._say(describe_round(self._workspace, row))
            failure = None
        except (UserError, OSError, sqlite3.OperationalError) as error:
            self._warn(f"Start Training: {(failure := str(error))}")
        finally:
            self.failure = failure
            self.running.release()
