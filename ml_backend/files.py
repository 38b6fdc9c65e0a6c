"""Writes that either finish or leave nothing behind."""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ml_backend.errors import UserError

IN_USE = "in-use.lock"


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write a file that only its owner can read. A cache needs no `durable` flush to disk."""
    handle, draft = tempfile.mkstemp(dir=make_parent(path).parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(handle)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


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
        draft.rename(path)


@contextmanager
def scratch_folder(parent: Path, name: str) -> Iterator[Path]:
    """A hidden folder that goes when the block ends or, after a kill, at the next use of `name`."""
    for lock in parent.glob(f".{glob.escape(name)}-draft-*/{IN_USE}"):
        with suppress(OSError):  # Its owner lives, so the lock cannot be had.
            if time.time() - lock.stat().st_mtime > 1:  # A newer one may be about to be taken.
                FileLock(lock, timeout=0).acquire().lock.release()
                shutil.rmtree(lock.parent)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=f".{name}-draft-"))
    try:
        with FileLock(folder / IN_USE):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
