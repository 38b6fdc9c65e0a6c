"""Read what a reviewer left on screen: the label, and the gestures that led to it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from enum import StrEnum
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from label_config.labels import Finding, Label
from label_config.results import (
    NO_WOUND,
    Result,
    Wound,
    read_choices,
    read_finding,
    read_prompts,
    read_wounds,
    split_wounds,
    value_of,
)
from label_config.rle import ResultError
from label_config.shapes import Box, Click, Mask, Size, bounding_box, union

GEOMETRY = {"rle", "points", "x", "vertices", "imageDataURL"}
"""A result with one of these is drawn on the photo."""
MOST_POINTS = 20_000


class Action(StrEnum):
    BOX = "box"
    ADD = "click to add"
    REMOVE = "click to remove"
    PAINT = "paint"
    """In the stock editor, also with the eraser."""
    ERASE = "erase"
    KEEP = "keep last"
    CLEAR = "no wound"
    FLIP = "flip"


@dataclass(frozen=True)
class Gesture:
    action: Action
    place: tuple[FiniteFloat, ...] = ()
    """A click's x and y, or the box of what was drawn, painted or removed, in pixels on screen."""

    @classmethod
    def over(cls, action: Action, box: Box) -> Gesture:
        return cls(action, tuple(round(float(side), 1) for side in astuple(box)))

    @classmethod
    def of_click(cls, click: Click) -> Gesture:
        place = round(click.x, 1), round(click.y, 1)
        return cls(Action.ADD if click.adds else Action.REMOVE, place)

    @property
    def box(self) -> Box:
        """The place. A click's is its pixel."""
        x, y, *size = self.place or (0, 0)
        return Box(x, y, *size) if len(size) == 2 else Box(int(x), int(y), 1, 1)


_GESTURES = TypeAdapter(list[Gesture])


@dataclass(frozen=True)
class Step:
    """A gesture in full, as the review screen sends it."""

    action: Action
    points: Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(max_length=MOST_POINTS)]
    """A click, two corners of a box, or the path of a stroke."""
    radius: Annotated[float, Field(ge=0, le=2000)] = 0

    def within(self, size: Size) -> Step:
        """The step with a click or a box moved onto the picture. A stroke may run outside it."""
        spill = 2 * self.radius
        high = np.add(size, spill - 0.01)
        points = np.clip(self.points or [(0, 0)], -spill, high).tolist()
        return replace(self, points=[(x, y) for x, y in points])

    @property
    def box(self) -> Box:
        (left, top), (right, bottom) = np.min(self.points, 0), np.max(self.points, 0)
        corners = float(left), float(top), float(max(right - left, 1)), float(max(bottom - top, 1))
        return Box(*corners).padded(self.radius)

    @property
    def click(self) -> Click:
        return Click(*self.points[0], self.action == Action.ADD)

    @property
    def gesture(self) -> Gesture:
        if self.action in (Action.ADD, Action.REMOVE):
            return Gesture.of_click(self.click)
        placed = self.action in (Action.BOX, Action.PAINT, Action.ERASE)
        return Gesture.over(self.action, self.box) if placed else Gesture(self.action)


@dataclass(frozen=True)
class Edit[L: Label]:
    label: L
    gestures: list[Gesture]
    """In order, less those that were undone."""


def with_gestures(results: Sequence[Result], gestures: Sequence[Gesture]) -> list[Result]:
    """The results, carrying every gesture that led to them."""
    listed = [asdict(gesture) for gesture in gestures]
    return [{**first, "meta": {"gestures": listed}} for first in results[:1]] + list(results[1:])


def read_mask_edit(
    results: Sequence[Result], size: Size, opened: Mask | None, said_empty: bool
) -> Edit[Mask]:
    """The mask on screen. The task `opened` with a mask or none, and may have said "no wound".

    Raises `ResultError` if it is in doubt what the reviewer meant.
    """
    _require_known(results, {"brushlabels": "wound", "rectanglelabels": "", "keypointlabels": ""})
    wounds, cleared = read_wounds(results, size), NO_WOUND in read_choices(results)
    answered = [each for w in wounds if w.prompt for each in (w.prompt.box, *w.prompt.clicks)]
    if any(each not in answered for each in read_prompts(results, size)):
        raise ResultError("a box or click got no new mask, or that mask was not confirmed")
    mask = union((wound.mask for wound in wounds), size)
    if mask.any() and cleared:
        raise ResultError("it says no wound but has a mask")
    if not (mask.any() or cleared or said_empty):
        raise ResultError("nothing is marked, and 'no wound' was not chosen")
    if carried := _carried_gestures(results):
        return Edit(mask, carried)
    if not mask.any():
        return Edit(mask, [Gesture(Action.CLEAR)] if cleared else [])
    return Edit(mask, list(_mask_gestures(wounds, [] if opened is None else split_wounds(opened))))


def read_finding_edit(
    results: Sequence[Result], size: Size, opened: Finding | None
) -> Edit[Finding]:
    """The finding on screen, as `read_mask_edit` gives a mask. It says "healthy" in words."""
    _require_known(results, {"rectanglelabels": "ulcer"})
    finding, before = read_finding(results, size), opened.boxes if opened else ()
    drawn = [box for box in finding.boxes if box not in before]
    gone = [old for old in before if old not in finding.boxes and not any(map(old.iou, drawn))]
    gestures = [Gesture.over(Action.BOX, box) for box in drawn]
    if opened and opened.ulcer != finding.ulcer:
        return Edit(finding, [Gesture(Action.FLIP), *gestures])
    if not opened and not finding.ulcer:
        return Edit(finding, [Gesture(Action.CLEAR)])
    return Edit(finding, gestures + [Gesture.over(Action.REMOVE, box) for box in gone])


def _require_known(results: Sequence[Result], kinds: dict[str, str]) -> None:
    """Refuse regions of other kinds than these, or with another label than the kind's own."""
    for result in results:
        value, kind = value_of(result), str(result.get("type"))
        if not GEOMETRY & value.keys():
            continue
        if kind not in kinds:
            raise ResultError(f"it has a {kind.removesuffix('labels')} region, which is not read")
        if kinds[kind] and value.get(kind) not in (None, [], [kinds[kind]]):
            raise ResultError(f"it has a region that is not labelled {kinds[kind]}")


def _carried_gestures(results: Sequence[Result]) -> list[Gesture]:
    metas = (result.get("meta") for result in results if isinstance(result, dict))
    lists = (meta["gestures"] for meta in metas if isinstance(meta, dict) and "gestures" in meta)
    try:
        return _GESTURES.validate_python(next(lists, []))
    except ValidationError as error:
        raise ResultError("its gestures are damaged") from error


def _mask_gestures(wounds: Sequence[Wound], opened: Sequence[Wound]) -> Iterator[Gesture]:
    """Work out the gestures that left a trace in the stock editor, which keeps no list."""
    before, redone = {wound.id: wound.mask for wound in opened}, []
    for wound in wounds:
        old = before.pop(wound.id, np.zeros_like(wound.mask))
        if prompt := wound.prompt:
            redone.append(prompt.box or bounding_box(wound.mask))
            if prompt.box:
                yield Gesture.over(Action.BOX, prompt.box)
            yield from map(Gesture.of_click, prompt.clicks)
            if wound.retouched:
                yield Gesture.over(Action.PAINT, bounding_box(wound.mask))
        elif (changed := wound.mask != old).any():
            yield Gesture.over(Action.PAINT, bounding_box(changed))
    for gone in map(bounding_box, before.values()):
        if not any(gone.iou(box) for box in redone):
            yield Gesture.over(Action.REMOVE, gone)
