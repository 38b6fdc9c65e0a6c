"""The figures of a workspace and of each of its rounds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from round_manager.jobs.activity import current_activity
from round_manager.jobs.detached import failure
from round_manager.rounds.retrain import fingerprint
from round_manager.status.advice import advise
from round_manager.status.agreement import Agreement, agreement
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.records import RoundRow


@dataclass(frozen=True)
class RoundSummary:
    round: int
    model: str
    training: int
    validation: int
    finished: int
    """By the end of this round, or so far."""
    scored: int
    """The held-out photos that the figures are of."""
    f1: float | None
    iou: float | None
    figures: dict[str, Any]
    note: str


@dataclass(frozen=True)
class Status:
    round: int
    model: str
    photos: int
    finished: int
    share_finished: float
    """Of the photos that are not excluded."""
    waiting: int
    queued: int
    """Photos that get their proposal as their turn comes near. They are not among `waiting`."""
    disputed: list[str]
    excluded: dict[str, str]
    rounds: list[RoundSummary]
    agreement: Agreement | None
    activity: str | None
    advice: str


def status(workspace: Workspace) -> Status:
    histories = workspace.ledger.histories()
    rounds = [summarise(histories, row) for row in workspace.ledger.rounds()]
    usable = [each for each in histories if each.state != State.EXCLUDED]
    waiting = sum(bool(each.shown_in(rounds[-1].round)) for each in usable)
    queued = sum(each.is_due(rounds[-1].round) for each in usable)
    disputed = [each for each in usable if each.state == State.DISPUTED]
    unsettled = sum(not each.waiting for each in disputed)
    failed = f"The last 'next' failed: {cause} " if (cause := failure(workspace)) else ""
    trend, learnt = [row.finished for row in rounds], partial(all_learnt, workspace, histories)
    return Status(
        round=rounds[-1].round,
        model=rounds[-1].model,
        photos=len(histories),
        finished=rounds[-1].finished,
        share_finished=rounds[-1].finished / max(len(usable), 1),
        waiting=waiting,
        queued=queued,
        disputed=[each.photo.name for each in disputed],
        excluded={h.photo.name: h.exclusion for h in histories if h.exclusion is not None},
        rounds=rounds,
        agreement=agreement(histories),
        activity=current_activity(workspace),
        advice=failed + advise(trend, len(usable), waiting + queued, unsettled, learnt),
    )


def all_learnt(workspace: Workspace, histories: Sequence[History]) -> bool:
    """Whether one more `next` has nothing to add. The paper's would show every photo again."""
    settings, row = workspace.ledger.settings(), workspace.ledger.current_round()
    return settings.recipe.afresh or row.trained_on == fingerprint(histories, settings.base)


def summarise(histories: Sequence[History], row: RoundRow) -> RoundSummary:
    finished = sum(each.until(row.number).state == State.FINISHED for each in histories)
    figures = json.loads(row.figures)
    f1, iou = (
        figures.get("f1", figures.get("pooled_dice")),
        figures.get("iou", figures.get("pooled_iou")),
    )
    return RoundSummary(
        row.number,
        row.model,
        row.training,
        row.validation,
        finished,
        row.scored,
        f1,
        iou,
        figures,
        row.note,
    )
