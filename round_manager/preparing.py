"""Prepare photos for boxing, likely failures first, with processor time that nothing else wants."""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from ml_backend.errors import UnreadablePhoto, UserError
from round_manager.children import exit_with_parent, give_way
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.records import Kind

MOST_PREPARED = 200
"""An embedding takes 4 MB, so only the photos likeliest to be boxed have one."""


def likely_failures(histories: list[History]) -> list[History]:
    waiting = [(each.waiting, each) for each in histories if each.waiting]
    waiting.sort(
        key=lambda pair: (0, pair[0].id) if pair[0].kind == Kind.BOX else (1, pair[0].score)
    )
    return [history for _, history in waiting[:MOST_PREPARED]]


def prepare_forever(workspace: Workspace) -> None:
    from ml_backend.models import sam

    while True:
        histories = list(workspace.ledger.histories().values())
        for history in histories:
            if history.state != State.OPEN:
                (workspace.features(history.photo.id) / sam.EMBEDDING).unlink(missing_ok=True)
        lacking = [
            history.photo
            for history in likely_failures(histories)
            if not (workspace.features(history.photo.id) / sam.EMBEDDING).exists()
        ]
        if lacking and not workspace.is_locked("round") and not workspace.is_locked("proposing"):
            with suppress(UnreadablePhoto):  # Its patient may be removed at any moment.
                sam.prepare(workspace.photo(lacking[0]))
            if workspace.ledger.is_removed(lacking[0].id):
                shutil.rmtree(workspace.features(lacking[0].id), ignore_errors=True)
        else:
            time.sleep(3)


if __name__ == "__main__":
    exit_with_parent()
    give_way(19)
    try:
        prepare_forever(Workspace(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(f"Boxes will not work yet: {error}")
