"""Tell masks from photos by their names, and find the photo of each."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from label_config.vocabulary import words_of
from ml_backend.photos.folders import JPEG_SUFFIXES, folded
from ml_backend.photos.names import LABEL_WORDS, PHOTO_WORDS

MASK = "wound mask"
"""The kind of a mask whose name says no more than that it is one."""
BRUSH = re.compile(r"task-(\d+)-annotation-(\d+)-by-(?:\d+|.+@.+?\.\w+|[^-]*)-[^-]+-(.+)-\d+")
"""Label Studio's brush export: the task, the annotation and the label."""
_CUT = re.compile(r"[\W_]+|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)|(?=(?:mask|gt|seg|label)s?$)")


@dataclass(frozen=True)
class Pair:
    photo: str
    """As the mask's name gives it, with no suffix."""
    kind: str
    """What the rest of the mask's name says that it shows."""


def in_mask_folder(name: str) -> bool:
    folders = PurePosixPath(name).parent.parts
    return any(_has_label_word(each) or folded(each) == "segmentationobject" for each in folders)


def names_a_mask(name: str) -> bool:
    return in_mask_folder(name) or _has_label_word(PurePosixPath(name).stem)


def masks_among(pictures: Collection[str]) -> set[str]:
    """Those that are masks, of pictures that lie together with their photos."""
    if said := set(filter(names_a_mask, pictures)):
        return said
    paths = {name: PurePosixPath(folded(name)) for name in pictures}
    jpegs = {path.with_suffix("") for path in paths.values() if path.suffix in JPEG_SUFFIXES}
    stems = {path.with_suffix("") for path in paths.values()} | set(paths.values())
    twins = {
        n for n, p in paths.items() if p.suffix not in JPEG_SUFFIXES and p.with_suffix("") in jpegs
    }
    affixed = {
        name: kind
        for name, path in paths.items()
        for stem, kind in _readings(path.stem)
        if path.parent / stem in stems
    }
    shared = _shared(Counter(affixed.values()), ())
    return twins or {name for name, kind in affixed.items() if kind in shared}


def pair_masks(
    masks: Collection[str],
    photos: Collection[str],
    tasks: Mapping[int, str],
    named: Collection[str],
) -> dict[str, Pair]:
    """What each mask's name says. `tasks` gives the photo of each of Label Studio's tasks."""
    if brushes := {n: m for n in masks if (m := BRUSH.fullmatch(PurePosixPath(n).stem))}:
        latest = dict(sorted((int(m[1]), int(m[2])) for m in brushes.values()))
        return {
            name: Pair(tasks.get(int(m[1]), f"task-{m[1]}"), m[3])
            for name, m in brushes.items()
            if latest[int(m[1])] == int(m[2])
        }
    own = {
        each for path in map(PurePosixPath, map(folded, photos)) for each in (path.stem, path.name)
    }
    stems = {_without_photo_words(stem): stem for stem in own} | {stem: stem for stem in own}
    pairs = {}
    for name in masks:
        path = PurePosixPath(name)
        found = (
            Pair(str(path.parent / stems[s]), k)
            for s, k in _readings(folded(path.stem))
            if s in stems
        )
        same = Pair(str(path.with_suffix("")), MASK)
        if pair := same if folded(path.stem) in own else next(found, None):
            pairs[name] = pair
    shared = _shared(Counter(pair.kind for pair in pairs.values()), named)
    return {name: pair for name, pair in pairs.items() if pair.kind in shared}


def _readings(stem: str) -> Iterator[tuple[str, str]]:
    """Each way to take a name as a photo's with words before or after it, longest photo first."""
    cuts = list(_CUT.finditer(stem))
    splits = [(stem[: cut.start()], stem[cut.end() :]) for cut in cuts]
    splits += [(rest, prefix) for prefix, rest in splits if _has_label_word(prefix)]
    for photo, affix in sorted(splits, key=lambda split: -len(split[0])):
        words = words_of(re.sub(r"(?<=[^\W\d])[\W_]*\d+$", "", affix))
        if photo and any(not word.isdigit() for word in words):
            yield photo, " ".join(w for w in words if not re.fullmatch(LABEL_WORDS, w)) or MASK
    if re.fullmatch(LABEL_WORDS, stem):  # As for `mask.png` beside `photo.jpg`.
        yield "", MASK


def _shared(kinds: Counter[str], named: Collection[str]) -> set[str]:
    """The kinds that the set shares. A rare one is likelier a part of a missing photo's name."""
    most, asked = max(kinds.values(), default=0), set(map(folded, named))
    return {kind for kind, count in kinds.items() if 2 * count >= most or kind in {MASK, *asked}}


def _has_label_word(name: str) -> bool:
    return any(re.fullmatch(rf"({LABEL_WORDS})\d*", word) for word in words_of(name))


def _without_photo_words(stem: str) -> str:
    return re.sub(rf"^({PHOTO_WORDS})[\W_]*|[\W_]*({PHOTO_WORDS})$", "", stem)
