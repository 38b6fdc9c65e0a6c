"""Answer Label Studio's tasks with proposals, and its prompts with outlines."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from label_config.labels import Label
from label_config.results import (
    Result,
    Wound,
    read_prompts,
    write_label,
)
from label_config.rle import ResultError
from ml_backend.errors import UserError
from ml_backend.gestures import Outliner
from ml_backend.models.interface import Model
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Say
from ml_backend.suggestions import Editor, new_regions, remembered_editors

type Json = dict[str, Any]

MOST_GESTURES = 20
PATIENCE = 15.0
"""Seconds spent on one request. Label Studio gives up after 100, and proxies sooner."""


@dataclass(frozen=True)
class TaskPhoto:
    """The photo that a task shows, and how labels are put on it."""

    photo: Photo
    proposed: list[Wound] = field(default_factory=list)
    """The brush regions that the task opened with."""
    prediction: Json | None = None
    """The `result` and `score` that the task is to show, if they are settled."""
    write: Callable[[Label], list[Result]] = write_label
    asking: Callable[[Sequence[Result]], list[Result]] = list
    """Keeps the boxes and clicks that are meant for a wound."""
    foreign: bool = False
    """The task is not a round's own, so its regions go by other names."""


@dataclass(frozen=True)
class Predictor:
    version: Callable[[], str]
    """The current model's version."""
    model: Callable[[str], Model[Any]]
    photo_of: Callable[[Json, str], TaskPhoto]
    """From a task and its project's labeling config."""
    defer: Callable[[Sequence[Json], str], None]
    """Takes tasks whose predictions are to be delivered later."""
    delivering: Callable[[], bool]
    """Whether deferred tasks remain. Answering one of them now would give it two predictions."""
    prompted: Callable[[Json], None]
    """Takes a round's task on which a new mask is about to be shown."""
    warn: Say
    editors: Callable[[str], Editor] = field(default_factory=remembered_editors)

    def answer(self, tasks: Sequence[Json], config: str) -> list[Any]:
        """A prediction for each task, or `[]` for one that has none or gets it later."""
        deadline, answers = time.monotonic() + PATIENCE, list[Any]()
        behind = len(tasks) > 1 and self.delivering()
        for task in tasks:
            if behind or time.monotonic() > deadline:
                self.defer(tasks[len(answers) :], config)
                break
            try:
                answers.append(self.predict(task, config))
            except UserError as error:
                self.warn(f"Task {task.get('id')} gets no proposal: {error}")
                answers.append([])
        return answers + [[]] * (len(tasks) - len(answers))

    def predict(self, task: Json, config: str) -> Json:
        version, shown = self.version(), self.photo_of(task, config)
        if shown.prediction:
            return {**shown.prediction, "model_version": version}
        best = next(self.model(version).propose(shown.photo))
        return {"result": shown.write(best.label), "score": best.score, "model_version": version}

    def suggest(self, task: Json, config: str, results: Sequence[Result]) -> Json:
        """Answer the stock editor's boxes and clicks."""
        version, shown = self.version(), self.photo_of(task, config)
        outliner = Outliner(shown.photo, partial(self.model, version))
        try:
            prompts = read_prompts(shown.asking(results), shown.photo.size)[:MOST_GESTURES]
        except ResultError as error:
            raise UserError(f"{error}. Reload the page.") from error
        if shown.foreign or not prompts:
            regions = new_regions(prompts, outliner, shown.write)
        else:  # A task gets a new date with each answer, and with a refreshed proposal.
            editor = self.editors(str([task.get(key) for key in ("id", "updated_at", "data")]))
            if regions := editor.answer(shown.proposed, prompts, outliner):
                self.prompted(task)
        return {"result": regions, "model_version": version}
