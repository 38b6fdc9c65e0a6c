"""From a map of logits to proposals."""

from collections.abc import Iterator

import cv2
import numpy as np

from label_config.shapes import Mask, regions
from ml_backend.models.interface import Floats, Proposal

SPECK = 25 / 512**2
"""Regions under this share of the photo are noise."""
OTHER_LEVELS = (-3.0, 3.0, -4.5)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def fill_pinholes(mask: Mask) -> Mask:
    """Fill holes under 3% of the wound's area. A ring-shaped wound keeps its hole."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        np.pad(~mask, 1, constant_values=True).astype(np.uint8), connectivity=4
    )
    small = stats[:, cv2.CC_STAT_AREA] < 0.03 * np.count_nonzero(mask)
    small[labels[0, 0]] = False
    return np.asarray(mask | small[labels[1:-1, 1:-1]])


def clean_mask(logits: Floats, level: float = 0, least_area: float = SPECK) -> Mask:
    """Pixels above `level`, less specks and regions under 3% of the largest."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((logits > level).astype(np.uint8))
    if count == 1:
        return np.zeros(logits.shape, bool)
    areas = stats[:, cv2.CC_STAT_AREA]
    kept = areas >= max(least_area * logits.size, 0.03 * areas[1:].max())
    kept[0] = False
    return fill_pinholes(kept[labels])


def candidates(logits: Floats) -> Iterator[Proposal]:
    """The likeliest mask, then the other ways to read the same logits."""
    chances, best = sigmoid(logits), clean_mask(logits)
    yield _scored(best, chances)
    if len(wounds := regions(best, most=8)) > 1:
        yield _scored(max(wounds, key=lambda wound: logits[wound].mean()), chances)
    for level in OTHER_LEVELS:
        if (mask := clean_mask(logits, level)).any():
            yield _scored(mask, chances)


def _scored(mask: Mask, chances: Floats) -> Proposal:
    """Scored by the Dice that the mask would have if the probabilities were the truth."""
    if not mask.any():
        return Proposal(mask, float(1 - chances.max()), chances)
    likely = float(chances[chances > 0.03].sum())
    return Proposal(mask, 2 * float(chances[mask].sum()) / (likely + int(mask.sum())), chances)
