"""Writes that either finish or leave nothing behind."""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import platformdirs
from filelock import FileLock
from pydantic import BaseModel

from ml_backend.errors import UserError

IN_USE = "in-use.lock"
CACHE_VARIABLE = "WOUND_ROUNDS_CACHE"


class Cache(Protocol):
    """Named files that can be made again."""

    def read(self, name: str) -> bytes:
        """Empty if there is no such file."""

    def write(self, name: str, content: bytes) -> None: ...


@dataclass(frozen=True)
class FolderCache:
    folder: Path

    def read(self, name: str) -> bytes:
        with suppress(FileNotFoundError):
            return (self.folder / name).read_bytes()
        return b""

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self.folder / name, content, durable=False)


def cache_folder() -> Path:
    """For what all of a user's workspaces share, and can be made or fetched again."""
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("wound-rounds")


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write a file that only its owner can read. A cache needs no `durable` flush to disk."""
    handle, draft = tempfile.mkstemp(dir=make_parent(path).parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(handle)
        move_into_place(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either open, so try for two seconds."""
    for _ in range(40):
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.05)
    return os.replace(draft, path)


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already holds files. Name a new or empty folder.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A draft folder that becomes `path` when the block ends without an error."""
    require_unused(path)
    path = make_parent(path.resolve())
    with scratch_folder(path.parent, path.name) as scratch:
        (draft := scratch / "new").mkdir(0o700)
        yield draft
        if path.exists():
            path.rmdir()
        move_into_place(draft, path)


@contextmanager
def scratch_folder(parent: Path, name: str) -> Iterator[Path]:
    """A hidden folder that goes when the block ends or, after a kill, at the next use of `name`."""
    clear_scratch(parent, name)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=f".{name}-draft-"))
    try:
        with FileLock(folder / IN_USE):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_scratch(parent: Path, name: str | None = None) -> bool:
    """Delete the scratch folders of killed commands. Returns whether none is left."""
    pattern = f".{glob.escape(name) if name else '*'}-draft-*"
    for folder in parent.glob(pattern):
        with suppress(OSError):  # Its owner lives, so the lock cannot be had.
            unused = set(os.listdir(folder)) <= {IN_USE}
            if not unused or time.time() - folder.stat().st_mtime > 1:  # It may be about to lock.
                FileLock(folder / IN_USE, timeout=0).acquire().lock.release()
                shutil.rmtree(folder)
    return not any(parent.glob(pattern))


def read_record[Record: BaseModel](path: Path, kind: type[Record], fix: str) -> Record | None:
    """A JSON file of ours, if it is there. `fix` says what to do if it is damaged."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise UserError(f"{path} is damaged. {fix}") from error


def make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
