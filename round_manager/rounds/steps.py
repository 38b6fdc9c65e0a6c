"""A round, step by step. The ledger changes in one transaction, so a killed round is rerun."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ml_backend.errors import UserError
from ml_backend.progress import Say, Track
from round_manager.jobs.activity import running_round
from round_manager.rounds.retrain import fingerprint, retrain
from round_manager.rounds.sharing import picks_for
from round_manager.rounds.window import BATCH, fill_round, store
from round_manager.sheets.study import Description
from round_manager.workspace.cache import trim_cache
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.intake import Intake, add_photos
from round_manager.workspace.records import RoundRow, now
from round_manager.workspace.removal import is_tainted


class Screen(Protocol):
    """Where reviewers see proposals."""

    def sync(self) -> None:
        """Copy verdicts into the ledger, then show whatever the ledger says is waiting."""


def next_round(
    workspace: Workspace, screen: Screen, track: Track, say: Say, base: str | None = None
) -> RoundRow:
    """Collect the verdicts, retrain, and open a round on the photos that are left."""
    ledger = workspace.ledger
    with running_round(workspace, track) as track:
        screen.sync()
        closing, histories = ledger.current_round(), ledger.histories()
        old_base = ledger.settings().base
        new_base = workspace.models.add(workspace.models.find(base)) if base else old_base
        if is_tainted(workspace, new_base):
            fix = "Start from another, such as with 'next --base starter'."
            raise UserError(f"The base {new_base} has learnt from a patient who was removed. {fix}")
        if new_base == old_base and not is_tainted(workspace, closing.model):
            _require_progress(histories, closing, old_base)
        opening = retrain(workspace, histories, closing, new_base, track, say)
        _open(workspace, screen, opening, new_base, track)
        for checkpoint in workspace.root.glob("*.checkpoint"):
            checkpoint.unlink()
    return opening


def roll_back(workspace: Workspace, screen: Screen, track: Track) -> RoundRow:
    """Open a round with the model that the current one replaced."""
    ledger = workspace.ledger
    with running_round(workspace, track) as track:
        *_, closing = rounds = ledger.rounds()
        if closing.fallback is None:
            raise UserError("The first model is the current one, so there is none to return to.")
        earlier, note = rounds[closing.fallback], f"Rolled back from {closing.model}."
        while is_tainted(workspace, earlier.model):
            if earlier.fallback is None:
                raise UserError("Every earlier model has learnt from a patient who was removed.")
            note += f" {earlier.model} is passed over: it has learnt from a removed patient."
            earlier = rounds[earlier.fallback]
        opening = RoundRow(
            closing.number + 1,
            earlier.model,
            now(),
            earlier.fallback,
            closing.trained_on,
            note=note,
        )
        _open(workspace, screen, opening, ledger.settings().base, track)
    return opening


def admit(
    workspace: Workspace,
    photos: Mapping[str, Path],
    track: Track,
    warn: Say,
    told: Description | None = None,
) -> Iterator[Intake]:
    """Add photos to the open round in growing batches, so that review can begin at once."""
    names, size = list(photos), BATCH
    while names:
        batch, names = names[:size], names[size:]
        intake = add_photos(workspace, {name: photos[name] for name in batch}, track, warn, told)
        fill_round(workspace, track, size)
        yield intake
        size = min(size * 3, 500)


def _require_progress(histories: Sequence[History], closing: RoundRow, base: str) -> None:
    judged = any(k.verdict.round == closing.number for each in histories for k in each.valid)
    if not judged and closing.trained_on in ("", fingerprint(histories, base)):
        raise UserError(
            f"Nothing has been accepted or discarded in round {closing.number}. Review some "
            "photos first: accept the good proposals, and mend or discard the wrong ones."
        )


def _open(workspace: Workspace, screen: Screen, opening: RoundRow, base: str, track: Track) -> None:
    """Switch to the new round with its first few proposals, show those, then make more."""
    ledger = workspace.ledger
    screen.sync()
    picks = picks_for(workspace, opening.model, ledger.due(opening.number, BATCH), track)
    screen.sync()  # Verdicts that were given meanwhile belong to the round that closes.
    with workspace.locks.hold("sync"), ledger.transaction():  # No sync sees two rounds.
        ledger.change_settings(base=base)
        ledger.add_round(opening)
        store(ledger, opening, picks)
    screen.sync()
    if fill_round(workspace, track):
        screen.sync()
    else:  # Filling trims the cache, to which training has added.
        trim_cache(workspace, set(ledger.upcoming()))
