"""The task `wound`: a mask for each photo."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.random import Generator

from label_config.configs import TaskName
from label_config.edits import Action, Edit, Gesture, Step, read_mask_edit, with_gestures
from label_config.results import (
    Result,
    Wound,
    read_wounds,
    split_wounds,
    write_label,
    write_no_wound,
)
from label_config.shapes import Mask, Size, empty_mask, union
from ml_backend.gestures import Outliner, mend_mask
from ml_backend.models.interface import Proposal
from ml_backend.models.metrics import Overlap, dice, summary
from ml_backend.tasks import simulated
from ml_backend.tasks.base import Scores, SimulatedLook, Task
from ml_backend.tasks.simulated import Effort


class WoundTask(Task[Mask]):
    name = TaskName.WOUND
    category = "wound"
    has_masks = True
    paper_base = "deepskin"
    export_format = "png"

    def read_edit(
        self, results: Sequence[Result], size: Size, opened: Mask | None, said_empty: bool
    ) -> Edit[Mask]:
        return read_mask_edit(results, size, opened, said_empty)

    def mend(
        self, results: Sequence[Result], step: Step, earlier: Sequence[Gesture], outliner: Outliner
    ) -> list[Result]:
        size = outliner.photo.size
        if step.action == Action.CLEAR:
            return write_no_wound(size)
        mask = union((wound.mask for wound in read_wounds(results, size)), size)
        mended = mend_mask(mask, step, earlier, outliner)
        return list(results) if self.same(mask, mended) else write_label(mended)

    def wounds(self, label: Mask) -> list[Wound]:
        return split_wounds(label)

    def same(self, first: Mask, second: Mask) -> bool:
        return np.array_equal(first, second)

    def dice(self, first: Mask, second: Mask) -> float:
        return dice(first, second)

    def score(self, pairs: Iterable[tuple[Proposal[Mask], Mask]]) -> Scores:
        overlaps = [Overlap.of(proposal.label, reference) for proposal, reference in pairs]
        return Scores([each.dice for each in overlaps], summary(overlaps))

    def words(self, label: Mask) -> str | None:
        return None if label.any() else "no wound"

    def simulate(
        self,
        rng: Generator,
        size: Size,
        shown: Mask | None,
        reference: Mask,
        outliner: Outliner | None,
    ) -> SimulatedLook:
        if shown is None and not reference.any():  # Saying "no wound" is a gesture too.
            said = SimulatedLook(True, write_no_wound(size), Effort(clicks=1))
            return said if outliner else SimulatedLook(False, [])
        look = simulated.review(
            rng, empty_mask(size) if shown is None else shown, reference, outliner
        )
        cleared = Gesture(Action.CLEAR) in look.gestures
        results = write_no_wound(size) if cleared else write_label(look.mask)
        return SimulatedLook(look.accepted, with_gestures(results, look.gestures), look.effort)

    def yardstick(self, reference: Mask) -> Effort:
        return Effort(boxes=len(simulated.wound_boxes(reference)))

    def is_strict(self, label: Mask, reference: Mask) -> bool:
        return simulated.is_strict(label, reference)
