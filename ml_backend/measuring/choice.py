"""Choose which of the things that were found in a photo gives its wound a scale, if any does."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from label_config.shapes import Region
from ml_backend.measuring.scales import Candidates, Points, Scale

MOST_DISAGREEMENT = 1.06
"""Between the pixels per cm of two markers or rings, at the wound."""
FARTHEST_RING = 3
"""From the wound's box, in its own diameters. Farther circles are often on a floor or a cloth."""
SPECK = 0.05
"""The share of the largest region's area below which another has no say in the choice."""


def choose_scale(
    candidates: Candidates, regions: Sequence[Region]
) -> tuple[Scale | None, str | None]:
    """The scale for a label's regions, largest first, or else the reason for having none."""
    doubts = [_doubt(scale, regions) for scale in candidates.scales]
    sound = [scale for scale, doubt in zip(candidates.scales, doubts, strict=True) if not doubt]
    if not sound:
        return None, doubts[0] if doubts else candidates.doubt
    place = _middle(regions[0]) if regions else sound[0].middle
    sizes = [scale.pixels_per_cm(place) for scale in sound]
    if max(sizes) > MOST_DISAGREEMENT * min(sizes):
        return None, f"the photo has several {sound[0].source}s, which disagree"
    return min(sound, key=lambda scale: float(np.hypot(*(scale.middle - place)))), None


def _doubt(scale: Scale, regions: Sequence[Region]) -> str | None:
    if not regions or scale.reach is None:
        return None
    if scale.hole is not None:
        return _ring_doubt(scale, scale.reach, scale.hole, regions)
    large = (each for each in regions if each.area >= SPECK * regions[0].area)
    if max(np.hypot(*(_middle(each) - scale.middle)) for each in large) > scale.reach:
        return "the marker is too small for its distance from the wound"
    return None


def _ring_doubt(scale: Scale, reach: float, hole: float, regions: Sequence[Region]) -> str | None:
    if _is_wound(scale, hole, regions[0]):
        return "the outline lies on the circle that was found, which may be no ring"
    box, radius = regions[0].box, math.sqrt(_area(np.array(scale.outline)) / math.pi)
    nearest = np.clip(scale.middle, (box.x, box.y), (box.x + box.width, box.y + box.height))
    if np.hypot(*(nearest - scale.middle)) > radius * (1 + 2 * FARTHEST_RING):
        return "the circle that was found is far from the wound"
    uphill = np.linalg.svd(np.reshape(scale.matrix, (3, 3))[:2, :2])[2][0]
    if abs(uphill @ (_middle(regions[0]) - scale.middle)) > max(reach, radius):
        return "the photo is too tilted for a ring that lies beside the wound"
    return None


def _is_wound(scale: Scale, hole: float, region: Region) -> bool:
    """Whether a region lies on a circle or fills its hole, as where that is the wound's own edge.

    A coin may lie on a wound that is much larger than it.
    """
    outer = np.array(scale.outline)
    inner, circle = scale.middle + (outer - scale.middle) * hole, _area(outer)
    within = _area_inside(region, inner) if hole else 0
    if region.area > 3 * circle:
        return False
    fills = hole > 0 and region.mask is not None and within > 0.92 * circle * hole**2
    return fills or _area_inside(region, outer) - within > 0.5 * region.area


def _area(outline: Points) -> float:
    return float(cv2.contourArea(outline.astype(np.float32)))


def _middle(region: Region) -> Points:
    box = region.box
    return np.array([box.x + box.width / 2, box.y + box.height / 2])


def _area_inside(region: Region, outline: Points) -> int:
    """How many of a region's pixels lie inside an outline."""
    box = region.box
    inside = np.zeros((max(round(box.height), 1), max(round(box.width), 1)), np.uint8)
    cv2.fillConvexPoly(inside, (outline - (box.x, box.y)).astype(np.int32), 1)
    return int(np.count_nonzero(inside if region.mask is None else inside[region.mask]))
