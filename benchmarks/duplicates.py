"""The search for near-duplicates, against comparing every pair: python benchmarks/duplicates.py DIR

Each photo below DIR gives random crops, until there are enough. A tenth get a turned, relit copy.
"""

import sys
import time
from pathlib import Path

import numpy as np

from ml_backend.photos import duplicates
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import read_photo, resize


def thumbnails(photos: list[np.ndarray], count: int) -> list[bytes]:
    rng, pictures = np.random.default_rng(0), []
    while len(pictures) < count:
        (top, left), side = rng.integers(0, 64, 2), rng.integers(48, 65)
        pictures.append(photos[rng.integers(len(photos))][top : top + side, left : left + side])
        if rng.random() < 0.1:
            pictures.append((np.rot90(pictures[-1][1:, 1:]) * 0.8).astype(np.uint8))
    return [duplicates.thumbnail(each) for each in pictures[:count]]


def timed(pictures: list[bytes], block: int) -> tuple[float, int]:
    """Seconds, and how many photos joined a group."""
    duplicates.BLOCK, started = block, time.perf_counter()
    groups = duplicates.split_groups(pictures)
    return time.perf_counter() - started, len(groups) - len(set(groups))


if __name__ == "__main__":
    paths = find_photos(Path(sys.argv[1])).values()
    photos, block = [resize(read_photo(path)[0], (128, 128)) for path in paths], duplicates.BLOCK
    timed(thumbnails(photos, 10), block)
    for count in (1000, 10_000, 50_000):
        seconds, found = timed(pictures := thumbnails(photos, count), block)
        line = f"{count} photos: {seconds:.2f} s"
        if count <= 10_000:
            slower, all_found = timed(pictures, count)
            line += f", {slower / seconds:.1f}x as quick, finding {found} of {all_found} copies"
        print(line)
