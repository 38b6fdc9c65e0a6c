"""The augmented views on which the starter is trained from scratch."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from label_config.shapes import Box, Mask, Size, bounding_box, region_masks
from ml_backend.models.store import FORMAT_1_ENCODER
from ml_backend.photos.pictures import Pixels, content_window
from ml_backend.starter.augmentation import Scene, disguise, distance_from, framed
from ml_backend.starter.encoder import PATCH
from ml_backend.starter.training import Lesson
from ml_backend.starter.views import (
    CLOSE_UP,
    SEARCH,
    close_up_window,
    encode_view,
    whole_view,
)

ENCODER = FORMAT_1_ENCODER


def tissue_sample(pixels: Pixels, wound: Mask) -> Pixels | None:
    """The largest square of nothing but wound, if it is large enough to be of use."""
    _, depth, _, (x, y) = cv2.minMaxLoc(distance_from(~wound))
    half = int(depth * 0.7)
    square = pixels[Box(x - half, y - half, 2 * half, 2 * half).slices]
    return square.copy() if half >= 20 else None


def lessons_from(
    rng: Generator, pixels: Pixels, wound: Mask, tissues: Sequence[Pixels]
) -> Iterator[Lesson]:
    """Nineteen views of one photo, from the whole of it to close-ups of one wound."""
    plain = whole_view(ENCODER, pixels, SEARCH)
    yield Lesson(plain, plain.target(wound))

    padding = content_window(pixels)
    pixels, wound = pixels[padding.slices], wound[padding.slices]
    content = Box(0, 0, padding.width, padding.height)
    extent = max(content.width, content.height)
    boxes = [bounding_box(part) for part in region_masks(wound, min_area=12, most=4)]

    def anywhere() -> Box:
        side = extent * math.exp(rng.uniform(-3.5, -1))
        return Box(rng.uniform(0.1, 0.8) * content.width, rng.uniform(0.1, 0.8) * content.height,
                   side, side)  # fmt: skip

    def a_wound() -> Box:
        return boxes[0 if rng.random() < 0.5 else rng.integers(len(boxes))] if boxes else anywhere()

    def around(box: Box, side: float, drift: float) -> Box:
        dx, dy = rng.uniform(-drift, drift, 2) * side
        return Box(box.x + (box.width - side) / 2 + dx, box.y + (box.height - side) / 2 + dy,
                   side, side * math.exp(rng.normal(0, 0.12)))  # fmt: skip

    def lesson(window: Box, tokens: int, disguised: bool) -> Lesson:
        size: Size = (tokens * PATCH, tokens * PATCH)
        scene = framed(rng, pixels, wound, window, size)
        return _encoded(
            scene, disguise(rng, scene, tissues) if disguised else _plain(scene), tokens
        )

    yield lesson(around(a_wound(), extent * rng.uniform(0.3, 1), 0.25), 28, disguised=True)
    for index in range(7):
        window = close_up_window(a_wound().grown(rng.normal(0, 0.1)), content)
        yield lesson(window, CLOSE_UP, disguised=index >= 3)
    for index in range(4):
        side = extent * rng.uniform(0.25, 0.7)
        yield lesson(around(a_wound(), side, 0.3), CLOSE_UP, disguised=index >= 1)
    yield lesson(close_up_window(anywhere(), content), CLOSE_UP, disguised=rng.random() < 0.6)
    # Nails, dressings and floors are only learnt from views that reach well beyond the wound.
    for disguised in (False, True):
        yield lesson(around(content, extent * rng.uniform(0.7, 0.95), 0.12), 25, disguised)
        yield lesson(around(anywhere(), extent * rng.uniform(0.15, 0.5), 0), CLOSE_UP, disguised)
    yield lesson(close_up_window(a_wound().grown(rng.normal(0, 0.15)), content), CLOSE_UP, False)


def _plain(scene: Scene) -> Pixels:
    return np.round(scene.picture * 255).astype(np.uint8)


def _encoded(scene: Scene, pixels: Pixels, tokens: int) -> Lesson:
    view = encode_view(ENCODER, pixels, Box(0, 0, tokens * PATCH, tokens * PATCH), (tokens, tokens))
    rim = None if scene.rim is None else view.target(scene.rim)
    return Lesson(view, view.target(scene.wound), rim)
