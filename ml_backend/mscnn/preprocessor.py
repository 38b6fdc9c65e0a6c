"""The paper's preprocessing, and the way between a photo's pixels and the network's."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from label_config.shapes import Box
from ml_backend.photos.pictures import Pixels, content_window, resize

SIDE = 224
STRENGTH = 10
"""The h of non-local means."""


@dataclass(frozen=True)
class Preprocessor:
    """Shrinks, greys and denoises a photo. A step is turned off only to measure its effect."""

    grey: bool = True
    denoise: bool = True

    def __call__(self, pixels: Pixels) -> tuple[Pixels, Box]:
        """The picture (SIDE x SIDE x 3), and its window: the photo less any black bars."""
        window = content_window(pixels)
        picture = resize(pixels[window.slices], (SIDE, SIDE))
        if self.grey:
            picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if self.denoise:
            picture = cv2.fastNlMeansDenoising(picture, h=STRENGTH)
        return (np.dstack([picture] * 3) if self.grey else picture), window


def boxes_to_corners(boxes: Sequence[Box], window: Box) -> Tensor:
    """Boxes x (left, top, right, bottom) on the preprocessed picture, less those outside it."""
    rows = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in boxes]
    moved = torch.tensor(rows).reshape(-1, 2, 2) - torch.tensor([window.x, window.y])
    corners = (moved * SIDE / torch.tensor([window.width, window.height])).clamp(0, SIDE)
    return corners[(corners[:, 1] > corners[:, 0]).all(1)].flatten(1)


def corners_to_boxes(corners: Tensor, window: Box) -> list[Box]:
    """The network's corners as boxes in the photo's pixels."""
    across, down = window.width / SIDE, window.height / SIDE
    return [
        Box(window.x + x * across, window.y + y * down, (right - x) * across, (bottom - y) * down)
        for x, y, right, bottom in corners.tolist()
    ]
