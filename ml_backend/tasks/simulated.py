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
from ml_backend.gestures import Outliner, apply_prompt
from ml_backend.models.metrics import ACCEPTABLE_DICE, MATCH, dice, matched_ious

BOXED_SHARE = 0.05
BOX_ERROR = 0.03
MOST_CLICKS = 2
STRAY_AREA = 25


@dataclass(frozen=True)
class Review:
    accepted: bool
    mask: Mask
    gestures: list[Gesture]


def review(rng: Generator, proposal: Mask, reference: Mask, outliner: Outliner | None) -> Review:
    """One look at a photo. With `outliner`, a box was asked for and may be drawn."""
    mask, gestures = proposal, list[Gesture]()

    def good() -> bool:
        return dice(mask, reference) >= ACCEPTABLE_DICE

    if outliner and not good() and (boxes := draw_boxes(rng, reference)):
        for box in boxes:
            mask = apply_prompt(mask, box, outliner)
            gestures.append(Gesture.over(Action.BOX, box))
        for _ in range(MOST_CLICKS):
            if not good() and (click := corrective_click(mask, reference)):
                mask = apply_prompt(mask, click, outliner)
                gestures.append(Gesture.of_click(click))
    return Review(good(), mask, gestures)


def draw_boxes(rng: Generator, reference: Mask) -> list[Box]:
    large = region_masks(reference, min_area=BOXED_SHARE * np.count_nonzero(reference))
    return [_by_hand(rng, bounding_box(region)) for region in large]


def review_finding(
    rng: Generator, proposal: Finding | None, reference: Finding, asked: bool
) -> Finding | None:
    """What is on screen after one look. A wrong finding is corrected only if that was `asked`."""
    if not asked or (proposal and is_right(proposal, reference)):
        return proposal
    boxes = [_by_hand(rng, box) for box in reference.boxes]
    if not reference.located:  # A close-up patch, of which only the diagnosis is known.
        boxes = [Box(0, 0, *reference.size)]
    return Finding.of(reference.size, reference.ulcer, boxes)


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
