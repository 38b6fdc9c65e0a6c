"""From a map of logits to proposals."""

from collections.abc import Iterator

import cv2
import numpy as np

from label_config.shapes import Box, Mask, bounding_box, regions
from ml_backend.models.interface import Floats, Proposal

SPECK = 25 / 512**2
"""Regions under this share of the photo are noise."""
OTHER_LEVELS = (-3.0, 3.0, -4.5)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def fill_pinholes(mask: Mask) -> Mask:
    """Fill holes under 3% of the wound's area. A ring-shaped wound keeps its hole."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4
    )
    small = stats[:, cv2.CC_STAT_AREA] < 0.03 * np.count_nonzero(mask)
    small[[0, labels[0, 0]]] = False
    return np.asarray(mask | small[labels[1:-1, 1:-1]]) if small.any() else mask


def clean_mask(logits: Floats, level: float = 0, least_area: float = SPECK) -> Mask:
    """Pixels above `level`, less specks and regions under 3% of the largest."""
    mask = logits > level
    if (near := bounding_box(mask)).width:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask[near.slices].view(np.uint8))
        areas = stats[:, cv2.CC_STAT_AREA]
        kept = areas >= max(least_area * logits.size, 0.03 * areas[1:].max())
        kept[0] = False
        mask[near.slices] = fill_pinholes(mask[near.slices] if kept[1:].all() else kept[labels])
    return mask


def candidates(logits: Floats) -> Iterator[Proposal[Mask]]:
    """The likeliest mask, then the other ways to read the same logits."""
    best = clean_mask(logits)
    yield _scored(best, logits)
    if len(wounds := regions(best, most=8)) > 1:
        yield _scored(max(wounds, key=lambda wound: logits[wound].mean()), logits)
    for level in OTHER_LEVELS:
        if (mask := clean_mask(logits, level)).any():
            yield _scored(mask, logits)


def _scored(mask: Mask, logits: Floats) -> Proposal[Mask]:
    """Scored by the Dice that the mask would have if the probabilities were the truth."""
    chance, near = float(sigmoid(logits.max())), bounding_box(mask)
    if not near.width:
        return Proposal(mask, 1 - chance, [], chance)
    inside = mask[near.slices]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    sums = np.bincount(labels[inside], sigmoid(logits[near.slices][inside]))[1:]
    wounds = sorted(zip(stats[1:].tolist(), sums.tolist(), strict=True), key=lambda w: -w[0][4])
    boxes = [
        (Box(near.x + x, near.y + y, width, height), total / area)
        for (x, y, width, height, area), total in wounds
    ]
    likely = float(sigmoid(logits[logits > -3.5]).sum())
    return Proposal(mask, 2 * float(sums.sum()) / (likely + int(inside.sum())), boxes, chance)
