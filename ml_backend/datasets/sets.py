"""Photos in plain folders, for the commands that need no workspace."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from label_config.labels import Label, resize_label
from label_config.marks import PartlyBoxed
from label_config.shapes import Size
from ml_backend.datasets.sources import Labels, Reader
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import FolderCache
from ml_backend.models.interface import Example
from ml_backend.photos.duplicates import thumbnail
from ml_backend.photos.pictures import Photo, content_hash, read_as_reviewed, working_size
from ml_backend.progress import Say, Track
from ml_backend.tasks import Task

_decode = lru_cache(maxsize=8)(read_as_reviewed)


@dataclass(frozen=True)
class LabelledSet:
    examples: dict[str, Example[Any]]
    """By content hash, so a photo that is there twice counts once."""
    thumbnails: list[bytes]
    paths: dict[str, Path]
    """By name."""
    hashes: dict[str, str]
    """By name."""


def _open_photo(path: Path, cache: Path) -> tuple[Photo, Size]:
    """The photo at working size, and the original's upright size."""
    size = _decode(path)[1]
    return Photo(working_size(size), lambda: _decode(path)[0], FolderCache(cache)), size


@contextmanager
def labelled_set(
    photos: Path, labels: Labels, task: Task[Any], track: Track, say: Say
) -> Iterator[LabelledSet]:
    """The photos that have a usable label. Their features are cached until the block ends."""
    labelled, found = labels.find(photos, task.has_masks, track), LabelledSet({}, [], {}, {})
    paths, readers = labelled.photos, labelled.readers
    say(labelled.reading)
    with tempfile.TemporaryDirectory(prefix="wound-rounds-") as cache:
        for name in track(list(readers), "Reading photos"):
            try:
                if (key := content_hash(paths[name])) not in found.examples:
                    photo, size = _open_photo(paths[name], Path(cache, key))
                    label = partial(_working_label, name, readers[name], size)
                    label()
                    found.examples[key] = Example(photo, label)
                    found.thumbnails.append(thumbnail(photo.pixels()))
                found.paths[name], found.hashes[name] = paths[name], key
            except UnreadablePhoto as error:
                say(f"Skipped: {error}")
        if not found.examples:
            raise UserError(f"No photo in {photos} has a usable label. See the lines above.")
        yield found


def _working_label(name: str, read: Reader, size: Size) -> Label:
    if isinstance(label := read(size), PartlyBoxed):
        fix = "Give its outline, or add --task dfu."
        raise UnreadablePhoto(f"{name} has a wound that is boxed or named, but not outlined. {fix}")
    return resize_label(label, working_size(size))
