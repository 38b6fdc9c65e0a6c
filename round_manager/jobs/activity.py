"""Share a running round's progress with other processes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ml_backend.files import write_atomically
from ml_backend.progress import Track
from round_manager.workspace.folder import Workspace

FILE = "activity.txt"


@contextmanager
def running_round(workspace: Workspace, track: Track) -> Iterator[Track]:
    """Hold the one round lock, and give a `track` that `status` can follow."""
    path = workspace.root / FILE

    def shared[Item](items: Sequence[Item], step: str, /) -> Iterator[Item]:
        written = 0.0
        for done, item in enumerate(track(items, step)):
            if time.monotonic() - written > 1:
                write_atomically(path, f"{step} {done} of {len(items)}".encode(), durable=False)
                written = time.monotonic()
            yield item

    busy = "A round is already being prepared. Follow it with 'round-manager status'."
    with workspace.locks.hold("round", busy):
        write_atomically(path, b"Collecting verdicts", durable=False)
        yield shared


def current_activity(workspace: Workspace) -> str | None:
    if not workspace.locks.is_held("round"):
        return None
    return path.read_text("utf-8") if (path := workspace.root / FILE).exists() else "Starting"
