"""What each of a reviewer's steps does to a label. The laws hold whatever the model answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from label_config.edits import Action, Gesture, Step
from label_config.shapes import (
    Box,
    Click,
    Mask,
    Region,
    draw_regions,
    find_regions,
    size_of,
)
from ml_backend.errors import UserError
from ml_backend.models.interface import Model
from ml_backend.photos.pictures import Photo


@dataclass(frozen=True)
class Outliner:
    """Asks the models about one photo. They are loaded when first needed."""

    photo: Photo
    model: Callable[[], Model[Any]]

    def in_box(self, box: Box) -> Mask:
        """The wound that a box was drawn around."""
        return self.model().outline(self.photo, box)

    def at_click(self, mask: Mask, click: Click) -> Mask:
        """The part that a click is to add to the mask, or to take from it."""
        from ml_backend.models.clicks import clicked_part

        return clicked_part(self.photo, mask, click, self.model())


def mend_mask(mask: Mask, step: Step, earlier: Sequence[Gesture], outliner: Outliner) -> Mask:
    match step.action:
        case Action.BOX:
            return apply_prompt(mask, step.box, outliner, earlier)
        case Action.ADD | Action.REMOVE:
            return apply_prompt(mask, step.click, outliner)
        case Action.PAINT:
            return mask | _stroke(mask, step)
        case Action.ERASE:
            return mask & ~_stroke(mask, step)
        case Action.KEEP:
            return draw_regions(_last_wound(find_regions(mask), earlier), size_of(mask))
    raise UserError(f"A mask has no step '{step.action}'.")


def mend_boxes(boxes: Sequence[Box], step: Step, earlier: Sequence[Gesture]) -> list[Box]:
    match step.action:
        case Action.BOX:
            return [*(old for old in boxes if not box_replaces(step.box, old)), step.box]
        case Action.REMOVE:
            under = (box for box in boxes if box.contains(*step.points[0]))
            innermost = min(under, key=lambda box: box.area, default=None)
            return [box for box in boxes if box is not innermost]
        case Action.KEEP:
            regions = sorted((Region(box, box.area) for box in boxes), key=lambda r: -r.area)
            return [region.box for region in _last_wound(regions, earlier)]
    raise UserError(f"Boxes have no step '{step.action}'.")


def box_replaces(new: Box, old: Box) -> bool:
    return old.shared(new) > min(old.area, new.area) / 2


def apply_prompt(
    mask: Mask, prompt: Box | Click, outliner: Outliner, earlier: Sequence[Gesture] = ()
) -> Mask:
    """The mask after a box, which replaces the wounds that it is drawn over, or after a click."""
    if isinstance(prompt, Click):
        if mask[prompt.pixel] == prompt.adds:
            return mask
        part = outliner.at_click(mask, prompt)
        return mask | part if prompt.adds else mask & ~part
    if not (new := outliner.in_box(prompt)).any():
        return mask
    boxed = draw_regions([Region(prompt, prompt.area)], size_of(mask))
    others = (
        wound
        for wound in find_regions(mask)
        if _is_boxed_apart(wound, prompt, earlier)
        or (_shared(_hull(wound), boxed) <= 0.5 and _shared(wound, new) <= 0.2)
    )
    return draw_regions(others, size_of(mask)) | new


def _is_boxed_apart(wound: Region, box: Box, earlier: Sequence[Gesture]) -> bool:
    """Whether a wound has had a box of its own, and this one is for a neighbour."""
    middle = wound.box.x + wound.box.width / 2, wound.box.y + wound.box.height / 2
    own = (each.action == Action.BOX and each.box.iou(wound.box) > 0.5 for each in earlier)
    return any(own) and not box.contains(*middle)


def _hull(wound: Region) -> Region:
    """A wound with its holes and bays filled. A loose box may outline the skin around a wound."""
    hull = np.array(wound.mask, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(hull)), 1)
    return Region(wound.box, cv2.countNonZero(hull), hull.view(bool))


def _shared(wound: Region, other: Mask) -> float:
    """How much of the smaller of the two lies in both."""
    both = np.count_nonzero(other[wound.box.slices][wound.mask])
    return float(both and both / min(wound.area, int(np.count_nonzero(other))))


def _stroke(mask: Mask, step: Step) -> Mask:
    canvas, line = np.zeros(mask.shape, np.uint8), np.array([step.points[0], *step.points], int)
    cv2.polylines(canvas, [line], False, 1, max(round(2 * step.radius), 1))
    return canvas.view(bool)


def _last_wound(wounds: Sequence[Region], earlier: Sequence[Gesture]) -> list[Region]:
    """The wound that was last boxed, clicked or painted, or else the first."""
    for gesture in reversed(earlier):
        if gesture.action in (Action.BOX, Action.ADD, Action.PAINT):
            fits = [_fit(wound, gesture.box) for wound in wounds]
            if any(fits):
                return [wounds[int(np.argmax(fits))]]
    return list(wounds[:1])


def _fit(wound: Region, place: Box) -> float:
    if wound.mask is None:
        return wound.box.iou(place)
    inside = Box(place.x - wound.box.x, place.y - wound.box.y, place.width, place.height)
    return int(np.count_nonzero(wound.mask[inside.slices]))
