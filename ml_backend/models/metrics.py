"""How well labels agree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from label_config.labels import Finding
from label_config.shapes import Box, Mask

ACCEPTABLE_DICE = 0.85
"""Two careful outlines of one wound nearly always agree this well."""
MATCH = 0.5
"""Boxes with this IoU show the same ulcer."""


@dataclass(frozen=True)
class Overlap:
    shared: int
    total: int
    """Both areas, added."""

    @classmethod
    def of(cls, first: Mask, second: Mask) -> Overlap:
        areas = np.count_nonzero(first) + np.count_nonzero(second)
        return cls(int(np.count_nonzero(first & second)), int(areas))

    @classmethod
    def pooled(cls, overlaps: Iterable[Overlap]) -> Overlap:
        listed = list(overlaps)
        return cls(sum(each.shared for each in listed), sum(each.total for each in listed))

    @property
    def dice(self) -> float:
        """The Dice score, also called F1. Two empty masks agree fully."""
        return 2 * self.shared / self.total if self.total else 1.0

    @property
    def iou(self) -> float:
        return self.dice / (2 - self.dice)


def dice(first: Mask, second: Mask) -> float:
    return Overlap.of(first, second).dice


def matched_ious(first: Sequence[Box], second: Sequence[Box]) -> list[float]:
    """The IoU of each pair when boxes are matched one to one, with the most pairs that match."""
    from scipy.optimize import linear_sum_assignment

    ious = np.array([[one.iou(other) for other in second] for one in first], ndmin=2)
    return ious[linear_sum_assignment(ious + len(ious) * (ious >= MATCH), maximize=True)].tolist()


def finding_dice(first: Finding, second: Finding) -> float:
    """The mean Dice of the matched boxes, and 0 for findings that differ in their diagnosis."""
    if not first.boxes or not second.boxes:
        return float(first.ulcer == second.ulcer)
    dices = (2 * iou / (1 + iou) for iou in matched_ious(first.boxes, second.boxes))
    return sum(dices) / max(len(first.boxes), len(second.boxes))


def summary(overlaps: Sequence[Overlap]) -> dict[str, float]:
    """A set's figures. Pooled ones weigh pixels, so large wounds count more; others, photos."""
    pooled, each = Overlap.pooled(overlaps), np.array([overlap.dice for overlap in overlaps])
    figures = {
        "pooled_dice": pooled.dice,
        "pooled_iou": pooled.iou,
        "mean_dice": each.mean(),
        "share_acceptable": (each >= ACCEPTABLE_DICE).mean(),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}


def describe_figures(figures: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in value.items())
        return "undefined" if value is None else str(value)

    return "\n".join(f"{name:<18}{text(value)}" for name, value in figures.items())
