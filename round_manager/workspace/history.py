"""Where one photo stands, worked out from its proposals and verdicts alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from round_manager.workspace.records import (
    Kind,
    Method,
    Outcome,
    PhotoRow,
    ProposalRow,
    VerdictRow,
)

LASTING_DISAGREEMENT = 2
"""Reviewers have split over this many labels of one photo."""


class State(StrEnum):
    OPEN = "open"
    FINISHED = "finished"
    DISPUTED = "disputed"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Look:
    proposal: ProposalRow
    verdict: VerdictRow

    @property
    def accepted(self) -> bool:
        return self.verdict.outcome == Outcome.ACCEPTED

    @property
    def accepted_unchanged(self) -> bool:
        return self.accepted and self.verdict.label == self.proposal.label


@dataclass(frozen=True)
class Finish:
    label: str
    accepts: list[Look]
    """Oldest first, so the first one says how the label was made."""

    @property
    def method(self) -> Method:
        return self.accepts[0].verdict.method

    @property
    def round(self) -> int:
        return max(look.proposal.round for look in self.accepts)


@dataclass(frozen=True)
class History:
    photo: PhotoRow
    reviewers: int
    """How many must accept a label."""
    afresh: bool = False
    """Every round shows the photo again, and only the last round that judged it counts."""
    proposals: list[ProposalRow] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    """Oldest first, void ones included."""

    def until(self, round_number: int) -> "History":
        proposals = [each for each in self.proposals if each.round <= round_number]
        looks = [look for look in self.looks if look.proposal.round <= round_number]
        return replace(self, proposals=proposals, looks=looks)

    @cached_property
    def counted(self) -> list[Look]:
        valid = [
            look
            for look in self.looks
            if look.verdict.outcome != Outcome.VOID
            and look.proposal.id > self.photo.reopened_after
            and (look.proposal.kind != Kind.SETTLE or look.verdict.reviewer == self.photo.arbiter)
        ]
        since = max((look.proposal.round for look in valid), default=0) if self.afresh else 0
        return [look for look in valid if look.proposal.round >= since]

    @property
    def in_review(self) -> bool:
        """Whether new rounds are to show this photo."""
        again = self.afresh and self.finish is not None and self.finish.method != Method.IMPORTED
        return self.state == State.OPEN or (again and self.state == State.FINISHED)

    @cached_property
    def finish(self) -> Finish | None:
        for look in reversed(self.counted):
            if look.accepted:
                accepts = self._accepts(look.verdict.label)
                final = look.proposal.kind in (Kind.IMPORTED, Kind.SETTLE)
                if accepts and (final or len(accepts) >= self.reviewers):
                    return Finish(look.verdict.label, accepts)
        return None

    @cached_property
    def state(self) -> State:
        if self.photo.excluded is not None:
            return State.EXCLUDED
        if self.finish:
            return State.FINISHED
        return State.DISPUTED if len(self.splits) >= LASTING_DISAGREEMENT else State.OPEN

    @property
    def splits(self) -> list[str]:
        """Labels that one reviewer accepted and another did not, since the last ruling."""
        rulings = (look.proposal.id for look in self.counted if look.proposal.kind == Kind.SETTLE)
        ruled = max(rulings, default=0)
        shown = dict.fromkeys(k.proposal.label for k in self.counted if k.proposal.id > ruled)
        return [label for label in shown if label in self.rejected and self._accepts(label)]

    @cached_property
    def rejected(self) -> set[str]:
        """Labels that someone discarded or corrected."""
        return {label for label, words in self._opinions.items() if None in words.values()}

    @property
    def last_accepted(self) -> str | None:
        return next((look.verdict.label for look in reversed(self.counted) if look.accepted), None)

    @property
    def awaiting(self) -> str | None:
        """A label that one reviewer accepted and nobody has turned down."""
        if self.finish:
            return None
        labels = (look.verdict.label for look in reversed(self.counted) if look.accepted)
        return next((label for label in labels if label not in self.rejected), None)

    def heard(self, proposal: ProposalRow) -> set[str]:
        """Reviewers who have answered a proposal, or judged the label that it shows again."""
        repeated = proposal.kind in (Kind.UNSEEN, Kind.SECOND_OPINION)
        earlier = set(self._opinions[proposal.label]) if repeated else set()
        return earlier | {verdict.reviewer for verdict in self.answers(proposal)}

    def answers(self, proposal: ProposalRow) -> list[VerdictRow]:
        return [look.verdict for look in self.looks if look.proposal.id == proposal.id]

    @cached_property
    def waiting(self) -> ProposalRow | None:
        """The proposal that still needs a verdict."""
        if not self.proposals or not (self.in_review or self.state == State.DISPUTED):
            return None
        last = self.proposals[-1]
        if last.kind == Kind.HELD or (self.state == State.DISPUTED) != (last.kind == Kind.SETTLE):
            return None
        wanted = 1 if last.kind == Kind.SETTLE else self.reviewers
        return last if len(self.heard(last)) < wanted else None

    def follow_up(self, round_number: int) -> ProposalRow | None:
        """What the verdicts so far call for in this round, with no model's help."""
        if not self.proposals or (self.waiting and self.waiting.round == round_number):
            return None
        last = replace(self.proposals[-1], round=round_number, task=None)
        if self.state == State.DISPUTED and self.photo.arbiter:
            return replace(last, label=self.splits[-1], kind=Kind.SETTLE)
        if not self.in_review:
            return None
        void = any(verdict.outcome == Outcome.VOID for verdict in self.answers(last))
        if void and last.kind != Kind.SETTLE and self.proposals[-1].round == round_number:
            return replace(last, kind=Kind.UNSEEN)
        if self.awaiting:
            return replace(last, label=self.awaiting, kind=Kind.SECOND_OPINION)
        return None

    @cached_property
    def _opinions(self) -> dict[str, dict[str, Look | None]]:
        """For each label, each reviewer's last word: their accept, or None."""
        opinions: dict[str, dict[str, Look | None]] = defaultdict(dict)
        for look in self.counted:
            opinions[look.proposal.label][look.verdict.reviewer] = None
            opinions[look.verdict.label][look.verdict.reviewer] = look if look.accepted else None
        return opinions

    def _accepts(self, label: str) -> list[Look]:
        accepts = [look for look in self._opinions[label].values() if look]
        return sorted(accepts, key=lambda look: look.verdict.at)


def finished_labels(histories: Iterable[History]) -> dict[PhotoRow, Finish]:
    """What is trained on and exported."""
    return {h.photo: h.finish for h in histories if h.finish and h.state == State.FINISHED}
