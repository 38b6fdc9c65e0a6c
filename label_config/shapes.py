"""Masks, boxes and clicks. Coordinates are pixels from the upright photo's top-left corner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from label_config.soundness import require_sound_numpy

require_sound_numpy()

type Mask = NDArray[np.bool_]
"""Height x width, true on the wound."""

type Size = tuple[int, int]
"""Width, then height."""


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns that the box covers, cut off at the top and left edges."""
        return (
            slice(max(0, round(self.y)), max(0, round(self.y + self.height))),
            slice(max(0, round(self.x)), max(0, round(self.x + self.width))),
        )

    def scaled(self, across: float, down: float) -> Box:
        return Box(self.x * across, self.y * down, self.width * across, self.height * down)

    def grown(self, share: float) -> Box:
        """The box with `share` of its size added on every side."""
        dx, dy = self.width * share, self.height * share
        return Box(self.x - dx, self.y - dy, self.width + 2 * dx, self.height + 2 * dy)

    def padded(self, pixels: float) -> Box:
        return Box(
            self.x - pixels, self.y - pixels, self.width + 2 * pixels, self.height + 2 * pixels
        )

    def turned(self, degrees: float, x: float, y: float) -> Box:
        """The upright box around this one, once it is turned clockwise about a point."""
        pivot, across, down = complex(x, y), (0, self.width), (0, self.height)
        corners = np.array([complex(self.x + dx, self.y + dy) for dx in across for dy in down])
        corners = pivot + (corners - pivot) * np.exp(1j * np.radians(degrees))
        left, top = float(corners.real.min()), float(corners.imag.min())
        return Box(left, top, float(np.ptp(corners.real)), float(np.ptp(corners.imag)))

    def within(self, size: Size) -> Box:
        """The part that lies on a picture. It has no width or no height if there is none."""
        left, top = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, size[0]), min(self.y + self.height, size[1])
        return Box(left, top, max(right - left, 0), max(bottom - top, 0))

    def shared(self, other: Box) -> float:
        """The area that lies in both."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(across, 0) * max(down, 0)

    def iou(self, other: Box) -> float:
        shared = self.shared(other)
        return shared and shared / (self.area + other.area - shared)

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    adds: bool

    @property
    def pixel(self) -> tuple[int, int]:
        """Row, then column."""
        return int(self.y), int(self.x)


@dataclass(frozen=True)
class Prompt:
    """What a reviewer said about one wound."""

    box: Box | None = None
    clicks: Sequence[Click] = ()


@dataclass(frozen=True)
class Region:
    """One wound: a connected part of a mask, or a box."""

    box: Box
    area: float
    mask: Mask | None = None
    """Of the box's size. An ulcer that is only boxed has none."""


def size_of(picture: NDArray[np.generic]) -> Size:
    return picture.shape[1], picture.shape[0]


def empty_mask(size: Size) -> Mask:
    return np.zeros(size[::-1], bool)


def union(masks: Iterable[Mask], size: Size) -> Mask:
    whole = empty_mask(size)
    for mask in masks:
        whole |= mask
    return whole


def bounding_box(mask: Mask) -> Box:
    return Box(*cv2.boundingRect(mask.view(np.uint8)))


def find_regions(
    mask: Mask, min_area: float = 1, most: int | None = None, connectivity: int = 8
) -> list[Region]:
    """The `most` largest connected parts that have `min_area` pixels or more, largest first."""
    if not (near := bounding_box(mask)).width:
        return []
    marked = mask[near.slices].view(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(marked, connectivity=connectivity)
    areas = stats[1:, cv2.CC_STAT_AREA]
    order = np.argsort(-areas, kind="stable")[:most]
    kept = order[areas[order] >= min_area] + 1
    return [
        Region(Box(near.x + x, near.y + y, w, h), area, parts[y : y + h, x : x + w] == part)
        for part, (x, y, w, h, area) in zip(kept, stats[kept].tolist(), strict=True)
    ]


def region_masks(mask: Mask, min_area: float = 1, most: int = 64) -> list[Mask]:
    """What `find_regions` finds, each on a mask of the whole picture."""
    return [draw_regions([each], size_of(mask)) for each in find_regions(mask, min_area, most)]


def region_boxes(mask: Mask, min_area: float = 1) -> list[Box]:
    """The box of each region that `find_regions` finds."""
    return [region.box for region in find_regions(mask, min_area)]


def draw_regions(regions: Iterable[Region], size: Size) -> Mask:
    whole = empty_mask(size)
    for region in regions:
        whole[region.box.slices] |= True if region.mask is None else region.mask
    return whole


def resize_mask(mask: Mask, size: Size) -> Mask:
    """The mask at another size, with its edge interpolated and not stepped."""
    if size_of(mask) == size:
        return mask
    method = cv2.INTER_AREA if size[0] < mask.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(mask.astype(np.uint8) * 255, size, interpolation=method) >= 128)


def region_at(mask: Mask, pixel: tuple[int, int]) -> Mask:
    """The connected part that holds a pixel, which must be marked."""
    flooded = mask.astype(np.uint8)
    cv2.floodFill(flooded, None, (int(pixel[1]), int(pixel[0])), 2, flags=8)
    return np.asarray(flooded == 2)


def depths(mask: Mask) -> NDArray[np.float32]:
    """How far inside the mask, and the picture, each pixel lies."""
    depth, near = np.zeros(mask.shape, np.float32), bounding_box(mask).slices
    padded = np.pad(mask[near], 1).view(np.uint8)
    depth[near] = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    return depth


def deepest(depth: NDArray[np.floating], adds: bool) -> Click:
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return Click(float(x) + 0.5, float(y) + 0.5, adds)


def corrective_click(mask: Mask, wanted: Mask) -> Click | None:
    """A click at the centre of the largest region where `mask` differs from `wanted`."""
    errors = [(part, True) for part in region_masks(wanted & ~mask, most=1)]
    errors += [(part, False) for part in region_masks(mask & ~wanted, most=1)]
    if not errors:
        return None
    part, adds = max(errors, key=lambda error: np.count_nonzero(error[0]))
    return deepest(depths(part), adds)
