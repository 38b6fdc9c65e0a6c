"""Draw labels and scales over a photo."""

from collections.abc import Sequence

import cv2
import numpy as np

from label_config.labels import Label, regions_of, resize_label
from label_config.shapes import Size, draw_regions, size_of
from ml_backend.photos.pictures import Colour, Pixels

ACCEPTED, TURNED_DOWN, SCALE = (0, 229, 255), (255, 214, 0), (124, 255, 107)


def outline_label(pixels: Pixels, label: Label, colour: Colour = ACCEPTED) -> None:
    """Outline each region of a label, of any size, in place."""
    for region in regions_of(resize_label(label, size_of(pixels))):
        filled = draw_regions([region], size_of(pixels)).view(np.uint8)
        rings = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(pixels, rings, True, colour, _thickness(pixels), cv2.LINE_AA)


def outline_scale(pixels: Pixels, points: Sequence[tuple[float, float]], original: Size) -> None:
    """Join up points of the original photo, in place."""
    if points:
        places = np.multiply(points, np.divide(size_of(pixels), original)) - 0.5
        sixteenths = (16 * places).round().astype(np.int32)
        cv2.polylines(pixels, [sixteenths], True, SCALE, _thickness(pixels), cv2.LINE_AA, 4)


def _thickness(pixels: Pixels) -> int:
    return 2 if max(pixels.shape) > 400 else 1
