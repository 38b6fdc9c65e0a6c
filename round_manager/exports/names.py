"""File names that stay distinct on any file system."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath

from ml_backend.photos.folders import folded
from round_manager.exports.photos import SAVE_OPTIONS

LONGEST_STEM = 200
"""In bytes, which leaves room for an id and suffixes in the usual limit of 255."""


def nested_names(names: Mapping[str, str]) -> dict[str, str]:
    """A path for each photo id, with its folders. Formats that few tools read become JPEG."""
    taken = {folded(name) for name in names.values()}

    def nested(photo: str, name: str) -> str:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or len(path.name.encode()) > LONGEST_STEM:
            return f"{_flat_stem(name)}.{photo[:8]}{suffix_for(name)}"
        if path.suffix.lower() in SAVE_OPTIONS:
            return name
        return f"{name}.{photo[:8]}.jpg" if folded(f"{name}.jpg") in taken else f"{name}.jpg"

    return {photo: nested(photo, name) for photo, name in names.items()}


def flat_names(names: Mapping[str, str], suffix: str | None = None) -> dict[str, str]:
    """A name for each photo id, with a stem of its own and no folder: `a/1.jpg` is `a__1.jpg`."""
    stems = {photo: _flat_stem(name) for photo, name in names.items()}
    uses = Counter(map(folded, stems.values()))
    return {
        photo: (stem if uses[folded(stem)] == 1 else f"{stem}.{photo[:8]}")
        + (suffix or suffix_for(names[photo]))
        for photo, stem in stems.items()
    }


def suffix_for(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix in SAVE_OPTIONS else ".jpg"


def printable(text: str) -> str:
    """The text with nothing that would break a line of a list or an XML file."""
    return "".join(letter if letter.isprintable() else "_" for letter in text)


def _flat_stem(name: str) -> str:
    stem = name.removesuffix(PurePosixPath(name).suffix).replace("/", "__")
    cut = printable(stem).replace("\\", "_").encode()[:LONGEST_STEM]
    return cut.decode(errors="ignore").strip(". ") or "photo"
