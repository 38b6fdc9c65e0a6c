"""Find the photos and label files in a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from ml_backend.errors import UserError
from ml_backend.photos.pictures import UNSUPPORTED, looks_like_a_photo

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
HEIF_SUFFIXES = {".heic", ".heif", ".hif", ".avif"}
SUFFIXES = frozenset({*JPEG_SUFFIXES, *HEIF_SUFFIXES, ".png", ".tif", ".tiff", ".webp", ".bmp"})
LITTER = re.compile(
    r"\.|(__macosx|@eadir|@__thumb|[$#@]recycle(\.bin)?|lost\+found|system volume information)$",
    re.IGNORECASE,
)
WORKSPACE_MARKER = "ledger.sqlite3"
LABEL_SUFFIXES = frozenset({".json", ".xml", ".txt"})
EXPORT_MARKER = {"manifest.json", "DATA_CARD.md"}
OUTPUT_MARKERS = (EXPORT_MARKER, {"predictions.json", "masks"})


def find_photos(source: Path, *, outside: Path | None = None) -> dict[str, Path]:
    """Photos by their path below `source`. Workspaces, exports and `outside` are passed over.

    Files of unsupported kinds and folders that cannot be listed are among them, so that reading
    them names the cause.
    """
    found = _find(source, outside, labels=False)
    if not found:
        raise UserError(f"{source} holds no photos. Name a folder of JPEG, PNG or HEIC files.")
    return found


def find_label_files(source: Path) -> dict[str, Path]:
    """The pictures and the JSON, XML and text files, by their path below `source`."""
    return _find(source, None, labels=True)


def is_in_export(path: Path) -> bool:
    """Whether a file or folder belongs to one of our exports."""
    folders = (path.resolve(), *path.resolve().parents)
    return any(all(os.path.exists(each / name) for name in EXPORT_MARKER) for each in folders)


def relative_name(name: str) -> str:
    """A name from elsewhere as a path that stays inside any folder that it is written to."""
    return "/".join(part for part in re.split(r"[/\\\0]", name) if part.strip(".")) or "photo"


def folded(name: str) -> str:
    """A name as the least discerning file system sees it."""
    return unicodedata.normalize("NFC", name).casefold()


def mask_names(names: Sequence[str]) -> dict[str, str]:
    """Each photo's mask name: `a/1.png` for `a/1.jpg`, or `a/1.jpg.png` if that is shared."""
    short = {name: str(PurePosixPath(name).with_suffix(".png")) for name in names}
    uses = Counter(
        folded(mask)
        for name in filter(is_supported, names)
        for mask in {short[name], f"{name}.png"}
    )
    return {
        name: mask if uses[folded(mask)] <= 1 else f"{name}.png" for name, mask in short.items()
    }


def _find(source: Path, outside: Path | None, labels: bool) -> dict[str, Path]:
    try:
        if source.is_file():
            return {_spelling(source.name): source}
        if not source.is_dir():
            raise UserError(f"There is no folder or file {source}. Check the path.")
        paths = list(_walk(source, (), outside.resolve() if outside else None, labels))
    except OSError as error:
        raise UserError(f"{source} cannot be read ({error.strerror}). Check the path.") from error
    return dict(sorted((_spelling(path.relative_to(source).as_posix()), path) for path in paths))


def _walk(
    folder: Path, above: tuple[Path, ...], outside: Path | None, labels: bool
) -> Iterator[Path]:
    """The files below a folder. No link is followed back to a folder `above` or its parent."""
    real = folder.resolve()
    if (above and real == outside) or any(each.is_relative_to(real) for each in above):
        return
    names = set(os.listdir(folder))
    output = any(marker <= names for marker in OUTPUT_MARKERS)
    if WORKSPACE_MARKER in names or (output and above):
        return
    for name in names - {"masks", "outlines"} if output and not labels else names:
        if LITTER.match(name):
            continue
        path = folder / name
        try:
            if path.is_dir():
                yield from _walk(path, (*above, real), outside, labels)
            elif _is_photo(path) or (labels and path.suffix.lower() in LABEL_SUFFIXES):
                yield path
        except OSError:
            yield path


def _is_photo(path: Path) -> bool:
    suffix = path.suffix.lower()
    if re.fullmatch(r"\.[a-z0-9_]*[a-z][a-z0-9_]*", suffix):
        return suffix in SUFFIXES or suffix in UNSUPPORTED
    return looks_like_a_photo(path) if path.is_file() else not path.exists()


def is_supported(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() not in UNSUPPORTED


def _spelling(name: str) -> str:
    """The name as storable text, with escapes for bytes that are not UTF-8."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
