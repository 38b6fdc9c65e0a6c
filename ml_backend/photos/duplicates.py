"""Tell which photos belong on one side of a split: a patient's, and copies of each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from ml_backend.photos.pictures import Pixels, resize

SIDE = 12
ALIKE = 0.97


def thumbnail(pixels: Pixels) -> bytes:
    return resize(pixels, (SIDE, SIDE)).tobytes()


def split_groups(
    thumbnails: Sequence[bytes], patients: Sequence[str | None] = (), *, copies: bool = True
) -> list[int]:
    """A number for each photo, shared by a patient's photos and by near-duplicate `copies`."""
    from scipy.cluster.hierarchy import DisjointSet

    groups, first = DisjointSet(range(len(thumbnails))), dict[str, int]()
    for index, patient in enumerate(patients):
        if patient:
            groups.merge(index, first.setdefault(patient.casefold(), index))
    for pair in _near_duplicates(thumbnails) if copies else ():
        groups.merge(*pair)
    return [groups[index] for index in range(len(thumbnails))]


def _near_duplicates(thumbnails: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Pairs that are the same but for being resized, saved again, turned or brightened."""
    shape = (len(thumbnails), SIDE, SIDE, 3)
    pictures = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(shape).astype(np.float32)
    pictures -= pictures.mean((1, 2), keepdims=True)
    pictures /= np.sqrt((pictures**2).sum((1, 2, 3), keepdims=True)) + 1e-6
    flat = pictures.reshape(len(pictures), SIDE * SIDE * 3)
    for turns in range(4):
        for turned in (
            np.rot90(pictures, turns, (1, 2)),
            np.rot90(pictures[:, ::-1], turns, (1, 2)),
        ):
            others = turned.reshape(flat.shape).T
            for start in range(0, len(flat), 512):
                for row, column in np.argwhere(flat[start : start + 512] @ others > ALIKE).tolist():
                    yield start + row, column
