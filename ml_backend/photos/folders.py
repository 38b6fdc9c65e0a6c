"""Find the photos in a folder, and the mask that belongs to each."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from label_config.shapes import Mask, Size, size_of
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.pictures import UNSUPPORTED, looks_like_a_photo, read_mask

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
HEIF_SUFFIXES = {".heic", ".heif", ".hif", ".avif"}
SUFFIXES = frozenset({*JPEG_SUFFIXES, *HEIF_SUFFIXES, ".png", ".tif", ".tiff", ".webp", ".bmp"})
LITTER = re.compile(
    r"\.|(__macosx|@eadir|@__thumb|[$#@]recycle(\.bin)?|lost\+found|system volume information)$",
    re.IGNORECASE,
)
WORKSPACE_MARKER = "ledger.sqlite3"
OUTPUT_MARKERS = ({"manifest.json", "DATA_CARD.md"}, {"predictions.json", "masks"})


def find_photos(source: Path, *, outside: Path | None = None) -> dict[str, Path]:
    """Photos by their path below `source`. Workspaces, exports and `outside` are passed over.

    Files of unsupported kinds and folders that cannot be listed are among them, so that reading
    them names the cause.
    """
    try:
        if source.is_file():
            return {_spelling(source.name): source}
        if not source.is_dir():
            raise UserError(f"There is no folder {source}. Check the path.")
        paths = list(_walk(source, (), outside.resolve() if outside else None))
    except OSError as error:
        raise UserError(f"{source} cannot be read ({error.strerror}). Check the path.") from error
    if not paths:
        raise UserError(f"{source} holds no photos. Name a folder of JPEG, PNG or HEIC files.")
    return dict(sorted((_spelling(path.relative_to(source).as_posix()), path) for path in paths))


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
        folded(mask) for name in filter(_supported, names) for mask in {short[name], f"{name}.png"}
    )
    return {
        name: mask if uses[folded(mask)] <= 1 else f"{name}.png" for name, mask in short.items()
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

    An entry may have more folders than the photo's name or fewer, either kind of slash, another
    letter case and no suffix. A photo goes to the entries whose folders are nearest to its own.
    """
    whole, ending = defaultdict(list), defaultdict(list)
    for name in names:
        parts = _parts(name)
        bare = [(*parts[:-1], PurePosixPath(parts[-1]).stem)] if _supported(name) else []
        for spelling in {parts, *bare}:
            whole[spelling].append(name)
            for start in range(1, len(spelling)):
                ending[spelling[start:]].append(name)
    claims: dict[str, list[tuple[int, tuple[str, ...], int]]] = defaultdict(list)
    for index, entry in enumerate(written):
        parts = _parts(entry)
        tails = (whole.get(parts[start:]) for start in range(1, len(parts)))
        meant = whole.get(parts) or ending.get(parts) or next(filter(None, tails), [])
        if len(meant) > 1:  # Letter case may tell them apart.
            meant = [n for n in meant if f"/{entry}".replace("\\", "/").endswith(f"/{n}")]
        if len(meant) == 1:
            claims[meant[0]].append((abs(len(parts) - len(_parts(meant[0]))), parts[:-1], index))
    matched: dict[int, str] = {}
    for name, rivals in claims.items():
        least = min(rivals)[0]
        nearest = {index: folders for gap, folders, index in rivals if gap == least}
        if len(set(nearest.values())) == 1:
            matched |= dict.fromkeys(nearest, name)
    return dict(sorted(matched.items()))


def read_mask_for(path: Path, size: Size) -> Mask:
    mask = read_mask(path)
    if size_of(mask) != size:
        sizes = "{}x{} but its photo, upright, is {}x{}".format(*size_of(mask), *size)
        raise UnreadablePhoto(f"{path} is {sizes}. Save the mask at the photo's size.")
    return mask


def _walk(folder: Path, above: tuple[Path, ...], outside: Path | None) -> Iterator[Path]:
    """The photos below a folder. No link is followed back to a folder `above` or its parent."""
    real = folder.resolve()
    if real == outside or any(each.is_relative_to(real) for each in above):
        return
    names = set(os.listdir(folder))
    output = any(marker <= names for marker in OUTPUT_MARKERS)
    if WORKSPACE_MARKER in names or (output and above):
        return
    for name in names - {"masks"} if output else names:
        if LITTER.match(name):
            continue
        path = folder / name
        try:
            if path.is_dir():
                yield from _walk(path, (*above, real), outside)
            elif _is_photo(path):
                yield path
        except OSError:
            yield path


def _is_photo(path: Path) -> bool:
    suffix = path.suffix.lower()
    if re.fullmatch(r"\.[a-z0-9_]*[a-z][a-z0-9_]*", suffix):
        return suffix in SUFFIXES or suffix in UNSUPPORTED
    return looks_like_a_photo(path) if path.is_file() else not path.exists()


def _supported(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() not in UNSUPPORTED


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", folded(name))
    return tuple(part.strip() for part in parts if part.strip() not in ("", ".")) or ("/",)


def _spelling(name: str) -> str:
    """The name as storable text, with escapes for bytes that are not UTF-8."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
