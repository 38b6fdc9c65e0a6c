"""Find the photos in a folder, and the mask that belongs to each."""

import os
import unicodedata
from collections import Counter, defaultdict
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
OUTPUT_MARKERS = ({"manifest.json", "DATA_CARD.md"}, {"predictions.json", "masks"})


def find_photos(source: Path, *, outside: Path | None = None) -> dict[str, Path]:
    """Photos by their path below `source`. Workspaces, exports and `outside` are passed over."""
    if source.is_file():
        return {_spelling(source.name): source}
    if not source.is_dir():
        raise UserError(f"There is no folder {source}. Check the path.")
    found = {}
    for parent, folders, files in os.walk(source):
        output = any(marker <= {*folders, *files} for marker in OUTPUT_MARKERS)
        if (
            (output and source != Path(parent))
            or WORKSPACE_MARKER in files
            or (outside and Path(parent).resolve() == outside.resolve())
        ):
            folders.clear()
            continue
        passed_over = {"masks"} if output else set()
        folders[:] = [n for n in folders if not n.startswith(LITTER) and n not in passed_over]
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


def match_names(written: Sequence[str], names: Sequence[str]) -> dict[int, str]:
    """The photo that each entry of a file means, by index, where it can mean only one.

    An entry may have more folders than the photo's name or fewer, and either kind of slash.
    """
    exact, endings = {folded(name): name for name in names}, defaultdict(list)
    for name in names:
        for ending in _endings(name):
            endings[ending].append(name)
    best: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, entry in enumerate(written):
        tails = _endings(entry.strip().replace("\\", "/")) or [""]
        meant = [exact[tail] for tail in tails if tail in exact][:1]
        if tails[0] not in exact:
            meant = endings.get(tails[0]) or meant
        if len(meant) == 1:
            best[meant[0]].append((abs(len(tails) - len(_endings(meant[0]))), index))
    closest = {
        name: [i for gap, i in found if gap == min(found)[0]] for name, found in best.items()
    }
    return {
        index: name
        for name, indices in closest.items()
        for index in indices
        if len({folded(written[other].strip()) for other in indices}) == 1
    }


def read_mask_for(path: Path, size: Size) -> Mask:
    mask = read_mask(path)
    if size_of(mask) != size:
        sizes = "{}x{} but its photo, upright, is {}x{}".format(*size_of(mask), *size)
        raise UnreadablePhoto(f"{path} is {sizes}. Save the mask at the photo's size.")
    return mask


def _endings(name: str) -> list[str]:
    parts = PurePosixPath(folded(name)).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _spelling(name: str) -> str:
    """Bytes that are not UTF-8 cannot be stored as text, so they are written as escapes."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
