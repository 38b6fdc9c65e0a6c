"""What a file or a project says about a photo, before it is known which classes are the wound."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco

from label_config.labels import Finding, Label
from label_config.rle import ResultError
from label_config.shapes import Box, Mask, Size, bounding_box, empty_mask, union
from label_config.vocabulary import names_health, names_no_wound

UNNAMED = "unnamed"
UNMARKED_OPTION = "--unmarked-is-healthy"


@dataclass(frozen=True)
class Mark:
    """One object of a class. Its shapes are drawn once the photo's size is known."""

    name: str
    outline: Callable[[Size], Mask] | None = None
    box: Callable[[Size], Box] | None = None


@dataclass(frozen=True)
class PartlyBoxed:
    """A photo's wounds, of which some have a box and no outline."""

    mask: Mask
    boxes: list[Box]


@dataclass(frozen=True)
class Markup:
    marks: Sequence[Mark] = ()
    diagnoses: frozenset[bool] = frozenset()
    """What is said in words: true for an ulcer, and false for healthy."""
    complete: bool = False
    """The source vouches that a photo with no mark has no wound."""
    sizes: frozenset[Size] = frozenset()
    """What the source takes the photo's size to be."""
    fault: str | None = None
    """Why it cannot be used."""
    annotated: bool = True
    """False where the source knows that nobody has finished with the photo."""

    def __add__(self, other: Markup) -> Markup:
        return Markup(
            [*self.marks, *other.marks],
            self.diagnoses | other.diagnoses,
            self.complete and other.complete,
            self.sizes | other.sizes,
            self.fault or other.fault,
            self.annotated or other.annotated,
        )


class Sense(StrEnum):
    """What a photo's markup comes to."""

    WOUND = "with a wound"
    NEGATIVE = "with no wound (negatives)"
    DROPPED = "left unlabelled, having only dropped classes"
    UNMARKED = "left unlabelled, having no mark"
    UNANNOTATED = "left unlabelled, having no annotation"
    FAULTY = "with a fault"

    @property
    def labelled(self) -> bool:
        """Whether there is a label to read, or a fault to name."""
        return self in (Sense.WOUND, Sense.NEGATIVE, Sense.FAULTY)


@dataclass(frozen=True)
class Reading:
    """How the markup of one source becomes labels."""

    kept: Collection[str]
    outlined: bool
    """Whether labels are masks, or else findings."""
    unmarked_is_healthy: bool = False

    def sense(self, markup: Markup) -> Sense:
        names = {mark.name for mark in markup.marks}
        if markup.fault or not markup.annotated:
            return Sense.FAULTY if markup.fault else Sense.UNANNOTATED
        if names.intersection(self.kept) or True in markup.diagnoses:
            return Sense.WOUND
        said = any(map(names_health, names)) or self.unmarked_is_healthy
        if markup.diagnoses or (said and all(map(names_no_wound, names))):
            return Sense.NEGATIVE
        return Sense.DROPPED if names else Sense.NEGATIVE if markup.complete else Sense.UNMARKED

    def label(self, markup: Markup, size: Size) -> Label | PartlyBoxed:
        """The label of a photo whose markup has one."""
        marks = [mark for mark in markup.marks if mark.name in self.kept]
        wound = bool(marks) or True in markup.diagnoses
        _require_sound(markup, marks, wound, size)
        if self.outlined:
            marks = [replace(mark, box=None) if mark.outline else mark for mark in marks]
        outlines = [mark.outline for mark in marks if mark.outline and not mark.box]
        mask = union((outline(size) for outline in outlines), size) if outlines else None
        boxes = [_checked(mark.box(size), size) for mark in marks if mark.box]
        if mask is not None and not mask.any():
            raise ResultError("its outline is empty or off the photo")
        if self.outlined:
            mask = empty_mask(size) if mask is None else mask
            loose = [box for box in boxes if not _is_outlined(box, mask)]
            return PartlyBoxed(mask, loose) if loose or (wound and not marks) else mask
        regions = Finding.of_mask(mask).boxes if mask is not None else ()
        unboxed = [r for r in regions if not any(b.shared(r) > r.area / 2 for b in boxes)]
        return Finding.of(size, wound, [*boxes, *unboxed])

    def describe(self, classes: Collection[str], senses: Counter[Sense]) -> str:
        """The classes kept and dropped, and what became of the photos."""
        kept, dropped = sorted(self.kept), sorted(set(classes).difference(self.kept))
        senses = Counter({Sense.WOUND: 0, Sense.NEGATIVE: 0, **senses})
        counts = "; ".join(f"{senses[each]} {each}" for each in Sense if each in senses)
        text = (
            f"Classes kept as the wound: {', '.join(kept) or 'none'}. "
            f"Dropped: {', '.join(dropped) or 'none'}.\nPhotos: {counts}."
        )
        if senses[Sense.UNMARKED] and not self.unmarked_is_healthy:
            text += "\nNobody may have looked at a photo with no mark. If they are all healthy, "
            text += f"add {UNMARKED_OPTION}."
        return text


def fill_polygon(points: Any, size: Size) -> Mask:
    """The pixels whose centres lie in a polygon. `points` are x and y in pixels, flat or paired."""
    try:
        corners = np.array(points, float).reshape(-1, 2)
    except (TypeError, ValueError) as error:
        raise ResultError("its polygon is damaged") from error
    if len(corners) < 3:
        return empty_mask(size)
    if not (np.abs(corners / size - 0.5) < 2).all():
        raise ResultError("its polygon lies far off the photo")
    (runs,) = coco.frPyObjects([corners.ravel().tolist()], size[1], size[0])
    return np.ascontiguousarray(coco.decode(runs), bool)


def fill_pixels(pixels: Any, size: Size) -> Mask:
    """A polygon that runs through these pixels (x, y), with its edge: as our exports mean it."""
    canvas = empty_mask(size)
    cv2.fillPoly(canvas.view(np.uint8), [np.clip(pixels, 0, size).astype(np.int32)], (1,))
    return canvas


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> Any:
    """The corners of a polygon that stands for an ellipse with this centre and these radii."""
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    edge = (across * np.cos(angles) + 1j * down * np.sin(angles)) * np.exp(1j * np.radians(degrees))
    return np.column_stack([x + edge.real, y + edge.imag])


def _require_sound(markup: Markup, marks: Sequence[Mark], wound: bool, size: Size) -> None:
    if markup.fault:
        raise ResultError(markup.fault)
    for stated in markup.sizes - {size}:
        sizes = "{}x{}, but the photo, upright, is {}x{}".format(*stated, *size)
        raise ResultError(f"it gives the size as {sizes}")
    if wound and False in markup.diagnoses:
        raise ResultError("it says healthy but marks a wound")
    if not all(mark.outline or mark.box for mark in marks):
        raise ResultError("it marks a wound with a point, a line or another shape that is not read")


def _checked(box: Box, size: Size) -> Box:
    if max(astuple(box)) <= 1 or not Finding.of(size, True, [box]).boxes:
        sides = [round(side, 3) for side in astuple(box)]
        raise ResultError(f"its box {sides} is not x, y, width and height in pixels, on the photo")
    return box


def _is_outlined(box: Box, mask: Mask) -> bool:
    """Whether a box only repeats an outline: one that lies in it, and is of about its size."""
    inside, near = mask[box.slices], mask[box.grown(0.1).padded(1).slices]
    spans = bounding_box(np.ascontiguousarray(inside)).area >= inside.size / 4
    contained = np.count_nonzero(inside) >= 0.9 * np.count_nonzero(near)
    return bool(not inside.size or inside.mean() > 0.5 or (spans and contained))
