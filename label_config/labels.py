"""A label is what is said about one photo: a mask or, for foot ulcers, a finding."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np

from label_config.shapes import (
    Box,
    Mask,
    Region,
    Size,
    draw_regions,
    find_regions,
    region_boxes,
    resize_mask,
    size_of,
)

LEAST_ULCER = 25
"""Smaller regions of a mask, in pixels, get no box."""


@dataclass(frozen=True)
class Finding:
    size: Size
    """Of the picture whose pixels the boxes count."""
    ulcer: bool
    boxes: tuple[Box, ...] = ()
    """An ulcer has none only where its source gives the diagnosis alone."""

    @classmethod
    def of(cls, size: Size, ulcer: bool, boxes: Iterable[Box]) -> Finding:
        """A finding with its boxes cut to the picture, rounded and sorted, so that it compares."""
        inside = (box.within(size) for box in boxes)
        rounded = {tuple(round(float(side), 2) for side in astuple(box)) for box in inside}
        return cls(size, ulcer, tuple(Box(*box) for box in sorted(rounded) if min(box[2:]) > 0))

    @classmethod
    def of_mask(cls, mask: Mask) -> Finding:
        boxes = region_boxes(mask, LEAST_ULCER) or region_boxes(mask)[:1]
        return cls.of(size_of(mask), bool(boxes), boxes)

    @property
    def diagnosis(self) -> str:
        return "ulcer" if self.ulcer else "healthy"

    @property
    def located(self) -> bool:
        return bool(self.boxes) or not self.ulcer


type Label = Mask | Finding


def is_empty(label: Label) -> bool:
    return not (label.ulcer if isinstance(label, Finding) else label.any())


def as_mask(label: Label) -> Mask:
    """A mask as it is, or a finding's boxes, filled."""
    return draw_regions(regions_of(label), label.size) if isinstance(label, Finding) else label


def regions_of(label: Label) -> list[Region]:
    """A finding's boxes, or every 8-connected part of a mask, largest first."""
    if isinstance(label, Finding):
        return [Region(box, box.area) for box in label.boxes]
    return find_regions(label)


def resize_label(label: Label, size: Size) -> Label:
    if not isinstance(label, Finding):
        return resize_mask(label, size)
    across, down = size[0] / label.size[0], size[1] / label.size[1]
    return Finding.of(size, label.ulcer, (box.scaled(across, down) for box in label.boxes))


def encode_label(label: Label) -> bytes:
    """The label as JSON. A mask is the lengths of its runs, row by row, background first."""
    if isinstance(label, Finding):
        boxes = [astuple(box) for box in label.boxes]
        return json.dumps({"size": label.size, "ulcer": label.ulcer, "boxes": boxes}).encode()
    edges = np.flatnonzero(np.diff(label.ravel(), prepend=False))
    runs = np.diff(edges, prepend=0, append=label.size).tolist()
    return json.dumps({"size": size_of(label), "runs": runs}, separators=(",", ":")).encode()


def decode_label(content: bytes) -> Label:
    stored = json.loads(content)
    width, height = stored["size"]
    if "runs" in stored:
        values = np.arange(len(stored["runs"])) % 2 == 1
        return np.repeat(values, stored["runs"]).reshape(height, width)
    return Finding.of((width, height), stored["ulcer"], (Box(*box) for box in stored["boxes"]))
