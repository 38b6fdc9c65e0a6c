"""Keep track of drafts outside the workspace, so that one left by a kill can be erased."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ml_backend.files import clear_scratch, write_atomically
from round_manager.workspace.folder import Workspace

NOTES = "drafts"


@contextmanager
def drafting(workspace: Workspace, target: Path) -> Iterator[None]:
    """Note, for the length of the block, that scratch folders for `target` may lie beside it."""
    note = workspace.root / NOTES / secrets.token_hex(8)
    write_atomically(note, os.fsencode(target.resolve()))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def clear_drafts(workspace: Workspace) -> list[Path]:
    """Delete what killed commands were writing. Returns the targets of drafts that are left."""
    clear_scratch(workspace.root)
    left = []
    for note in workspace.root.glob(f"{NOTES}/[!.]*"):
        target = Path(os.fsdecode(note.read_bytes()))
        if clear_scratch(target.parent, target.name):
            note.unlink(missing_ok=True)
        else:
            left.append(target)
    return left
