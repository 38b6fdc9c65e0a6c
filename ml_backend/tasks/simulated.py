"""The simulated reviewer. It sees reference labels; the product sees only its verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from label_config.edits import Action, Gesture
from label_config.labels import Finding
from label_config.shapes import (
    Box,
    Mask,
    bounding_box,
    corrective_click,
    region_masks,
)
from ml_backend.gestures import Outliner, apply_prompt, box_replaces
from ml_backend.models.metrics import ACCEPTABLE_DICE, MATCH, dice, matched_ious

BOXED_SHARE = 0.05
BOX_ERROR = 0.03
MOST_CLICKS = 2
STRAY_AREA = 25
LOOK_SECONDS, CLICK_SECONDS, BOX_SECONDS = 2, 3, 7
"""A model of a reviewer's time. None of the three was measured here."""


@dataclass(frozen=True)
class Effort:
    """What one look took besides looking. Gestures that were undone count too."""

    clicks: int = 0
    boxes: int = 0

    @property
    def seconds(self) -> int:
        return LOOK_SECONDS + CLICK_SECONDS * self.clicks + BOX_SECONDS * self.boxes


@dataclass(frozen=True)
class Review:
    accepted: bool
    mask: Mask
    gestures: list[Gesture]
    """Those that led to the mask."""
    effort: Effort = Effort()


def review(rng: Generator, proposal: Mask, reference: Mask, outliner: Outliner | None) -> Review:
    """One look at a photo. With `outliner`, a wrong mask gets a click, or else boxes and clicks."""

    def good(mask: Mask) -> bool:
        return dice(mask, reference) >= ACCEPTABLE_DICE

    if good(proposal) or not outliner or not (first := corrective_click(proposal, reference)):
        return Review(good(proposal), proposal, [])
    if not reference.any():
        return Review(True, np.zeros_like(proposal), [Gesture(Action.CLEAR)], Effort(clicks=1))
    if good(mask := apply_prompt(proposal, first, outliner)):
        return Review(True, mask, [Gesture.of_click(first)], Effort(clicks=1))
    mask, boxes, clicks = proposal, list[Gesture](), list[Gesture]()
    for box in draw_boxes(rng, reference):
        mask = apply_prompt(mask, box, outliner, boxes)
        boxes.append(Gesture.over(Action.BOX, box))
    for _ in range(MOST_CLICKS):
        if not good(mask) and (click := corrective_click(mask, reference)):
            mask = apply_prompt(mask, click, outliner)
            clicks.append(Gesture.of_click(click))
    return Review(good(mask), mask, boxes + clicks, Effort(1 + len(clicks), len(boxes)))


def wound_boxes(reference: Mask) -> list[Box]:
    """The box of each region that is large enough to be boxed, largest first."""
    large = region_masks(reference, min_area=BOXED_SHARE * np.count_nonzero(reference))
    return [bounding_box(region) for region in large]


def draw_boxes(rng: Generator, reference: Mask) -> list[Box]:
    return [_by_hand(rng, box) for box in wound_boxes(reference)]


def ulcer_boxes(reference: Finding) -> list[Box]:
    """The reference's boxes. A close-up patch, which has only a diagnosis, is boxed whole."""
    whole = [Box(0, 0, *reference.size)] * reference.ulcer
    return list(reference.boxes) if reference.located else whole


def mend_finding(
    rng: Generator, proposal: Finding | None, reference: Finding
) -> tuple[Finding, Effort]:
    """Say "healthy", or box each ulcer and click away the boxes that those do not replace."""
    if not reference.ulcer:
        return Finding(reference.size, ulcer=False), Effort(clicks=1)
    drawn = [_by_hand(rng, box) for box in ulcer_boxes(reference)]
    left = [old for old in (proposal.boxes if proposal else ()) if not _is_replaced(old, drawn)]
    return Finding.of(reference.size, True, drawn), Effort(len(left), len(drawn))


def _is_replaced(old: Box, drawn: list[Box]) -> bool:
    return any(box_replaces(new, old) for new in drawn)


def is_right(finding: Finding, reference: Finding) -> bool:
    """The diagnosis is right and, where the reference has boxes, they match one to one."""
    if finding.ulcer != reference.ulcer or not reference.boxes:
        return finding.ulcer == reference.ulcer
    matches = sum(iou >= MATCH for iou in matched_ious(finding.boxes, reference.boxes))
    return matches == len(finding.boxes) == len(reference.boxes)


def _by_hand(rng: Generator, box: Box) -> Box:
    left, top, right, bottom = rng.normal(0, BOX_ERROR, 4) * ([box.width, box.height] * 2)
    return Box(box.x + left, box.y + top, box.width + right - left, box.height + bottom - top)


def is_strict(mask: Mask, reference: Mask) -> bool:
    """Every reference region is hit, and no region is stray."""
    return all(
        (region & other).any()
        for one, other in ((reference, mask), (mask, reference))
        for region in region_masks(one, min_area=STRAY_AREA)
    )
