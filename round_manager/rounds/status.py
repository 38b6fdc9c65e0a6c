"""Where the work stands, and what to do next."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ml_backend.models.metrics import describe_figures
from round_manager.jobs.request import open_request, queued_activity
from round_manager.rounds.activity import current_activity
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.records import Kind, RoundRow

TARGET = 0.95
PLATEAU = 0.02
"""A whole round that finishes less than this share of the photos has stopped paying."""


@dataclass(frozen=True)
class RoundSummary:
    round: int
    model: str
    training: int
    validation: int
    finished: int
    """By the end of this round, or so far."""
    f1: float | None
    iou: float | None
    figures: dict[str, Any]
    note: str


@dataclass(frozen=True)
class Agreement:
    masks: int
    """Proposals that two reviewers judged, each without knowing the other's verdict."""
    share: float
    kappa: float | None


@dataclass(frozen=True)
class Status:
    round: int
    model: str
    photos: int
    finished: int
    share_finished: float
    """Of the photos that are not excluded."""
    waiting: int
    held_back: list[str]
    disputed: list[str]
    excluded: dict[str, str]
    rounds: list[RoundSummary]
    agreement: Agreement | None
    activity: str | None
    advice: str


def status(workspace: Workspace) -> Status:
    histories = list(workspace.ledger.histories().values())
    rounds = [summarise(histories, row) for row in workspace.ledger.rounds()]
    usable = [each for each in histories if each.state != State.EXCLUDED]
    waiting = sum(bool(each.waiting) for each in usable)
    disputed = [each for each in usable if each.state == State.DISPUTED]
    held = [
        each.photo.name
        for each in usable
        if each.state == State.OPEN and each.proposals and each.proposals[-1].kind == Kind.HELD
    ]
    unsettled = sum(not each.photo.arbiter for each in disputed)
    request = open_request(workspace)
    failed = request and request.state == "failed"
    failure = f"The last queued round failed: {request.message} " if request and failed else ""
    return Status(
        round=rounds[-1].round,
        model=rounds[-1].model,
        photos=len(histories),
        finished=rounds[-1].finished,
        share_finished=rounds[-1].finished / max(len(usable), 1),
        waiting=waiting,
        held_back=held,
        disputed=[each.photo.name for each in disputed],
        excluded={
            h.photo.name: h.photo.excluded for h in histories if h.photo.excluded is not None
        },
        rounds=rounds,
        agreement=agreement(histories),
        activity=current_activity(workspace) or queued_activity(workspace),
        advice=failure + _advice([row.finished for row in rounds], len(usable), waiting, unsettled),
    )


def summarise(histories: Sequence[History], row: RoundRow) -> RoundSummary:
    finished = sum(each.until(row.number).state == State.FINISHED for each in histories)
    figures = json.loads(row.figures)
    f1, iou = (
        figures.get("f1", figures.get("pooled_dice")),
        figures.get("iou", figures.get("pooled_iou")),
    )
    return RoundSummary(
        row.number, row.model, row.training, row.validation, finished, f1, iou, figures, row.note
    )


def round_table(rounds: Sequence[RoundSummary]) -> str:
    def figure(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}"

    layout = "{:>5}  {:>8}  {:>10}  {:>8}  {:>5}  {:>5}  {}"
    lines = [layout.format("round", "training", "validation", "finished", "F1", "IoU", "model")]
    for row in rounds:
        counts = row.round, row.training, row.validation, row.finished
        lines.append(layout.format(*counts, figure(row.f1), figure(row.iou), row.model))
    if "confusion" in rounds[-1].figures:
        lines += ["On held-out photos:", describe_figures(rounds[-1].figures)]
    return "\n".join([*lines, *filter(None, [rounds[-1].note])])


def describe_status(now: Status) -> str:
    lines = [
        f"Round {now.round}: {now.finished} of {now.photos - len(now.excluded)} photos finished "
        f"({now.share_finished:.0%}), {now.waiting} waiting for review.",
        round_table(now.rounds),
    ]
    lists = {
        "Held back, with nothing new to show": now.held_back,
        "Disputed": now.disputed,
        "Excluded": [f"{name} ({reason})" for name, reason in now.excluded.items()],
    }
    lines += [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
    if both := now.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        lines.append(f"Reviewers agree on {both.share:.0%} of {both.masks} masks; kappa {kappa}.")
    lines.append(f"The next round is on its way. {now.activity}." if now.activity else now.advice)
    return "\n".join(lines)


def describe_round(workspace: Workspace, row: RoundRow) -> str:
    now = status(workspace)
    return f"{round_table([now.rounds[row.number]])}\nRound {row.number} is open. {now.advice}"


def agreement(histories: Sequence[History]) -> Agreement | None:
    """Cohen's kappa on whether a proposal is right as it stands."""
    pairs: Counter[tuple[bool, bool]] = Counter()
    for history in histories:
        for proposal in history.proposals:
            looks = [look for look in history.counted if look.proposal is proposal]
            if len(looks) >= 2:
                first, second = sorted(looks[:2], key=lambda look: look.verdict.reviewer)
                pairs[first.accepted_unchanged, second.accepted_unchanged] += 1
    if not (total := pairs.total()):
        return None
    observed = (pairs[True, True] + pairs[False, False]) / total
    one = (pairs[True, True] + pairs[True, False]) / total
    other = (pairs[True, True] + pairs[False, True]) / total
    chance = one * other + (1 - one) * (1 - other)
    return Agreement(total, observed, (observed - chance) / (1 - chance) if chance < 1 else None)


def _advice(trend: Sequence[int], photos: int, waiting: int, unsettled: int) -> str:
    left = photos - trend[-1]
    if not photos:
        return "There are no photos to review. Add some with 'round-manager add PHOTOS'."
    if not left:
        return "Every photo is finished. Run 'round-manager export OUT'."
    if unsettled and not waiting:
        return (
            f"Reviewers disagree on {unsettled}. Run 'round-manager settle EMAIL' to name a judge."
        )
    if trend[-1] >= TARGET * photos:
        return (
            f"The target of {TARGET:.0%} is reached. Run 'round-manager export OUT', "
            f"or carry on with the last {left}."
        )
    if waiting:
        return f"Review the {waiting} waiting, then run 'round-manager next'."
    if len(trend) > 1 and trend[-1] - trend[-2] < max(PLATEAU * photos, 1):
        return (
            f"Progress has levelled off with {left} left. Box or paint them in one more round "
            "('reopen' shows any that are held back), 'exclude' the unusable ones, or export now."
        )
    return "Nothing is waiting for review. Run 'round-manager next'."
