"""Writes that either finish or leave nothing behind."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ml_backend.errors import UserError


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
    draft = Path(tempfile.mkdtemp(dir=path.parent, prefix=f".{path.name}-draft-"))
    try:
        yield draft
        if path.exists():
            path.rmdir()
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
