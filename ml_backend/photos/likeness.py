"""Tell which photos are copies of each other: resized, saved again, turned or brightened."""

from collections.abc import Sequence

import numpy as np

from ml_backend.photos.reading import Pixels, resize

SIDE = 12
ALIKE = 0.97


def thumbnail(pixels: Pixels) -> bytes:
    return resize(pixels, (SIDE, SIDE)).tobytes()


def duplicate_groups(thumbnails: Sequence[bytes]) -> list[int]:
    """A number for each photo, which near-duplicates share."""
    from scipy.cluster.hierarchy import DisjointSet

    shape = (len(thumbnails), SIDE, SIDE, 3)
    pictures = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(shape).astype(np.float32)
    pictures -= pictures.mean((1, 2), keepdims=True)
    pictures /= np.sqrt((pictures**2).sum((1, 2, 3), keepdims=True)) + 1e-6
    flat = pictures.reshape(len(pictures), SIDE * SIDE * 3)
    groups = DisjointSet(range(len(flat)))
    for turns in range(4):
        for turned in (
            np.rot90(pictures, turns, (1, 2)),
            np.rot90(pictures[:, ::-1], turns, (1, 2)),
        ):
            others = turned.reshape(flat.shape).T
            for start in range(0, len(flat), 512):
                for row, column in np.argwhere(flat[start : start + 512] @ others > ALIKE).tolist():
                    groups.merge(start + row, column)
    return [groups[index] for index in range(len(flat))]
