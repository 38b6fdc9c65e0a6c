"""What people decide about a photo besides its label: exclude it, reopen it, name its judge."""

from ml_backend.errors import UserError
from round_manager.workspace.history import History, State
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import Decision, Kind, LabelRow


def exclude(ledger: Ledger, photo: str, reason: str) -> None:
    ledger.add_decision(photo, Decision.EXCLUDE, reason=reason)


def include(ledger: Ledger, photo: str) -> bool:
    """Undo an exclusion, and nothing else. Returns whether there was one."""
    with ledger.transaction():
        if excluded := ledger.history(photo).state == State.EXCLUDED:
            ledger.add_decision(photo, Decision.INCLUDE)
    return excluded


def reopen(ledger: Ledger, photo: str) -> None:
    """Undo any exclusion and every accept, and show the label that was last judged again."""
    with ledger.transaction():
        excluded = include(ledger, photo)
        history = ledger.history(photo)
        # Whoever undoes an exclusion does not mean to bring back a label that was discarded.
        undone = [look for look in history.counted if look.accepted or not excluded]
        if undone or (history.offer and not history.waiting):
            model = history.offer.model if history.offer else None
            ledger.add_proposal(photo, Kind.REOPENED, _last_judged(history), model=model)
        elif not excluded:
            raise UserError("That photo is already waiting for review.")


def name_judge(ledger: Ledger, reviewer: str) -> int:
    """Give the last word on every disputed photo to one reviewer. Returns how many there are."""
    with ledger.transaction():
        disputed = [ledger.history(photo) for photo in ledger.photos_in(State.DISPUTED)]
        for each in disputed:
            if not each.waiting or each.waiting.judge != reviewer:
                ledger.add_proposal(each.photo.id, Kind.SETTLE, each.splits[-1], judge=reviewer)
    return len(disputed)


def _last_judged(history: History) -> LabelRow | None:
    """The finished label or, failing that, the last that was accepted or discarded."""
    labels = (look.verdict.label for look in reversed(history.valid))
    return history.finish.label if history.finish else next(filter(None, labels), None)
