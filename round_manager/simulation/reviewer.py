"""The simulated reviewer. It sees reference masks; the product sees only its verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from label_config.results import Wound, split_wounds
from label_config.shapes import Box, Mask, bounding_box, corrective_click, regions, size_of, union
from ml_backend.models.metrics import ACCEPTABLE_DICE, dice
from ml_backend.refine import Outline, refine

BOXED_SHARE = 0.05
BOX_ERROR = 0.03
MOST_CLICKS = 2
STRAY_AREA = 25


@dataclass(frozen=True)
class Review:
    accepted: bool
    wounds: list[Wound]
    boxed: bool
    clicks: int


def review(rng: Generator, proposal: Mask, reference: Mask, outline: Outline | None) -> Review:
    """One look at a photo. With `outline`, a box was asked for and may be drawn."""
    wounds = proposed = split_wounds(proposal)

    def on_screen() -> Mask:
        return union((wound.mask for wound in wounds), size_of(reference))

    def good() -> bool:
        return dice(on_screen(), reference) >= ACCEPTABLE_DICE

    boxes = draw_boxes(rng, reference) if outline and not good() else []
    clicks = 0
    if outline and boxes:
        for box in boxes:
            wounds = refine(wounds, box, outline, proposed)
        while clicks < MOST_CLICKS and not good():
            if click := corrective_click(on_screen(), reference):
                wounds = refine(wounds, click, outline, proposed)
            clicks += 1
    return Review(good(), wounds, bool(boxes), clicks)


def draw_boxes(rng: Generator, reference: Mask) -> list[Box]:
    boxes = []
    for region in regions(reference, min_area=BOXED_SHARE * np.count_nonzero(reference)):
        box = bounding_box(region)
        left, top, right, bottom = rng.normal(0, BOX_ERROR, 4) * ([box.width, box.height] * 2)
        width, height = box.width + right - left, box.height + bottom - top
        boxes.append(Box(box.x + left, box.y + top, width, height))
    return boxes


def is_strict(mask: Mask, reference: Mask) -> bool:
    """Every reference region is hit, and no region is stray."""
    return all(
        (region & other).any()
        for one, other in ((reference, mask), (mask, reference))
        for region in regions(one, min_area=STRAY_AREA)
    )
