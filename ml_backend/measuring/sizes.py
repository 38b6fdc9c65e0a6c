"""Measure a label. The review, the export, the report and `predict` all do it here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from label_config.labels import Label, regions_of, resize_label
from label_config.shapes import Box, Region, Size
from ml_backend.measuring.choice import choose_scale
from ml_backend.measuring.scales import Candidates, Points, Scale, Source
from ml_backend.photos.pictures import working_size

PIXELS = Scale.even(Source.FIXED, 10)
"""Measures a pixel as 1."""


@dataclass(frozen=True)
class Sizes:
    """One region, in pixels or in mm. A box has only an area and its own sides."""

    area: float
    """Without holes."""
    box_width: float
    box_height: float
    perimeter: float | None = None
    """Of the outer edge."""
    length: float | None = None
    """The longest distance across."""
    width: float | None = None
    """The extent at right angles to the length."""


@dataclass(frozen=True)
class Measured:
    box: Box
    px: Sizes
    mm: Sizes | None


@dataclass(frozen=True)
class Measurement:
    regions: tuple[Measured, ...] = ()
    """Largest first."""
    scale: Scale | None = None
    doubt: str | None = None
    """Why there is no scale, where one was expected."""
    located: bool = True
    """False for an ulcer that has no box, and so no size."""
    distinct: float = 1
    """The share of the regions' area that is left when overlaps of boxes count once."""

    @property
    def area_px(self) -> float | None:
        return self.distinct * sum(each.px.area for each in self.regions) if self.located else None

    @property
    def area_mm2(self) -> float | None:
        """All the wound in the photo. No wound is 0 at any scale."""
        if not self.located or (self.regions and not self.scale):
            return None
        return self.distinct * sum(region.mm.area for region in self.regions if region.mm)

    @property
    def pixels_per_cm(self) -> float | None:
        """The scale at the wound, by which its pixels give its area."""
        if not self.scale:
            return None
        if self.area_px and self.area_mm2:
            return float(f"{10 * math.sqrt(self.area_px / self.area_mm2):.10g}")
        return float(f"{self.scale.pixels_per_cm(self.scale.middle):.10g}")

    @property
    def largest(self) -> tuple[Sizes | None, Sizes | None]:
        """The largest region's sizes in pixels and in mm, which are 0 for no wound."""
        if self.regions:
            return self.regions[0].px, self.regions[0].mm
        nothing = Sizes(0, 0, 0, 0, 0, 0) if self.located else None
        return nothing, nothing

    @property
    def length_mm(self) -> float | None:
        return getattr(self.largest[1], "length", None)

    @property
    def width_mm(self) -> float | None:
        return getattr(self.largest[1], "width", None)


def measure(label: Label, size: Size, candidates: Candidates, located: bool = True) -> Measurement:
    """Measure a label at the original's `size`, by the candidate that suits its regions."""
    return measure_regions(regions_of(resize_label(label, size)), size, candidates, located)


def measure_regions(
    regions: Sequence[Region], size: Size, candidates: Candidates, located: bool
) -> Measurement:
    """As `measure`, for a label's regions at the original's size."""
    regions = sorted(regions, key=lambda each: -each.area)
    scale, doubt = choose_scale(candidates, regions)
    grain = max(size) / max(working_size(size))
    measured = tuple(
        Measured(
            each.box, sizes_of(each, PIXELS, grain), sizes_of(each, scale, grain) if scale else None
        )
        for each in regions
    )
    return Measurement(measured, scale, doubt, located, _distinct(regions))


def sizes_of(region: Region, scale: Scale = PIXELS, grain: float = 1) -> Sizes:
    """One region by a scale. Steps of up to `grain` pixels add nothing to its perimeter."""
    box = region.box
    corner, extent = np.array([box.x, box.y]), np.array([box.width, box.height])
    left, right, top, bottom = _flat(scale, corner + extent * _MIDDLES_OF_SIDES)
    sides = float(abs(right - left)), float(abs(bottom - top))
    area = region.area * _mean_pixel_area(region, scale)
    if region.mask is None:
        return Sizes(area, *sides)
    [edge], _ = cv2.findContours(
        region.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    hull = _flat(scale, cv2.convexHull(edge)[:, 0] + corner + 0.5)
    chords = (hull[:, None] - hull).ravel()
    longest = chords[np.abs(chords).argmax()]
    across = (hull * np.exp(-1j * np.angle(longest))).imag
    path = _flat(scale, cv2.approxPolyDP(edge, grain, True)[:, 0] + corner + 0.5)
    # The contour runs through the centres of pixels, half a pixel inside the true edge.
    pixel = math.sqrt(area / region.area)
    perimeter = float(np.abs(path - np.roll(path, 1)).sum()) + math.pi * pixel
    return Sizes(
        area, *sides, perimeter, float(abs(longest)) + pixel, float(np.ptp(across)) + pixel
    )


_MIDDLES_OF_SIDES = np.array([(0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1)])


def _distinct(regions: Sequence[Region]) -> float:
    boxes = [each.box for each in regions if each.mask is None]
    if not any(one.shared(other) for one, other in combinations(boxes, 2)):
        return 1
    xs = np.unique([(box.x, box.x + box.width) for box in boxes])
    ys = np.unique([(box.y, box.y + box.height) for box in boxes])
    covered = np.zeros((len(ys) - 1, len(xs) - 1))
    for box in boxes:
        rows = slice(*ys.searchsorted([box.y, box.y + box.height]))
        covered[rows, slice(*xs.searchsorted([box.x, box.x + box.width]))] = 1
    return float(np.diff(ys) @ covered @ np.diff(xs)) / sum(box.area for box in boxes)


def _flat(scale: Scale, points: Points) -> np.typing.NDArray[np.complex128]:
    return np.asarray(scale.to_mm(points) @ np.array([1, 1j]))


def _mean_pixel_area(region: Region, scale: Scale) -> float:
    box = region.box
    if not any(scale.matrix[6:8]):  # There is no perspective.
        return float(scale.pixel_area(0, 0))
    rows, columns = (32, 32) if region.mask is None else region.mask.shape
    x = box.x + (np.arange(columns) + 0.5) * box.width / columns
    y = box.y + (np.arange(rows)[:, None] + 0.5) * box.height / rows
    return float(scale.pixel_area(x, y).mean(where=True if region.mask is None else region.mask))
