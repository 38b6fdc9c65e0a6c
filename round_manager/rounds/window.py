"""Keep proposals ready for the photos that come next, and refresh them before their turn."""

from collections.abc import Sequence
from typing import Any

from label_config.labels import decode_label
from label_config.results import write_label
from ml_backend.models.interface import Model
from ml_backend.progress import Track
from round_manager.jobs.orders import Pick
from round_manager.rounds.candidates import pick
from round_manager.rounds.sharing import picks_for
from round_manager.workspace.cache import trim_cache
from round_manager.workspace.decisions import exclude
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.photo_files import DAMAGED
from round_manager.workspace.records import Kind, Method, RoundRow

AHEAD = 50
"""The most photos that have a proposal which nobody has answered."""
BATCH = 8
"""Proposals are made and shown this many at a time."""
UNCHANGED = 0.98
"""A proposal is not refreshed with one that has this Dice against it."""


def fill_round(workspace: Workspace, track: Track, most: int = AHEAD) -> bool:
    """Propose for up to `most` photos, if the window has room. Returns whether it had."""
    ledger = workspace.ledger
    if not _wanted(ledger, most):
        return False  # Without waiting for whoever is proposing.
    with workspace.locks.hold("proposing"):
        now_open = ledger.current_round()
        if photos := _wanted(ledger, most):
            store(ledger, now_open, picks_for(workspace, now_open.model, photos, track))
            trim_cache(workspace, set(ledger.upcoming()))
    return True


def store(ledger: Ledger, row: RoundRow, picks: Sequence[Pick]) -> None:
    """Propose the picks that no verdict or newer round has overtaken while they were made."""
    with ledger.transaction():
        due = set(ledger.due(row.number)) if ledger.current_round() == row else set()
        for each in (each for each in picks if each.photo in due):
            if each.damaged:
                exclude(ledger, each.photo, DAMAGED)
            else:
                _add(ledger, each, Kind.REVIEW, row.model)


def refresh(workspace: Workspace, photo: str, model: Model[Any], name: str) -> None:
    """Replace an upcoming photo's proposal with this model's, if that is another."""
    ledger = workspace.ledger
    old = ledger.history(photo).waiting
    if not old or old.kind not in (Kind.REVIEW, Kind.REFRESHED) or old.model == name:
        return
    if not (new := pick(workspace, model, photo)).label:
        return
    label = decode_label(new.label)
    if not write_label(label):
        return  # With no region to stamp, an answer to it could not be told from one to the old.
    if old.label and workspace.task.dice(label, ledger.label(old.label)) >= UNCHANGED:
        return
    with ledger.transaction():
        unopened = photo in ledger.upcoming()[ledger.perhaps_open() :]
        if unopened and ledger.history(photo).waiting == old:
            _add(ledger, new, Kind.REFRESHED, name)


def _wanted(ledger: Ledger, most: int) -> list[str]:
    """The photos to propose for now. There are none until a batch fits, or all that are due."""
    due = ledger.due(ledger.current_round().number, AHEAD)
    room = AHEAD - len(ledger.upcoming()) if due else 0
    return due[: min(room, most)] if room >= min(len(due), BATCH) else []


def _add(ledger: Ledger, new: Pick, kind: Kind, model: str) -> None:
    made = Method.AS_PROPOSED, None, model
    label = ledger.add_label(new.photo, new.label, *made) if new.label else None
    ledger.add_proposal(new.photo, kind, label, score=new.score, model=model)
