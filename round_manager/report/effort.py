"""What each reviewer did, and how long it took."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from round_manager.workspace.history import History, Look
from round_manager.workspace.records import Kind, Outcome


@dataclass(frozen=True)
class Effort:
    reviewer: str
    as_proposed: int
    corrected: int
    discarded: int
    void: int
    median_seconds: float | None
    """Of the verdicts that were timed and count."""
    total_seconds: float | None


def efforts(histories: Sequence[History]) -> list[Effort]:
    looks = defaultdict(list)
    for history in histories:
        void = [look for look in history.looks if look.verdict.outcome == Outcome.VOID]
        for look in (*history.valid, *void):
            if look.proposal.kind != Kind.IMPORTED:
                looks[look.verdict.reviewer].append(look)
    return [_effort(reviewer, looks[reviewer]) for reviewer in sorted(looks)]


def _effort(reviewer: str, looks: Sequence[Look]) -> Effort:
    valid = [look for look in looks if look.verdict.outcome != Outcome.VOID]
    accepted = sum(bool(look.accepted) for look in valid)
    unchanged = sum(look.accepted_unchanged for look in valid)
    seconds = [look.verdict.seconds for look in valid if look.verdict.seconds > 0]
    counts = unchanged, accepted - unchanged, len(valid) - accepted, len(looks) - len(valid)
    return Effort(reviewer, *counts, median(seconds) if seconds else None, sum(seconds) or None)
