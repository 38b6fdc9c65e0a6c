"""A round, step by step. The ledger changes in one transaction, so a killed round is rerun."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ml_backend.errors import UserError
from ml_backend.progress import Track
from round_manager.rounds.activity import running_round
from round_manager.rounds.planning import POLICIES, Policy, plan, retraining_pays
from round_manager.rounds.retraining import fingerprint, retrain
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.intake import Intake, add_photos
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import ProposalRow, RoundRow, now


class Screen(Protocol):
    """Where reviewers see proposals."""

    def sync(self) -> None:
        """Copy verdicts into the ledger, then show whatever the ledger says is waiting."""


def next_round(
    workspace: Workspace,
    screen: Screen,
    track: Track,
    say: Callable[[str], None],
    base: str | None = None,
    policy: Policy | None = None,
) -> RoundRow:
    """Collect the verdicts, retrain, and open a round on the photos that are left."""
    ledger = workspace.ledger
    with running_round(workspace, track) as track:
        screen.sync()
        closing, histories = ledger.current_round(), list(ledger.histories().values())
        old_base = ledger.settings().base
        new_base = workspace.adopt_base(base) if base else old_base
        if new_base == old_base:
            _require_progress(histories, closing, old_base)
        opening = retrain(workspace, histories, closing, new_base, track, say)
        screen.sync()
        proposals = _propose(workspace, opening, track, policy)
        with ledger.transaction():
            ledger.change_settings(base=new_base)
            _open(ledger, opening, proposals)
        for checkpoint in workspace.root.glob("*.checkpoint"):
            checkpoint.unlink()
        if _lacking(ledger, opening.number):  # An accept was undone in the meantime.
            fill_round(workspace, track, policy)
        screen.sync()
    return opening


def roll_back(workspace: Workspace, screen: Screen, track: Track) -> RoundRow:
    """Open a round with the model that came before the current one."""
    ledger = workspace.ledger
    with running_round(workspace, track) as track:
        screen.sync()
        closing = ledger.current_round()
        models = list(dict.fromkeys(row.model for row in ledger.rounds()))
        if closing.model == models[0]:
            raise UserError("The first model is the current one, so there is none to return to.")
        previous = models[models.index(closing.model) - 1]
        note = f"Rolled back from {closing.model}."
        opening = RoundRow(closing.number + 1, previous, now(), closing.trained_on, note=note)
        _open(ledger, opening, _propose(workspace, opening, track, None))
        screen.sync()
    return opening


def admit(
    workspace: Workspace,
    photos: Mapping[str, Path],
    track: Track,
    warn: Callable[[str], None],
    policy: Policy | None = None,
) -> Iterator[Intake]:
    """Add photos to the open round in growing batches, so that review can begin at once."""
    names, size = list(photos), 8
    while names or _lacking(workspace.ledger, workspace.ledger.current_round().number):
        batch, names = names[:size], names[size:]
        intake = add_photos(workspace, {name: photos[name] for name in batch}, {}, track, warn)
        fill_round(workspace, track, policy, size)
        yield intake
        size = min(size * 3, 500)


def fill_round(
    workspace: Workspace, track: Track, policy: Policy | None = None, most: int | None = None
) -> None:
    """Propose for the open photos that the open round does not have yet."""
    with workspace.lock("proposing"):
        ledger, now_open = workspace.ledger, workspace.ledger.current_round()
        policy = policy or POLICIES[ledger.settings().recipe]
        if lacking := _lacking(ledger, now_open.number)[:most]:
            planned = plan(
                workspace, now_open.model, lacking, now_open.number, False, track, policy
            )
            _store(ledger, planned)


def _require_progress(histories: Sequence[History], closing: RoundRow, base: str) -> None:
    judged = any(
        look.proposal.round == closing.number or look.verdict.at > closing.opened_at
        for history in histories
        for look in history.counted
    )
    if not judged and closing.trained_on in ("", fingerprint(histories, base)):
        raise UserError(
            f"Nothing has been accepted or discarded in round {closing.number}. Open the review "
            "link and accept the good proposals or drag a box on wrong ones, then run this again."
        )


def _propose(
    workspace: Workspace, opening: RoundRow, track: Track, policy: Policy | None
) -> list[ProposalRow]:
    histories = list(workspace.ledger.histories().values())
    policy = policy or POLICIES[workspace.ledger.settings().recipe]
    box_all = not retraining_pays(histories, opening.number - 1, policy)
    lacking = _lacking(workspace.ledger, opening.number)
    return plan(workspace, opening.model, lacking, opening.number, box_all, track, policy)


def _lacking(ledger: Ledger, round_number: int) -> list[History]:
    return [
        history
        for history in ledger.histories().values()
        if history.in_review
        and not history.awaiting
        and not (history.proposals and history.proposals[-1].round >= round_number)
    ]


def _open(ledger: Ledger, opening: RoundRow, proposals: Sequence[ProposalRow]) -> None:
    """Adding the round's row is the one switch that makes its model current."""
    with ledger.transaction():
        ledger.add_round(opening)
        _store(ledger, proposals)


def _store(ledger: Ledger, proposals: Sequence[ProposalRow]) -> None:
    """Keep the proposals that no verdict or newer round has overtaken while they were made."""
    with ledger.transaction():
        number = ledger.current_round().number
        wanted = {history.photo.id for history in _lacking(ledger, number)}
        for proposal in proposals:
            if proposal.round == number and proposal.photo in wanted:
                ledger.add_proposal(proposal)
