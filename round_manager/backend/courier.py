"""Send Label Studio the predictions that were not ready within its request."""

import threading
from collections.abc import Callable, Sequence

from ml_backend.errors import UserError
from ml_backend.predictor import Json, Predictor
from ml_backend.progress import Say
from round_manager.processes import give_way, in_background
from round_manager.studio.client import Client


class Courier:
    def __init__(self, client: Callable[[], Client], warn: Say) -> None:
        self._client, self._warn = client, warn
        self._delivering = threading.Lock()

    def is_busy(self) -> bool:
        return self._delivering.locked()

    def take(self, predictor: Predictor, tasks: Sequence[Json], config: str) -> None:
        """Deliver predictions for these tasks in the background."""
        self._warn(f"{len(tasks)} more predictions will be sent to Label Studio as they are made.")
        in_background(lambda: self._deliver(predictor, tasks, config))

    def _deliver(self, predictor: Predictor, tasks: Sequence[Json], config: str) -> None:
        give_way()
        with self._delivering:
            for task in tasks:
                try:
                    if self._lacks(task, predictor.version()):
                        prediction = predictor.predict(task, config)
                        if self._lacks(task, predictor.version()):  # It may have asked meanwhile.
                            body = {**prediction, "task": task["id"]}
                            self._client().call("POST", "predictions/", body)
                except UserError as error:
                    self._warn(f"Task {task.get('id')} gets no proposal: {error}")

    def _lacks(self, task: Json, version: str) -> bool:
        if not isinstance(task.get("id"), int):
            return False
        stored = self._client().call("GET", "predictions/", task=task["id"])
        return all(each["model_version"] != version for each in stored)
