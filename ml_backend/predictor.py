"""Answer Label Studio's tasks with proposals, and its prompts with outlines."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from label_config.labels import Finding, Label
from label_config.results import (
    Result,
    read_gestures,
    read_wounds,
    split_wounds,
    write_label,
    write_suggestion,
)
from label_config.rle import ResultError
from label_config.shapes import union
from ml_backend.errors import UserError
from ml_backend.models.interface import Model
from ml_backend.photos.reading import Photo
from ml_backend.refine import Outline, refine

Json: TypeAlias = dict[str, Any]

MOST_GESTURES = 20
PATIENCE = 15.0
"""Seconds spent on one request. Label Studio gives up after 100, and proxies sooner."""


@dataclass(frozen=True)
class Subject:
    """The photo that a task shows."""

    photo: Photo
    proposed: Label | None = None
    """The label that the task opened with."""
    score: float | None = None
    """That label's score, if it is the current model's proposal."""
    write: Callable[[Label], list[Result]] | None = None
    """Puts a label in the terms of a project that is not a round's."""


@dataclass(frozen=True)
class Predictor:
    version: Callable[[], str]
    """The current model's version."""
    model: Callable[[str], Model[Any]]
    subject: Callable[[Json, str], Subject]
    """From a task and its project's labeling config."""
    defer: Callable[[Sequence[Json], str], None]
    """Takes tasks whose predictions are to be delivered later."""
    delivering: Callable[[], bool]
    """Whether deferred tasks remain. Answering one of them now would give it two predictions."""
    warn: Callable[[str], None]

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
        version, subject = self.version(), self.subject(task, config)
        label, score = subject.proposed, subject.score
        if label is None or score is None:
            proposal = next(self.model(version).propose(subject.photo))
            label, score = proposal.label, proposal.score
        result = (subject.write or write_label)(label)
        return {"result": result, "score": score, "model_version": version}

    def suggest(self, task: Json, config: str, context: Json) -> Json:
        """A context marked `whole` has all that is on screen; others have the prompts alone."""
        version, subject = self.version(), self.subject(task, config)
        results, size, opened = context.get("result") or [], subject.photo.size, subject.proposed
        proposed = [] if opened is None or isinstance(opened, Finding) else split_wounds(opened)
        try:
            before = after = read_wounds(results, size) if context.get("whole") else proposed
            gestures = read_gestures(results, size)[:MOST_GESTURES]
        except ResultError as error:
            raise UserError(f"{error}. Reload the page.") from error
        outline: Outline = partial(self.model(version).outline, subject.photo)
        for gesture in gestures:
            after = refine(after, gesture, outline, proposed)
        if subject.write:
            drawn = subject.write(union((wound.mask for wound in after), size))
            mark = secrets.token_hex(4)  # A region with an id in use would be overwritten.
            unique = [{**each, "id": f"{each['id']}-{mark}"} for each in drawn]
            return {"result": unique, "model_version": version}
        return {**write_suggestion(before, after), "model_version": version}
