"""Make the box model's embeddings, likely failures first, with time that nothing else wants."""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from ml_backend.errors import UnreadablePhoto, UserError
from round_manager.processes import exit_with_parent, give_way
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State

MOST_EMBEDDED = 200
"""An embedding takes 4 MB, so only the photos likeliest to be boxed have one."""


def embed_forever(workspace: Workspace) -> None:
    from ml_backend.models import sam  # After the process has given way, since it takes seconds.

    ledger, revision, queue = workspace.ledger, 0, list[str]()
    while True:
        if (latest := ledger.revision()) != revision:
            for photo, state in ledger.changed_since(revision).items():
                if state != State.OPEN:
                    (workspace.features(photo) / sam.EMBEDDING).unlink(missing_ok=True)
            revision, queue = latest, ledger.likely_failures(MOST_EMBEDDED)
            queue = [p for p in queue if not (workspace.features(p) / sam.EMBEDDING).exists()]
        if queue and not any(map(workspace.locks.is_held, ("round", "proposing"))):
            _embed(workspace, queue.pop(0))
        else:
            time.sleep(3)


def _embed(workspace: Workspace, photo: str) -> None:
    from ml_backend.models import sam

    if row := workspace.ledger.photo(photo):
        with suppress(UnreadablePhoto):  # Its patient may be removed at any moment.
            sam.embedding(workspace.photo(row))
        if workspace.ledger.is_removed(photo):
            shutil.rmtree(workspace.features(photo), ignore_errors=True)


if __name__ == "__main__":
    exit_with_parent()
    give_way(19)
    try:
        embed_forever(Workspace(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(f"Boxes will not work yet: {error}")
