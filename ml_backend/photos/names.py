"""Tell which photo a name in a sheet or a label file means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath

from label_config.vocabulary import words_of
from ml_backend.photos.folders import folded, is_supported

type Parts = tuple[str, ...]

PHOTO_WORDS = r"(jpeg)?(image|img|photo|picture|pic|original|orig|raw|rgb)s?"
LABEL_WORDS = (
    r"(mask|msk|label|lbl|annot|annotation|gt|seg|segmentation|truth|groundtruth)s?"
    r"|ground|binary|segmentationclass(png)?|boxes"
)
"""Words that say what kind of file a folder holds, and nothing of whose it is."""
FULL_PATH = re.compile(r"\s*([a-z]:|[/\\~]|\.\.|\w+://)", re.IGNORECASE)
UPLOAD = re.compile(r"([0-9a-f]{8})(?:-|__)(.+)")
"""Label Studio puts such a prefix before the name of an upload."""


def match_names(written: Sequence[str], photos: Mapping[str, Path | None]) -> dict[int, str]:
    """The photo that each entry of a file means, by index, where it can mean only one.

    An entry may have more folders than the photo's name or fewer, as long as none disagree, either
    kind of slash, another letter case and no suffix. A photo goes to the entries whose folders are
    nearest to its own. A photo has no path where the folders above its name are not known.
    """
    index, entries = _Index(photos), [_without_roles(_parts(entry)) for entry in written]
    full = [bool(FULL_PATH.match(entry)) for entry in written]
    shared = [
        _shared(p for p, f in zip(entries, full, strict=True) if f == is_full)
        for is_full in (False, True)
    ]
    claims: dict[str, list[tuple[int, Parts, int]]] = defaultdict(list)
    for number, (entry, parts) in enumerate(zip(written, entries, strict=True)):
        meant, rank = index.meant(entry, parts), parts[:-1]
        if not meant and (upload := UPLOAD.fullmatch(parts[-1])):
            parts, rank = (upload[2],), (upload[1],)
            meant = index.uploads.get(upload[2], [])
        if len(meant) == 1:
            extra = len(parts) - len(own := _without_roles(_parts(meant[0])))
            path = photos[meant[0]]
            root = path and Path(os.path.abspath(path)).parents[meant[0].count("/")]
            depth = len(own) if full[number] else None
            if extra <= 0 or index.agrees(parts[:extra], root, shared[full[number]], depth):
                claims[meant[0]].append((abs(extra), rank, number))
    matched: dict[int, str] = {}
    for name, rivals in claims.items():
        least = min(rivals)[0]
        nearest = {number: folders for gap, folders, number in rivals if gap == least}
        if len(set(nearest.values())) == 1:
            matched |= dict.fromkeys(nearest, name)
    return dict(sorted(matched.items()))


class _Index:
    def __init__(self, photos: Iterable[str]) -> None:
        self.agrees = cache(_agrees)
        self._exact: dict[Parts, list[str]] = defaultdict(list)
        self._whole: dict[Parts, list[str]] = defaultdict(list)
        self._ending: dict[Parts, list[str]] = defaultdict(list)
        self.uploads: dict[str, list[str]] = defaultdict(list)
        for name in photos:
            *folders, file = _parts(name)
            for last in {file, PurePosixPath(file).stem if is_supported(name) else file}:
                self._exact[*folders, last].append(name)
                self._whole[parts := _without_roles((*folders, last))].append(name)
                for start in range(1, len(parts)):
                    self._ending[parts[start:]].append(name)
                for upload in {last, re.sub(r"[^-\w.]", "", last.replace(" ", "_"))}:
                    self.uploads[upload].append(name)

    def meant(self, entry: str, parts: Parts) -> list[str]:
        """The photos whose names are the entry, end with it, or are its longest end."""
        tails = (self._whole.get(parts[start:]) for start in range(1, len(parts)))
        meant = self._exact.get(_parts(entry)) or self._whole.get(parts) or self._ending.get(parts)
        meant = meant or next(filter(None, tails), [])
        if len(meant) > 1:  # Letter case may tell them apart.
            return [n for n in meant if f"/{entry}".replace("\\", "/").endswith(f"/{n}")] or meant
        return meant


def _shared(entries: Iterable[Parts]) -> int:
    """The number of folders with which all entries that have any start."""
    levels = zip(*(parts[:-1] for parts in entries if len(parts) > 1), strict=False)
    return len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))


def _agrees(extra: Parts, root: Path | None, shared: int, depth: int | None) -> bool:
    """Whether the folders that an entry has before a photo's name can be those above that name.

    They may differ where the whole set has moved: in the `shared` folders with which every entry
    starts, and only if something speaks for it. A full path comes with the name's `depth`.
    """
    if not root:
        return len(extra) <= shared
    real = [each for each in (root, *root.parents) if _plain(folded(each.name))]
    for level, (theirs, ours) in enumerate(zip(reversed(extra), real, strict=False)):
        if theirs != _plain(folded(ours.name)):
            beside = {_plain(folded(each.name)) for each in ours.parent.glob("*/")}
            likely = real[0] != root or (depth is not None and level + depth > 1)
            return len(extra) - level <= shared and theirs not in beside and likely
    return True


def _without_roles(parts: Parts) -> Parts:
    return (*filter(None, map(_plain, parts[:-1])), parts[-1])


@cache
def _plain(folder: str) -> str:
    """A folder's name less the words for its kind of file: `train` for `train_masks`."""
    words = words_of(folder)
    kept = [word for word in words if not re.fullmatch(f"{PHOTO_WORDS}|{LABEL_WORDS}", word)]
    return " ".join(kept) if kept != words else folder.strip(".")


def _parts(name: str) -> Parts:
    parts = re.split(r"[/\\]", folded(name))
    return tuple(part.strip() for part in parts if part.strip() not in ("", ".")) or ("/",)
