"""How far two reviewers agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from round_manager.workspace.history import History


@dataclass(frozen=True)
class Agreement:
    masks: int
    """Proposals that two reviewers judged, each without knowing the other's verdict."""
    share: float
    kappa: float | None


def agreement(histories: Sequence[History]) -> Agreement | None:
    """Cohen's kappa on whether a proposal is right as it stands."""
    pairs: Counter[tuple[bool, bool]] = Counter()
    for history in histories:
        for proposal in history.proposals:
            looks = [look for look in history.valid if look.proposal is proposal]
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
