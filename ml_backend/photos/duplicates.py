"""Tell which photos belong on one side of a split: a patient's, and copies of each other."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from ml_backend.photos.pictures import Pixels, resize

SIDE = 12
ALIKE = 0.97
BLOCK = 512
SHUFFLES = 12
"""Past `BLOCK` photos, each is compared within blocks of look-alikes, dealt this many times."""
AUGMENTED = re.compile(
    r"(.+?)(_(jpe?g|png|bmp|tiff?|webp))?\.rf\..+|"
    r"(.+?)([-_ ](aug(ment(ed)?)?|[hv]?flip(ped)?|mirror(ed)?|rot(ated?)?)"
    r"([-_ ]?(\d+|[hvxy]|lr|ud))?)+"
)
"""The stem of a copy: Roboflow's, or one with a suffix such as `_aug3` or `_rot90`."""


def thumbnail(pixels: Pixels) -> bytes:
    return resize(pixels, (SIDE, SIDE)).tobytes()


def split_groups(
    thumbnails: Sequence[bytes],
    patients: Sequence[str | None] = (),
    names: Iterable[tuple[int, str]] = (),
    *,
    copies: bool = True,
) -> list[int]:
    """A number for each photo, shared by a patient's photos and by `copies` of one picture.

    `names` gives each photo's index with each name that it has.
    """
    from scipy.cluster.hierarchy import DisjointSet

    groups, first = DisjointSet(range(len(thumbnails))), dict[str, int]()
    for index, patient in enumerate(patients):
        if patient:
            groups.merge(index, first.setdefault(patient.casefold(), index))
    for pair in (*_of_one_source(names), *_near_duplicates(thumbnails)) if copies else ():
        groups.merge(*pair)
    return [groups[index] for index in range(len(thumbnails))]


def _of_one_source(names: Iterable[tuple[int, str]]) -> Iterator[tuple[int, int]]:
    """Pairs whose names say that one is an augmented copy of the other, or of the same photo."""
    stems = [(index, PurePosixPath(name.casefold()).stem) for index, name in names]
    sources = [(i, m[1] or m[4]) for i, stem in stems if (m := AUGMENTED.fullmatch(stem))]
    a_copy = {source: index for index, source in sources}
    return ((index, a_copy[stem]) for index, stem in (*sources, *stems) if stem in a_copy)


def _near_duplicates(thumbnails: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Pairs that link all that are the same but for being resized, saved again, turned or lit."""
    from scipy.sparse.csgraph import connected_components

    shape = (len(thumbnails), SIDE, SIDE, 3)
    pictures = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(shape).astype(np.float32)
    pictures -= pictures.mean((1, 2), keepdims=True)
    pictures /= np.sqrt((pictures**2).sum((1, 2, 3), keepdims=True)) + 1e-6
    spectra, rng = _spectra(pictures), np.random.default_rng(0)
    for _ in range(SHUFFLES if len(pictures) > BLOCK else 1):
        for block in _blocks(spectra, np.arange(len(pictures)), rng):
            near = spectra[block] @ spectra[block].T > ALIKE
            if len(block := block[near.sum(1) > 1]):
                parts = connected_components(_alike(pictures[block]), directed=False)[1]
                firsts = block[np.unique(parts, return_index=True)[1]][parts]
                yield from np.column_stack([block, firsts])[block != firsts].tolist()


def _spectra(pictures: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit vectors that no turn or flip changes, and that are no less alike than their pictures."""
    from scipy.fft import dctn

    sizes = np.abs(dctn(pictures, axes=(1, 2), norm="ortho"))
    low, swapped = sizes[:, :6, :6], sizes[:, :6, :6].transpose(0, 2, 1, 3)
    low = np.where(
        np.tri(6, dtype=bool)[..., None], np.maximum(low, swapped), np.minimum(low, swapped)
    )
    rest = np.sqrt(((sizes**2).sum((1, 2, 3)) - (low**2).sum((1, 2, 3))).clip(0))
    return np.column_stack([low.reshape(len(low), 6 * 6 * 3), rest])


def _blocks(
    spectra: NDArray[np.float32], members: NDArray[np.int_], rng: np.random.Generator
) -> Iterator[NDArray[np.int_]]:
    """Halve the photos along the line between two of them, until the parts are small."""
    if len(members) <= BLOCK:
        yield members
        return
    first, second = spectra[rng.choice(members, 2)]
    for half in np.array_split(members[np.argsort(spectra[members] @ (first - second))], 2):
        yield from _blocks(spectra, half, rng)


def _alike(pictures: NDArray[np.float32]) -> NDArray[np.bool_]:
    flat = pictures.reshape(len(pictures), -1)
    views = (np.rot90(each, n, (1, 2)) for each in (pictures, pictures[:, ::-1]) for n in range(4))
    return np.any([flat @ view.reshape(flat.shape).T > ALIKE for view in views], 0)
