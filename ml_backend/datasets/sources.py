"""Read the labels that a folder of photos already has, and say how they were read."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from label_config.labels import Label
from label_config.marks import Mark, Markup, PartlyBoxed, Reading, Sense
from label_config.rle import ResultError
from label_config.shapes import Size
from label_config.vocabulary import UnclearClasses, folder_says_ulcer, wound_classes
from ml_backend.datasets.formats.entries import Entry, Source
from ml_backend.datasets.formats.files import FORMATS, read_sources, task_photos
from ml_backend.datasets.masks import MaskSet
from ml_backend.datasets.pairs import BRUSH, in_mask_folder, masks_among, names_a_mask, pair_masks
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.folders import (
    LABEL_SUFFIXES,
    find_label_files,
    find_photos,
    is_in_export,
)
from ml_backend.photos.names import match_names
from ml_backend.progress import Track, silently, some_of

type Reader = Callable[[Size], Label | PartlyBoxed]
"""Gives one photo's label, at the size of its upright original."""


@dataclass(frozen=True)
class Labelled:
    photos: dict[str, Path]
    readers: dict[str, Reader] = field(default_factory=dict)
    """For each photo that has a label."""
    dropped: Collection[str] = ()
    """The photos that have marks, but none of the wound's classes."""
    reading: str = ""
    """How the labels were read, for the user."""


@dataclass(frozen=True)
class _Matched:
    source: Source
    photos: dict[str, Path]
    entries: dict[int, str]
    """The photo of each of the source's entries that has one."""
    named: Sequence[str]
    note: str = ""


@dataclass(frozen=True)
class Labels:
    """Where the labels of a folder of photos are, and what the user has said about them."""

    masks: Path | None = None
    boxes: Path | None = None
    """Both take any format. They differ in which they prefer, where a folder has several."""
    named: Sequence[str] = ()
    unmarked_is_healthy: bool = False

    def find(self, folder: Path, outlined: bool, track: Track = silently) -> Labelled:
        """The photos in a folder, and their labels: masks if `outlined`, and else findings."""
        if self.masks and self.boxes:
            raise UserError("Give --masks or --boxes, not both.")
        place = self.masks or self.boxes
        try:
            photos = find_photos(folder, outside=place)
            found = self._in_files(place, photos, track) if place else None
            if found is None:
                found = _in_class_folders(photos, folder, place, outlined)
            return self._read(found, outlined)
        except UnclearClasses as error:
            raise UserError(f"{place or folder} is unclear: {error}.") from error

    def _in_files(self, place: Path, photos: dict[str, Path], track: Track) -> _Matched | None:
        files = find_label_files(place)
        pictures = {n: p for n, p in files.items() if p.suffix.lower() not in LABEL_SUFFIXES}
        own = {path.resolve(): name for name, path in photos.items()}
        both = {n: own[real] for n, path in pictures.items() if (real := path.resolve()) in own}
        beside = set(filter(in_mask_folder, both)) if is_in_export(place) else masks_among(both)
        masks = {n: path for n, path in pictures.items() if n in beside or n not in both}

        def less(these: Collection[str]) -> dict[str, Path]:
            taken = {both[name] for name in these}
            return {name: path for name, path in photos.items() if name not in taken}

        as_masks = self._match_masks(place, masks, less(beside)) if masks else None
        if as_masks and as_masks.entries and self.masks:
            return self._survey(as_masks, place, track)
        paired = {as_masks.source.entries[n].file for n in as_masks.entries} if as_masks else set()
        rest = less([name for name in beside if in_mask_folder(name) or masks[name] in paired])
        unmatched = [as_masks] if as_masks else []
        for source in read_sources(files, is_in_export(place)):
            entries = match_names([entry.photo for entry in source.entries], rest)
            unmatched.append(_Matched(source, rest, entries, self.named))
            if entries:
                return unmatched[-1]
        if as_masks and as_masks.entries:
            return self._survey(as_masks, place, track)
        if unmatched:
            raise _no_match(place, unmatched[-1], next(iter(photos)))
        return None

    def _match_masks(
        self, place: Path, masks: dict[str, Path], photos: dict[str, Path]
    ) -> _Matched:
        """Pair masks with photos. Each entry has one mark, named for its kind of mask."""
        brushed = any(BRUSH.fullmatch(path.stem) for path in masks.values())
        pairs = pair_masks(masks, photos, task_photos(place) if brushed else {}, self.named)
        entries = [
            Entry(pair.photo, Markup([Mark(pair.kind)]), path)
            if (pair := pairs.get(name))
            else Entry("", Markup(), path)
            for name, path in masks.items()
        ]
        matched = match_names([entry.photo for entry in entries], photos)
        return _Matched(Source("masks", entries), photos, matched, self.named)

    def _survey(self, found: _Matched, place: Path, track: Track) -> _Matched:
        """Choose among the kinds of mask, then read the colours of the chosen ones."""
        entries = list(found.source.entries)
        kinds = {number: entries[number].markup.marks[0].name for number in found.entries}
        known = {kind.casefold() for kind in kinds.values()}
        kept = wound_classes(set(kinds.values()), [n for n in self.named if n.casefold() in known])
        chosen = [number for number, kind in kinds.items() if kind in kept]
        colours = [name for name in self.named if name.casefold() not in known]
        masks = MaskSet([entries[n].file for n in chosen], colours, is_in_export(place), track)
        for number in chosen:
            entries[number] = replace(entries[number], markup=masks.markup(entries[number].file))
        note, masked = masks.describe(), {found.entries[number] for number in chosen}
        if others := sorted(set(kinds.values()) - kept):
            note += f" Files kept: {', '.join(sorted(kept))}. Dropped: {', '.join(others)}."
        for number in kinds.keys() - chosen:
            blank = Markup(complete=found.entries[number] in masked)
            entries[number] = replace(entries[number], markup=blank)
        return replace(found, source=Source("masks", entries), named=masks.named, note=f" {note}")

    def _read(self, found: _Matched, outlined: bool) -> Labelled:
        source, markups, files = found.source, dict[str, Markup](), dict[str, Path]()
        for number, name in found.entries.items():
            entry = source.entries[number]
            markups[name] = markups[name] + entry.markup if name in markups else entry.markup
            files[name] = entry.file
        used = {mark.name for markup in markups.values() for mark in markup.marks}
        kept = wound_classes(used, found.named, source.classes)
        reading = Reading(kept, outlined, self.unmarked_is_healthy)
        if self.unmarked_is_healthy and not source.lists_photos:  # Such tools write no empty file.
            markups = dict.fromkeys(found.photos, Markup()) | markups
        senses = {name: reading.sense(markup) for name, markup in markups.items()}
        readers: dict[str, Reader] = {
            name: partial(_label, reading, markups[name], name, files.get(name))
            for name, sense in senses.items()
            if sense.labelled
        }
        lines = [f"Read as {source.format}.{found.note}"]
        lines.append(reading.describe(used, Counter(senses.values())))
        if absent := [name for name in found.photos if name not in markups]:
            lines.append(f"Photos that the labels do not mention: {some_of(absent)}.")
        if strays := _strays(found):
            lines.append(f"Labels that match no photo, or could mean several: {some_of(strays)}.")
        dropped = [name for name, sense in senses.items() if sense == Sense.DROPPED]
        return Labelled(found.photos, readers, dropped, "\n".join(lines))


