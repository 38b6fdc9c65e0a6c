"""Photos in plain folders, for the commands that need no workspace."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from label_config.shapes import Mask, Size, resize_mask
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.models.interface import Example
from ml_backend.photos.folders import find_masks, find_photos, read_mask_for
from ml_backend.photos.likeness import thumbnail
from ml_backend.photos.reading import Photo, content_hash, read_photo, working_size
from ml_backend.progress import Track

_decode = lru_cache(maxsize=2)(read_photo)


@dataclass(frozen=True)
class LabelledSet:
    examples: dict[str, Example]
    """By content hash, so a photo that is there twice counts once."""
    thumbnails: list[bytes]
    paths: dict[str, Path]
    """By name."""


def open_photo(path: Path, cache: Path | None = None) -> tuple[Photo, Size]:
    """The photo at working size, and the original's upright size."""
    size = _decode(path)[1]
    return Photo(working_size(size), lambda: _decode(path)[0], cache), size


@contextmanager
def labelled_set(
    photos: Path, masks: Path, track: Track, warn: Callable[[str], None]
) -> Iterator[LabelledSet]:
    """The photos that have a usable mask. Their features are cached until the block ends."""
    paths = find_photos(photos, outside=masks)
    mask_paths = find_masks(list(paths), masks)
    found = LabelledSet({}, [], {})
    with tempfile.TemporaryDirectory(prefix="wound-rounds-") as cache:
        for name in track(list(paths), "Reading photos"):
            try:
                if name not in mask_paths:
                    raise UnreadablePhoto(f"{paths[name]} has no mask in {masks}.")
                if (key := content_hash(paths[name])) not in found.examples:
                    photo, size = open_photo(paths[name], Path(cache, key))
                    mask = partial(_working_mask, mask_paths[name], size)
                    mask()
                    found.examples[key] = Example(photo, mask)
                    found.thumbnails.append(thumbnail(photo.pixels()))
                found.paths[name] = paths[name]
            except UnreadablePhoto as error:
                warn(f"Skipped: {error}")
        if not found.examples:
            raise UserError(f"No photo in {photos} has a usable mask. See the lines above.")
        yield found


def _working_mask(path: Path, size: Size) -> Mask:
    return resize_mask(read_mask_for(path, size), working_size(size))
