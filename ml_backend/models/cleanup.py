"""From a map of logits to proposals."""

from collections.abc import Iterator

import numpy as np

from label_config.shapes import (
    Box,
    Mask,
    Region,
    bounding_box,
    draw_regions,
    find_regions,
    region_masks,
    size_of,
)
from ml_backend.models.interface import Floats, Proposal

SPECK = 25 / 512**2
"""Regions under this share of the photo are noise."""
OTHER_LEVELS = (-3.0, 3.0, -4.5)


def sigmoid(logits: Floats | np.float32) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def fill_pinholes(mask: Mask) -> Mask:
    """Fill holes under 3% of the wound's area. A ring-shaped wound keeps its hole."""
    least, (width, height) = 0.03 * np.count_nonzero(mask), size_of(mask)
    gaps = find_regions(np.pad(~mask, 1, constant_values=True), connectivity=4)
    holes = [gap for gap in gaps if gap.box.x and gap.area < least]  # The ground starts at 0.
    return mask | draw_regions(holes, (width + 2, height + 2))[1:-1, 1:-1]


def clean_mask(logits: Floats, level: float = 0, least_area: float = SPECK) -> Mask:
    """Pixels above `level`, less specks and regions under 3% of the largest."""
    found = find_regions(logits > level, least_area * logits.size)
    mask = draw_regions((r for r in found if r.area >= 0.03 * found[0].area), size_of(logits))
    if found:
        near = bounding_box(mask).slices
        mask[near] = fill_pinholes(mask[near])
    return mask


def boxed_mask(logits: Floats, box: Box) -> Mask:
    """The mask that answers a box. It stays near that box."""
    near = draw_regions([Region(box.grown(0.1), 0)], size_of(logits))
    return clean_mask(logits, least_area=0) & near


def candidates(logits: Floats) -> Iterator[Proposal[Mask]]:
    """The likeliest mask, then the other ways to read the same logits."""
    best = clean_mask(logits)
    yield _scored(best, logits)
    if len(wounds := region_masks(best, most=8)) > 1:
        yield _scored(max(wounds, key=lambda wound: logits[wound].mean()), logits)
    for level in OTHER_LEVELS:
        if (mask := clean_mask(logits, level)).any():
            yield _scored(mask, logits)


def _scored(mask: Mask, logits: Floats) -> Proposal[Mask]:
    """The mask as a proposal, scored by the Dice that the probabilities expect of it."""
    chance = float(sigmoid(logits.max()))
    if not (wounds := find_regions(mask)):
        return Proposal(mask, 1 - chance, [], chance)
    sums = [float(sigmoid(logits[each.box.slices][each.mask]).sum(dtype=float)) for each in wounds]
    boxes = [(each.box, total / each.area) for each, total in zip(wounds, sums, strict=True)]
    likely = float(sigmoid(logits[logits > -3.5]).sum())
    return Proposal(mask, 2 * sum(sums) / (likely + sum(w.area for w in wounds)), boxes, chance)
