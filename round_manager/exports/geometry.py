"""A region's runs and polygon."""

import cv2
import numpy as np
from numpy.typing import NDArray

from label_config.shapes import Box, Mask, Size


def column_runs(mask: Mask, box: Box, size: Size) -> list[int]:
    """The run lengths, down each column and background first, of `mask` placed at `box`."""
    columns, rows = np.nonzero(np.diff(mask.T, prepend=False, append=False))
    edges, uses = np.unique(
        (columns + int(box.x)) * size[1] + rows + int(box.y), return_counts=True
    )
    # An edge that occurs twice is a run that goes on in the next column.
    return np.diff(np.union1d(edges[uses == 1], size[0] * size[1]), prepend=0).tolist()


def polygon(mask: Mask, box: Box) -> NDArray[np.int32]:
    """Three or more pixels (x, y) that, joined and filled, give one region placed at `box`.

    Each hole is tied in by a seam that runs straight up through the wound, so it stays a hole.
    """
    contours, [tree] = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE
    )
    rings = [(contour[:, 0], node[3] >= 0) for contour, node in zip(contours, tree, strict=True)]
    path = next(ring for ring, is_hole in rings if not is_hole)
    holes = [np.roll(ring, -ring[:, 1].argmin(), 0) for ring, is_hole in rings if is_hole]
    for hole in sorted(holes, key=lambda ring: ring[0, 1]):
        x, y = hole[0]
        above = np.flatnonzero((path[:, 0] == x) & (path[:, 1] <= y))
        seam = above[path[above, 1].argmax()]
        path = np.concatenate([path[: seam + 1], hole, hole[:1], path[seam:]])
    steps = np.sign(np.roll(path, -1, 0) - path)
    corners = path[(steps != np.roll(steps, 1, 0)).any(1)] if len(path) > 3 else path
    return np.resize(corners, (max(len(corners), 3), 2)) + np.array([box.x, box.y], np.int32)
