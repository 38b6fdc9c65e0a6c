"""Work beside the review, in time that nothing else wants: learn, and prepare for boxes."""

import shutil
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from ml_backend.errors import UnreadablePhoto, UserError
from round_manager.processes import exit_with_parent, free_memory_at_rest, give_way, in_background
from round_manager.rounds.window import AHEAD
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State

REFRESHED = 3
"""How many photos, after those that may be open, have their proposals kept fresh."""
SOON = 12
"""Among this many upcoming photos, the likeliest to be wrong get their embeddings first."""
Job = Callable[[], bool]
"""Does a little work, and returns whether there was any."""


def learner(workspace: Workspace) -> Job:
    from round_manager.rounds.learning import Learning  # Slow, so after the process gives way.

    learning, seen = Learning(workspace), [-1]

    def learn() -> bool:
        if (revision := workspace.ledger.revision()) == seen[0]:
            return False
        with workspace.locks.hold("learning"):
            steps = learning.turn()
            learning.refresh(workspace.ledger.perhaps_open(), REFRESHED)
        seen[0] = -1 if steps else revision
        return True

    return learn


def embedder(workspace: Workspace) -> Job:
    """Makes the box model's embedding for each upcoming photo, and drops those of closed ones."""
    from ml_backend.models import sam

    ledger, seen, queue = workspace.ledger, [0], list[str]()

    def score(photo: str) -> float:
        waiting = ledger.photo(photo) and ledger.history(photo).waiting
        return waiting.score if waiting else 1

    def embed() -> bool:
        if (revision := ledger.revision()) != seen[0]:
            for photo, state in ledger.changed_since(seen[0]).items():
                if state != State.OPEN:
                    (workspace.features(photo) / sam.EMBEDDING).unlink(missing_ok=True)
            upcoming, seen[0] = ledger.upcoming()[:AHEAD], revision
            wanted = sorted(upcoming[:SOON], key=score) + upcoming[SOON:]
            queue[:] = [p for p in wanted if not (workspace.features(p) / sam.EMBEDDING).exists()]
        if not queue or workspace.locks.is_held("proposing"):
            return False
        if row := ledger.photo(queue.pop(0)):
            with suppress(UnreadablePhoto):  # Its patient may be removed at any moment.
                sam.embedding(workspace.photo(row))
            if ledger.is_removed(row.id):
                shutil.rmtree(workspace.features(row.id), ignore_errors=True)
        return True

    return embed


def repeat(workspace: Workspace, make: Callable[[Workspace], Job], trouble: str) -> None:
    """Do a job for ever, except while a round is prepared. Each complaint is said once."""
    job, complain = cache(partial(make, workspace)), cache(partial(print, file=sys.stderr))
    while True:
        try:
            if workspace.locks.is_held("round") or not job()():
                time.sleep(0.5)
        except (UserError, OSError, sqlite3.OperationalError) as error:
            complain(f"{trouble}: {error}")
            time.sleep(30)


def main(workspace: Workspace) -> None:
    import_module("torch")  # Before two threads ask for it at once.
    if workspace.task.has_masks:
        in_background(partial(repeat, workspace, embedder, "Boxes will not work yet"))
    if workspace.ledger.settings().recipe.learns:
        repeat(workspace, learner, "The model cannot learn for now")
    threading.Event().wait()


if __name__ == "__main__":
    exit_with_parent()
    give_way(19)
    free_memory_at_rest()
    main(Workspace(Path(sys.argv[1])))
