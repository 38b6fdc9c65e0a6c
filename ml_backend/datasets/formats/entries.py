"""What every reader gives."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from label_config.marks import Markup
from ml_backend.errors import UserError

MOST_BYTES = 2**30


@dataclass(frozen=True)
class Entry:
    photo: str
    """As the source writes it."""
    markup: Markup
    file: Path


@dataclass(frozen=True)
class Source:
    format: str
    entries: list[Entry]
    classes: Collection[str] = ()
    """Those that it declares, used or not."""
    lists_photos: bool = False
    """Whether it has an entry for each of its photos, marked or not."""


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is not a file of up to 1 GB. Split it, or remove it.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
