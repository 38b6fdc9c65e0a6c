"""Masks and measurements in a notebook, as `predict` gives them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from label_config.configs import TaskName
from ml_backend.errors import UserError
from ml_backend.measuring.references import Reference
from ml_backend.models.interface import Model
from ml_backend.models.store import read_card
from ml_backend.prediction import Prediction
from ml_backend.registry import find_base
from ml_backend.registry import load_model as load_folder
from ml_backend.tasks import Task
from round_manager.workspace.folder import Workspace

__all__ = ["Prediction", "UserError", "WoundModel", "load_model"]


@dataclass(frozen=True)
class WoundModel:
    version: str
    _task: Task[Any] = field(repr=False)
    _model: Model[Any] = field(repr=False)

    def predict(self, photo: str | os.PathLike[str], scale: str = "none") -> Prediction:
        """Propose for a photo's file. `scale` is written as for `--scale`."""
        if not isinstance(photo, str | os.PathLike):
            raise UserError(f"Give the path of a photo's file, not a {type(photo).__name__}.")
        path = Path(photo).expanduser()
        return Prediction.of(self._task, self._model, path, Reference.parse(str(scale)).find(path))


def load_model(name: str | os.PathLike[str] = "starter", task: str | None = None) -> WoundModel:
    """Load a workspace's current model by the workspace's folder, or what `--model` takes."""
    if task not in (None, *TaskName):
        raise UserError(f"{task!r} is not a task. Give {' or '.join(TaskName)}.")
    wanted, path = TaskName(task) if task else None, Path(name).expanduser()
    if Workspace.exists(path):
        workspace = Workspace(path)
        wanted = wanted or workspace.task.name
        path = workspace.models.find(workspace.ledger.current_round().model)
    folder, chosen = find_base(str(path), None, wanted)
    return WoundModel(read_card(folder).version, chosen, load_folder(folder, chosen))
