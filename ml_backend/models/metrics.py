"""How well masks agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from label_config.shapes import Mask

ACCEPTABLE_DICE = 0.85
"""Two careful outlines of one wound nearly always agree this well."""


@dataclass(frozen=True)
class Overlap:
    shared: int
    total: int
    """Both areas, added."""

    @classmethod
    def of(cls, first: Mask, second: Mask) -> "Overlap":
        areas = np.count_nonzero(first) + np.count_nonzero(second)
        return cls(int(np.count_nonzero(first & second)), int(areas))

    @classmethod
    def pooled(cls, overlaps: Iterable["Overlap"]) -> "Overlap":
        listed = list(overlaps)
        return cls(sum(each.shared for each in listed), sum(each.total for each in listed))

    @property
    def dice(self) -> float:
        """Also called F1. Two empty masks agree fully."""
        return 2 * self.shared / self.total if self.total else 1.0

    @property
    def iou(self) -> float:
        return self.dice / (2 - self.dice)


def dice(first: Mask, second: Mask) -> float:
    return Overlap.of(first, second).dice


def summary(overlaps: Sequence[Overlap]) -> dict[str, float]:
    """Pooled figures weigh pixels, so large wounds count more. The others weigh photos."""
    pooled, each = Overlap.pooled(overlaps), np.array([overlap.dice for overlap in overlaps])
    figures = {
        "pooled_dice": pooled.dice,
        "pooled_iou": pooled.iou,
        "mean_dice": each.mean(),
        "share_acceptable": (each >= ACCEPTABLE_DICE).mean(),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}
