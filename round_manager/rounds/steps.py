"""A round, step by step. The ledger changes in one transaction, so a killed round is rerun."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ml_backend.errors import UserError
from ml_backend.progress import Say, Track
from round_manager.jobs.activity import running_round
from round_manager.rounds.candidates import Pick
from round_manager.rounds.planner import POLICIES, Policy, plan, retraining_pays
from round_manager.rounds.retrain import fingerprint, retrain
from round_manager.sheets.study import Description
from round_manager.workspace.decisions import exclude
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.intake import Intake, add_photos
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.photo_files import DAMAGED
from round_manager.workspace.records import Method, RoundRow, now
from round_manager.workspace.removal import is_tainted


class Screen(Protocol):
    """Where reviewers see proposals."""

    def sync(self) -> None:
        """Copy verdicts into the ledger, then show whatever the ledger says is waiting."""


def next_round(
    workspace: Workspace,
    screen: Screen,
    track: Track,
    say: Say,
    base: str | None = None,
    policy: Policy | None = None,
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
        _open(workspace, screen, opening, new_base, track, policy)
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
        _open(workspace, screen, opening, ledger.settings().base, track, None)
    return opening


def admit(
    workspace: Workspace,
    photos: Mapping[str, Path],
    track: Track,
    warn: Say,
    policy: Policy | None = None,
    told: Description | None = None,
) -> Iterator[Intake]:
    """Add photos to the open round in growing batches, so that review can begin at once."""
    names, size = list(photos), 8
    while names or workspace.ledger.due(workspace.ledger.current_round().number, most=1):
        batch, names = names[:size], names[size:]
        intake = add_photos(workspace, {name: photos[name] for name in batch}, track, warn, told)
        fill_round(workspace, track, policy, size)
        yield intake
        size = min(size * 3, 500)


def fill_round(
    workspace: Workspace, track: Track, policy: Policy | None = None, most: int | None = None
) -> None:
    """Propose for the open photos that the open round does not have yet."""
    ledger = workspace.ledger
    if not ledger.due(ledger.current_round().number, most=1):
        return  # Without waiting for whoever is adding photos.
    with workspace.locks.hold("proposing"):
        now_open, policy = ledger.current_round(), policy or POLICIES[ledger.settings().recipe]
        if due := list(map(ledger.history, ledger.due(now_open.number, most))):
            _store(ledger, now_open, plan(workspace, now_open.model, due, False, track, policy))


def _require_progress(histories: Sequence[History], closing: RoundRow, base: str) -> None:
    judged = any(k.verdict.round == closing.number for each in histories for k in each.valid)
    if not judged and closing.trained_on in ("", fingerprint(histories, base)):
        raise UserError(
            f"Nothing has been accepted or discarded in round {closing.number}. Review some "
            "photos first: accept the good proposals, and mend or discard the wrong ones."
        )


def _open(
    workspace: Workspace,
    screen: Screen,
    opening: RoundRow,
    base: str,
    track: Track,
    policy: Policy | None,
) -> None:
    """Propose for the photos that are left, then switch to the new round and show it."""
    ledger, policy = workspace.ledger, policy or POLICIES[workspace.ledger.settings().recipe]
    screen.sync()
    histories = ledger.histories()
    due = [each for each in histories if each.is_due(opening.number)]
    box_all = not retraining_pays(histories, opening.number - 1, policy)
    picks = plan(workspace, opening.model, due, box_all, track, policy)
    screen.sync()  # Verdicts that were given meanwhile belong to the round that closes.
    with workspace.locks.hold("sync"), ledger.transaction():  # No sync sees two rounds.
        ledger.change_settings(base=base)
        ledger.add_round(opening)
        _store(ledger, opening, picks)
    fill_round(workspace, track, policy)
    screen.sync()


def _store(ledger: Ledger, row: RoundRow, picks: Sequence[Pick]) -> None:
    """Propose the picks that no verdict or newer round has overtaken while they were made."""
    with ledger.transaction():
        due = set(ledger.due(row.number)) if ledger.current_round() == row else set()
        for each in (each for each in picks if each.photo in due):
            if each.kind is None:
                exclude(ledger, each.photo, DAMAGED)
                continue
            made = Method.AS_PROPOSED, None, row.model
            label = ledger.add_label(each.photo, each.label.encode(), *made) if each.label else None
            ledger.add_proposal(each.photo, each.kind, label, score=each.score, model=row.model)
