"""Prepare photos for boxing, likely failures first, with processor time that nothing else wants."""

import os
import sys
import time
from pathlib import Path

from ml_backend.errors import UserError
from round_manager.children import exit_with_parent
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
        if lacking and not workspace.is_locked("round"):
            sam.prepare(workspace.photo(lacking[0]))
        else:
            time.sleep(3)


if __name__ == "__main__":
    exit_with_parent()
    if sys.platform != "win32":
        os.nice(19)
    try:
        prepare_forever(Workspace(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(f"Boxes will not work yet: {error}")
