"""Proposals through label-studio-ml, for those who already run that stack."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

from label_studio_ml.model import LabelStudioMLBase

from ml_backend.predictor import Json, Predictor
from round_manager.backend import create_predictor
from round_manager.workspace.folder import Workspace


class WoundRounds(LabelStudioMLBase):  # type: ignore[misc]
    """Serves the current model of the workspace that `WOUND_ROUNDS_WORKSPACE` names."""

    def predict(self, tasks: list[Json], context: Json | None = None, **_: Any) -> list[Any]:
        if context and context.get("result") is not None:
            return [
                _predictor().suggest(task, self.label_config, context["result"]) for task in tasks
            ]
        return _predictor().answer(tasks, self.label_config)


@cache
def _predictor() -> Predictor:
    workspace = Workspace(Path(os.environ["WOUND_ROUNDS_WORKSPACE"]))
    return create_predictor(workspace, logging.warning)
