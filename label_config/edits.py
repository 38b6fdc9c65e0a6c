"""Read what a reviewer left on screen: the label, and the gestures that led to it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Generic

import numpy as np

from label_config.labels import Finding, L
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
from label_config.shapes import Box, Mask, Size, bounding_box, union

GEOMETRY = {"rle", "points", "x", "vertices", "imageDataURL"}
"""A result with one of these is drawn on the photo."""


class Action(StrEnum):
    BOX = "box"
    ADD = "click to add"
    REMOVE = "click to remove"
    PAINT = "paint"
    """With the brush or the eraser."""
    CLEAR = "no wound"
    FLIP = "flip"


@dataclass(frozen=True)
class Gesture:
    action: Action
    place: tuple[float, ...] = ()
    """A click's x and y, or the box of what was drawn, painted or removed, in pixels on screen."""

    @classmethod
    def over(cls, action: Action, box: Box) -> "Gesture":
        return cls(action, tuple(round(float(side), 1) for side in astuple(box)))


@dataclass(frozen=True)
class Edit(Generic[L]):
    label: L
    gestures: list[Gesture]
    """Those that left a trace. One that was undone or redone is not among them."""


def read_mask_edit(
    results: Sequence[Result], size: Size, opened: Mask | None, said_empty: bool
) -> Edit[Mask]:
    """The mask on screen. The task `opened` with a mask or none, and may have said "no wound".

    Raises `ResultError` if it is in doubt what the reviewer meant.
    """
    _require_known(results, {"brushlabels": "wound", "rectanglelabels": "", "keypointlabels": ""})
    if read_prompts(results, size):
        raise ResultError("it has a box or click that the model did not turn into a mask")
    wounds, cleared = read_wounds(results, size), NO_WOUND in read_choices(results)
    mask = union((wound.mask for wound in wounds), size)
    if mask.any():
        if cleared:
            raise ResultError("it says no wound but has a mask")
        return Edit(
            mask, list(_mask_gestures(wounds, [] if opened is None else split_wounds(opened)))
        )
    if not cleared and not said_empty:
        raise ResultError("nothing is marked, and 'no wound' was not chosen")
    return Edit(mask, [Gesture(Action.CLEAR)] if cleared else [])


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


def _mask_gestures(wounds: Sequence[Wound], opened: Sequence[Wound]) -> Iterator[Gesture]:
    before, redone = {wound.id: wound.mask for wound in opened}, []
    for wound in wounds:
        old = before.pop(wound.id, np.zeros_like(wound.mask))
        if prompt := wound.prompt:
            redone.append(prompt.box or bounding_box(wound.mask))
            if prompt.box:
                yield Gesture.over(Action.BOX, prompt.box)
            for click in prompt.clicks:
                place = round(click.x, 1), round(click.y, 1)
                yield Gesture(Action.ADD if click.adds else Action.REMOVE, place)
            if wound.retouched:
                yield Gesture.over(Action.PAINT, bounding_box(wound.mask))
        elif (changed := wound.mask != old).any():
            yield Gesture.over(Action.PAINT, bounding_box(changed))
    for gone in map(bounding_box, before.values()):
        if not any(gone.iou(box) for box in redone):
            yield Gesture.over(Action.REMOVE, gone)
