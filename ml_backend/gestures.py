"""What a dragged box or a click does to the wounds on screen."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from label_config.results import PROPOSED, Wound
from label_config.shapes import Box, Click, Mask, Prompt, bounding_box
from ml_backend.models.metrics import dice

Outline = Callable[[Prompt], Mask]


def refine(
    wounds: Sequence[Wound], gesture: Box | Click, outline: Outline, proposed: Sequence[Wound]
) -> list[Wound]:
    """The wounds after one gesture. Those that it does not concern come back as the same objects.

    `proposed` is what the photo opened with: a wound's difference from it is a brush edit.
    """
    if isinstance(gesture, Box):
        prompt = Prompt(gesture)
    elif (aimed := _aimed_at(wounds, gesture)) is None:
        if not gesture.adds:
            return list(wounds)
        prompt = Prompt(clicks=[gesture])
    elif aimed.prompt is None and not gesture.adds:
        return [wound for wound in wounds if wound is not aimed]
    else:
        prompt = _with_click(aimed.prompt or Prompt(), gesture)
        return _replace(
            wounds, [aimed], Wound.outlined(aimed.id, outline(prompt), prompt), outline, proposed
        )

    mask = outline(prompt)
    if not mask.any():
        return list(wounds)
    outdated = [wound for wound in wounds if _is_redone(wound, prompt, mask)]
    taken = {wound.id for wound in [*wounds, *proposed]}
    unused = (name for n in itertools.count() if (name := f"{PROPOSED}{n}") not in taken)
    name = outdated[0].id if outdated else next(unused)
    return _replace(wounds, outdated, Wound.outlined(name, mask, prompt), outline, proposed)


def _replace(
    wounds: Sequence[Wound],
    outdated: Sequence[Wound],
    new: Wound,
    outline: Outline,
    proposed: Sequence[Wound],
) -> list[Wound]:
    """Swap wounds for a new one, carrying over what was painted on them or erased from them."""
    mask = new.mask
    originals = {wound.id: wound.mask for wound in proposed}
    for wound in outdated:
        original = outline(wound.prompt) if wound.prompt else originals.get(wound.id, wound.mask)
        mask = np.where(wound.mask != original, wound.mask, mask)
    names = {wound.id for wound in outdated}
    kept = [wound for wound in wounds if wound.id not in names]
    return [*kept, replace(new, mask=mask)] if mask.any() else kept


def _is_redone(wound: Wound, prompt: Prompt, mask: Mask) -> bool:
    if wound.painted or not wound.mask.any():
        return False
    if wound.prompt is not None:
        return dice(wound.mask, mask) > 0.5
    area = np.count_nonzero(wound.mask)
    boxed = np.count_nonzero(wound.mask[prompt.box.slices]) if prompt.box else 0
    shared = np.count_nonzero(wound.mask & mask)
    return bool(boxed > 0.5 * area or shared > 0.2 * min(area, np.count_nonzero(mask)))


def _aimed_at(wounds: Sequence[Wound], click: Click) -> Wound | None:
    """The wound under the click or, for a click that adds, the nearest one within reach."""
    if not click.adds:
        return next((wound for wound in reversed(wounds) if wound.mask[click.pixel]), None)

    def reach(wound: Wound) -> Box:
        box = wound.prompt.box if wound.prompt else None
        return box.grown(0.1) if box else bounding_box(wound.mask).grown(0.25)

    def distance(wound: Wound) -> float:
        gaps = np.argwhere(wound.mask) - click.pixel
        return float(np.hypot(*gaps.T).min(initial=math.inf))

    near = [w for w in wounds if not w.painted and reach(w).contains(click.x, click.y)]
    return min(near, key=distance, default=None)


def _with_click(prompt: Prompt, click: Click) -> Prompt:
    return Prompt(prompt.box, [*prompt.clicks, click])
