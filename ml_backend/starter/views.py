"""A view is one window of a photo, encoded: the whole photo, or a close-up of one wound."""

import math
import zlib
from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import Tensor

from label_config.shapes import Box, Click, Mask, Prompt, Size
from ml_backend.models.card import Encoder
from ml_backend.models.features import cached, quantise
from ml_backend.photos.pictures import Photo, Pixels, content_window, resize
from ml_backend.starter.encoder import PATCH, encode

GLANCE, SEARCH = 432, 768
"""Tokens for a whole photo. Fewer are quicker and as accurate, but can miss a very small wound."""
CLOSE_UP = 16
"""Tokens along each side of a close-up, and of a training crop."""
DETAIL = 8
"""Decoder pixels along each side of a token."""


@dataclass(frozen=True)
class View:
    window: Box
    codes: Tensor
    """Rows x columns x channels, int8. Times `scales`, these are the encoder's features."""
    scales: Tensor
    colours: Tensor
    """The window at the decoder's size: height x width x 3, uint8."""

    @property
    def size(self) -> Size:
        return self.colours.shape[1], self.colours.shape[0]

    def target(self, mask: Mask) -> Tensor:
        """The share (0-255) of each decoder pixel that a photo-sized mask covers."""
        return torch.from_numpy(resize(mask[self.window.slices].astype(np.uint8) * 255, self.size))

    def inside(self, prompt: Prompt) -> Prompt:
        """A prompt on the photo, in decoder pixels."""
        left, top = self.window.x, self.window.y
        across, down = self.size[0] / self.window.width, self.size[1] / self.window.height
        clicks = [Click((c.x - left) * across, (c.y - top) * down, c.adds) for c in prompt.clicks]
        if (box := prompt.box) is None:
            return Prompt(None, clicks)
        moved = Box(box.x - left, box.y - top, box.width, box.height)
        return Prompt(moved.scaled(across, down), clicks)


def encode_view(encoder: Encoder, pixels: Pixels, window: Box, grid: Size) -> View:
    crop = pixels[window.slices]
    features = encode(encoder, resize(crop, (grid[0] * PATCH, grid[1] * PATCH)))
    colours = torch.from_numpy(resize(crop, (grid[0] * DETAIL, grid[1] * DETAIL)))
    return View(window, *quantise(features), colours)


def whole_view(encoder: Encoder, pixels: Pixels, tokens: int) -> View:
    window = content_window(pixels)
    stretch = min(max(math.sqrt(window.width / window.height), 0.58), 1.73)
    across, down = (
        max(round(math.sqrt(tokens) * each), CLOSE_UP) for each in (stretch, 1 / stretch)
    )
    return encode_view(encoder, pixels, window, (across, down))


def close_up_window(box: Box, content: Box) -> Box:
    """A window around a wound, snapped to a grid so that similar boxes share cached features."""

    def span(start: float, length: float, low: float, room: float, least: float) -> tuple[int, int]:
        wanted = max(length * 1.7, least, 8)
        side = min(2 ** (round(math.log2(wanted) * 3) / 3), room)
        step = side / 8
        first = round((start + length / 2) / step) * step - side / 2
        return int(min(max(first, low), low + room - side)), int(side)

    # An oblong wound is stretched towards a square, which spends more tokens on its edge.
    least = max(max(box.width, box.height) * 1.2, max(content.width, content.height) / 9)
    x, width = span(box.x, box.width, content.x, content.width, least)
    y, height = span(box.y, box.height, content.y, content.height, least)
    return Box(x, y, width, height)


def photo_view(encoder: Encoder, photo: Photo, part: Box | int = GLANCE) -> View:
    """A close-up of a window, or the whole photo in so many tokens. It is cached."""

    def make() -> dict[str, Tensor]:
        if isinstance(part, Box):
            view = encode_view(encoder, photo.pixels(), part, (CLOSE_UP, CLOSE_UP))
        else:
            view = whole_view(encoder, photo.pixels(), part)
        return {**vars(view), "window": torch.tensor(astuple(view.window))}

    name = "-".join(map(str, astuple(part))) if isinstance(part, Box) else f"whole-{part}"
    source = zlib.crc32(encoder.model_dump_json().encode())
    tensors = cached(photo.cache, f"starter-{source:08x}-{name}.safetensors", make)
    return View(Box(*tensors.pop("window").tolist()), **tensors)
