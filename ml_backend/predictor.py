"""Answer Label Studio's tasks with proposals, and its prompts with outlines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from label_config.results import (
    read_gestures,
    read_wounds,
    split_wounds,
    write_label,
    write_suggestion,
)
from label_config.shapes import Mask, Prompt
from ml_backend.models.interface import Model
from ml_backend.photos.reading import Photo
from ml_backend.refine import refine

MOST_GESTURES = 20


@dataclass(frozen=True)
class Subject:
    """The photo that a task shows."""

    photo: Photo
    proposed: Mask | None = None
    """The mask that the task opened with."""
    score: float | None = None
    """That mask's score, if it is the current model's proposal."""


@dataclass(frozen=True)
class Predictor:
    version: Callable[[], str]
    """The current model's version."""
    model: Callable[[str], Model]
    subject: Callable[[dict[str, Any]], Subject | None]

    def predict(self, task: dict[str, Any], context: dict[str, Any] | None) -> dict[str, Any]:
        version, subject = self.version(), self.subject(task)
        if subject is None:
            return {"result": [], "score": 0.0, "model_version": version}
        if context:
            return {**self._suggest(version, subject, context), "model_version": version}
        mask, score = subject.proposed, subject.score
        if mask is None or score is None:
            proposal = next(self.model(version).propose(subject.photo))
            mask, score = proposal.label, proposal.score
        return {
            "result": write_label(mask),
            "score": score,
            "model_version": version,
        }

    def _suggest(self, version: str, subject: Subject, context: dict[str, Any]) -> dict[str, Any]:
        """A context marked `whole` has all that is on screen; others have the prompts alone."""
        results, size = context.get("result") or [], subject.photo.size
        proposed = [] if subject.proposed is None else split_wounds(subject.proposed)
        before = after = read_wounds(results, size) if context.get("whole") else proposed
        outline: Callable[[Prompt], Mask] = partial(self.model(version).outline, subject.photo)
        for gesture in read_gestures(results, size)[:MOST_GESTURES]:
            after = refine(after, gesture, outline, proposed)
        return write_suggestion(before, after)
