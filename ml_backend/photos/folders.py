"""Find the photos in a folder, and the mask that belongs to each."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from label_config.shapes import Mask, Size, size_of
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.reading import read_mask

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".heic", ".heif", ".tif", ".tiff", ".webp", ".bmp", ".avif"}
)
LITTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
WORKSPACE_MARKER = "ledger.sqlite3"
OUTPUT_MARKERS = frozenset({"manifest.json", "predictions.json"})


def find_photos(source: Path, *, outside: Path | None = None) -> dict[str, Path]:
    """Photos by their path below `source`. Workspaces, exports and `outside` are passed over."""
    if source.is_file():
        return {_spelling(source.name): source}
    if not source.is_dir():
        raise UserError(f"There is no folder {source}. Check the path.")
    found = {}
    for parent, folders, files in os.walk(source):
        output = (
            "masks" in folders and not OUTPUT_MARKERS.isdisjoint(files) and source != Path(parent)
        )
        if (
            output
            or WORKSPACE_MARKER in files
            or (outside and Path(parent).resolve() == outside.resolve())
        ):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(LITTER)]
        for path in (Path(parent, name) for name in files if not name.startswith(LITTER)):
            if path.suffix.lower() in SUFFIXES:
                found[_spelling(path.relative_to(source).as_posix())] = path
    if not found:
        raise UserError(f"{source} holds no photos. Name a folder of JPEG, PNG or HEIC files.")
    return dict(sorted(found.items()))


def folded(name: str) -> str:
    """A name as the least discerning file system sees it."""
    return unicodedata.normalize("NFC", name).casefold()


def mask_names(names: Sequence[str]) -> dict[str, str]:
    """`a/1.jpg` has the mask `a/1.png`. Photos that would share a mask keep their suffix."""
    short = {name: str(PurePosixPath(name).with_suffix(".png")) for name in names}
    uses = Counter(folded(mask) for name in names for mask in {short[name], f"{name}.png"})
    return {
        name: mask if uses[folded(mask)] == 1 else f"{name}.png" for name, mask in short.items()
    }


def find_masks(names: Sequence[str], folder: Path) -> dict[str, Path]:
    """The mask file of each named photo that has one."""
    exact = find_photos(folder)
    loose = {folded(name): path for name, path in exact.items()}
    expected, found = mask_names(names), {}
    for name in names:
        for wanted in (f"{name}.png", expected[name]):
            if path := exact.get(wanted) or loose.get(folded(wanted)):
                found[name] = path
    if not found:
        example = f"{names[0]} needs {folder / expected[names[0]]}"
        raise UserError(f"No mask in {folder} matches a photo: {example}.")
    return found


def read_mask_for(path: Path, size: Size) -> Mask:
    mask = read_mask(path)
    if size_of(mask) != size:
        sizes = "{}x{} but its photo, upright, is {}x{}".format(*size_of(mask), *size)
        raise UnreadablePhoto(f"{path} is {sizes}. Save the mask at the photo's size.")
    return mask


def _spelling(name: str) -> str:
    """Bytes that are not UTF-8 cannot be stored as text, so they are written as escapes."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
