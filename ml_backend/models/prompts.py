"""From prompted logits to the one wound that a reviewer asked for."""

import numpy as np

from label_config.shapes import Box, Click, Mask, Prompt, empty_mask, region_masks, size_of, union
from ml_backend.models.cleanup import clean_mask
from ml_backend.models.interface import Floats


def prompted_mask(logits: Floats, prompt: Prompt) -> Mask:
    """The mask agrees with every click, and stays near the box or, with none, joined to a click."""
    extent = max(prompt.box.width, prompt.box.height) if prompt.box else max(logits.shape) / 8
    for click in prompt.clicks:
        logits = _obeying(logits, click, max(extent / 8, 2))
    mask = clean_mask(logits, least_area=0)
    for click in prompt.clicks:  # Clean-up must not undo a click.
        spot = Box(click.x, click.y, 0, 0).padded(max(extent / 16, 1)).slices
        if mask[click.pixel] != click.adds:
            mask[spot] = logits[spot] > 0
    if prompt.box is None:
        added = [click.pixel for click in prompt.clicks if click.adds]
        clicked = (part for part in region_masks(mask) if any(part[pixel] for pixel in added))
        return union(clicked, size_of(mask))
    allowed = empty_mask(size_of(mask))
    allowed[prompt.box.grown(0.1).slices] = True
    return mask & allowed


def _obeying(logits: Floats, click: Click, reach: float) -> Floats:
    sign = 1 if click.adds else -1
    if (agreement := sign * float(logits[click.pixel])) > 0:
        return logits
    down, across = (
        np.exp(-0.5 * ((np.arange(length, dtype=np.float32) - centre) / reach) ** 2)
        for length, centre in zip(logits.shape, click.pixel, strict=True)
    )
    return (logits + sign * (2 - agreement) * np.outer(down, across)).astype(np.float32)
