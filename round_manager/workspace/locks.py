"""Named locks that the processes of one workspace share. A killed holder's lock falls free."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ml_backend.errors import UserError


@dataclass(frozen=True)
class Locks:
    folder: Path

    @contextmanager
    def hold(self, name: str, busy: str | None = None) -> Iterator[None]:
        """Wait for a lock or, given the message `busy`, refuse with it."""
        try:
            held = FileLock(self.folder / f"{name}.lock").acquire(timeout=1 if busy else -1)
        except Timeout as error:
            raise UserError(busy) from error
        with held:
            yield

    def is_held(self, name: str) -> bool:
        try:
            with FileLock(self.folder / f"{name}.lock", timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True