def without_labels(folder: Path, outlined: bool) -> Labelled:
    """The photos in a folder, and a word on any labels that seem to lie among them."""
    photos, hint = find_photos(folder), ""
    beside = (p.with_suffix(suffix) for p in photos.values() for suffix in LABEL_SUFFIXES)
    if not outlined and _folder_diagnoses(photos):
        hint = (
            "The folders' diagnoses are not used, since they would finish photos that have no box. "
            f"To use them, add --boxes {folder}"
        )
    elif any(map(names_a_mask, photos)) or _hold_labels(beside):
        hint = f"Some files look like labels, and are not read as such. If so, add --masks {folder}"
    return Labelled(photos, reading=hint)


def _hold_labels(paths: Iterable[Path]) -> bool:
    """Whether one of the first few that are files has a format that is read."""
    files = {path.name: path for path in islice(filter(os.path.isfile, paths), 3)}
    try:
        return any(read_sources(files, ours=False))
    except UserError:
        return False


def _folder_diagnoses(names: Collection[str]) -> dict[str, bool]:
    """What each photo's folders call it, where they agree: true for ulcer, false for healthy."""
    said = {n: set(map(folder_says_ulcer, PurePosixPath(n).parent.parts)) - {None} for n in names}
    return {name: bool(kinds.pop()) for name, kinds in said.items() if len(kinds) == 1}


def _in_class_folders(
    photos: Mapping[str, Path], folder: Path, place: Path | None, outlined: bool
) -> _Matched:
    diagnoses = _folder_diagnoses(photos)
    if place and (place.resolve() != folder.resolve() or outlined or not diagnoses):
        raise UserError(f"{place} holds no labels. Give masks, or {FORMATS}.")
    if outlined or not diagnoses:
        raise UserError(
            "The photos need labels. Give --masks DIR or, with --task dfu, --boxes FILE "
            "or a folder with the subfolders ulcer and healthy."
        )
    entries = [Entry(n, Markup(diagnoses=frozenset([u])), folder) for n, u in diagnoses.items()]
    source = Source("class folders", entries, lists_photos=True)
    return _Matched(source, dict(photos), dict(enumerate(diagnoses)), ())


def _strays(found: _Matched) -> list[str]:
    entries = (each for n, each in enumerate(found.source.entries) if n not in found.entries)
    return [each.photo if found.source.lists_photos else str(each.file) for each in entries]


def _no_match(place: Path, found: _Matched, photo: str) -> UserError:
    strays, fix = _strays(found), "Names, and any folders that both have, must agree."
    if strays and BRUSH.fullmatch(Path(strays[0]).stem):
        fix = "These name tasks, so put the project's JSON export beside them."
    have = f"it has {some_of(strays) or 'no entry'}, and a photo is {photo}"
    return UserError(f"Nothing in {place} matches a photo: {have}. {fix}")


def _label(
    reading: Reading, markup: Markup, name: str, file: Path | None, size: Size
) -> Label | PartlyBoxed:
    try:
        return reading.label(markup, size)
    except ResultError as error:
        cause = str(error).removesuffix(".")
        raise UnreadablePhoto(f"The label of {name} in {file} is not used: {cause}.") from error
