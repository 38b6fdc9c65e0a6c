"""Find the part that a click means to add to a mask, or to take from it.

SAM and the wound model each offer a few, which vote on each pixel. People click in the middle of
what is wrong, so the nearer the click is to a part's middle, the more its vote weighs.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from label_config.shapes import (
    Box,
    Click,
    Mask,
    Prompt,
    Region,
    bounding_box,
    deepest,
    depths,
    draw_regions,
    find_regions,
    region_at,
    size_of,
)
from ml_backend.models import sam
from ml_backend.models.cleanup import fill_pinholes
from ml_backend.models.interface import Floats, Model
from ml_backend.photos.pictures import Photo

STRAY = 0.1
"""A region with less of the mask than this goes whole, wherever it is clicked."""
GROUND = 0.25
"""A part that runs along this much of the photo's border is its ground, and is not added."""
MARGINS = (0.5, 1.5)
"""In logits: how much less likely than the clicked pixel others may be, and change with it."""
SPRAWL, LOSS = 0.1, 0.5
"""What counts against a part: being far from round, and taking much of the mask away."""
SAY = 0.2
"""A part with this much more merit has e times the vote."""
MAJORITY = 0.45


def clicked_part(photo: Photo, mask: Mask, click: Click, model: Model[Any]) -> Mask:
    """The part, which always holds the clicked pixel."""
    free, area = mask != click.adds, int(np.count_nonzero(mask))
    whole = region_at(mask, click.pixel) if not click.adds else None
    if whole is not None and np.count_nonzero(whole) < STRAY * area:
        return whole

    def weighed(offers: Iterable[Mask]) -> list[tuple[float, Mask]]:
        parts = (region_at(offer & free, click.pixel) for offer in offers if offer[click.pixel])
        fit = (part for part in parts if not click.adds or _border_share(part) < GROUND)
        return [(math.exp(_merit(part, click, area) / SAY), part) for part in fit]

    offers = [*_sam_offers(photo, mask, click), *_model_offers(model.probabilities(photo), click)]
    spot = Box(click.x, click.y, 0, 0).padded(max(*mask.shape, 100) / 100)
    votes = weighed(offers if whole is None else [whole, *offers])
    votes = votes or [(1, draw_regions([Region(spot, spot.area)], size_of(mask)) & free)]
    best = max(votes, key=lambda vote: vote[0])[1]
    wound = region_at(mask | best, click.pixel) if whole is None else whole & ~best
    if wound.any():  # The best part tells how far the wound goes, so it can be boxed.
        votes += weighed([model.outline(photo, bounding_box(wound)) == click.adds])
    tally = np.zeros(mask.shape, np.float32)
    for weight, part in votes:
        tally[part] += weight
    part = region_at(tally >= MAJORITY * tally[click.pixel], click.pixel)
    if whole is None:
        return region_at(fill_pinholes(mask | part) & free, click.pixel)
    return _with_slivers(part, whole, click)


def _merit(part: Mask, click: Click, mask_area: int) -> float:
    depth, size = depths(part), np.count_nonzero(part)
    sprawl = math.log(size / (math.pi * depth.max() ** 2))
    against = SPRAWL * sprawl if click.adds else LOSS * size / mask_area
    return float(depth[click.pixel] / depth.max() - against)


def _with_slivers(part: Mask, whole: Mask, click: Click) -> Mask:
    """A part that is removed, with the thin rims and specks that it would leave of its region."""
    side = 2 * min(int(depths(part).max() / 4), 12) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    thick = cv2.morphologyEx((whole & ~part).view(np.uint8), cv2.MORPH_OPEN, disc).view(bool)
    left = find_regions(thick, min_area=0.03 * np.count_nonzero(whole))
    return region_at(whole & ~draw_regions(left, size_of(whole)), click.pixel)


def _border_share(part: Mask) -> float:
    return float(np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]]).mean())


def _sam_offers(photo: Photo, mask: Mask, click: Click) -> Iterator[Mask]:
    """The things that lie at the click, then the nearest wound as the click would change it."""
    for logits in sam.ambiguous_logits(photo, Prompt(clicks=[Click(click.x, click.y, True)])):
        yield logits > 0
    if not mask.any():
        return
    away = np.ones(mask.shape, np.uint8)
    away[click.pixel] = 0
    away = cv2.distanceTransform(away, cv2.DIST_L2, 3)
    wound = region_at(mask, deepest(np.where(mask, -away, -np.inf), True).pixel)
    inside = deepest(depths(wound) if click.adds else np.minimum(depths(wound), away / 2), True)
    for logits in sam.ambiguous_logits(photo, Prompt(clicks=[click, inside]), wound):
        yield (logits > 0) == click.adds


def _model_offers(probabilities: Floats, click: Click) -> Iterator[Mask]:
    """Pixels about as likely to be wound as the clicked one, or beyond it on the wanted side."""
    likely = np.clip(probabilities, 1e-6, 1 - 1e-6)
    logits = np.log(likely / (1 - likely)) * (1 if click.adds else -1)
    for margin in MARGINS:
        yield logits > logits[click.pixel] - margin
