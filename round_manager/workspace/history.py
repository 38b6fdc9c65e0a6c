"""Where one photo stands, worked out from its proposals, verdicts and decisions alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from round_manager.workspace.records import (
    Decision,
    DecisionRow,
    Kind,
    LabelRow,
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
    def accepted(self) -> LabelRow | None:
        """The label that the reviewer accepted, if any."""
        return self.verdict.label if self.verdict.outcome == Outcome.ACCEPTED else None

    @property
    def accepted_unchanged(self) -> bool:
        return self.accepted is not None and self.accepted == self.proposal.label


@dataclass(frozen=True)
class Finish:
    label: LabelRow
    accepts: list[Look]
    """Oldest first."""

    @property
    def round(self) -> int:
        return max(look.verdict.round for look in self.accepts)

    @property
    def judge(self) -> str | None:
        """The reviewer whose ruling finished the photo, if it was disputed."""
        return next(filter(None, (look.proposal.judge for look in self.accepts)), None)

    @property
    def reviewers(self) -> list[str]:
        """Those who accepted it here. An import is no review."""
        return [k.verdict.reviewer for k in self.accepts if k.proposal.kind != Kind.IMPORTED]


@dataclass(frozen=True)
class History:
    photo: PhotoRow
    reviewers: int
    """How many must accept a label."""
    afresh: bool = False
    """As the recipe has it."""
    proposals: list[ProposalRow] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    decisions: list[DecisionRow] = field(default_factory=list)
    """All three are oldest first, and leave nothing out."""

    def until(self, round_number: int) -> History:
        """The history as it was when a round closed."""
        return replace(
            self,
            proposals=[each for each in self.proposals if each.round <= round_number],
            looks=[look for look in self.looks if look.verdict.round <= round_number],
            decisions=[each for each in self.decisions if each.round <= round_number],
        )

    @cached_property
    def valid(self) -> list[Look]:
        """Each reviewer's last verdict on each proposal, of those not void or withdrawn."""
        withdrawn = {each.verdict for each in self.decisions}
        left = [
            look
            for look in self.looks
            if look.verdict.outcome != Outcome.VOID and look.verdict.id not in withdrawn
        ]
        last = {(look.proposal.id, look.verdict.reviewer): look for look in left}
        return [k for k in left if last[k.proposal.id, k.verdict.reviewer] is k]

    @cached_property
    def reopened(self) -> int:
        """The id of the proposal with which the photo was last reopened, or 0."""
        return max((each.id for each in self.proposals if each.kind == Kind.REOPENED), default=0)

    @cached_property
    def counted(self) -> list[Look]:
        """The valid verdicts that decide the state: those since the photo was last reopened."""
        looks = [look for look in self.valid if look.proposal.id >= self.reopened]
        since = max((look.proposal.round for look in looks), default=0) if self.afresh else 0
        return [look for look in looks if look.proposal.round >= since]

    @cached_property
    def state(self) -> State:
        if self.exclusion is not None:
            return State.EXCLUDED
        if self.finish:
            return State.FINISHED
        return State.DISPUTED if len(self.splits) >= LASTING_DISAGREEMENT else State.OPEN

    @property
    def exclusion(self) -> str | None:
        """The reason for which the photo is set aside, if it is."""
        reasons = [each.reason for each in self.decisions if each.kind != Decision.WITHDRAW]
        return reasons[-1] if reasons else None

    @cached_property
    def finish(self) -> Finish | None:
        """The latest label that enough reviewers, a judge or an import have accepted."""
        for look in reversed(self.counted):
            accepts = self._accepts(look.accepted)
            final = look.proposal.kind in (Kind.IMPORTED, Kind.SETTLE)
            if len(accepts) >= (1 if final else self.reviewers) and (first := accepts[0].accepted):
                return Finish(first, accepts)
        return None

    @property
    def splits(self) -> list[LabelRow]:
        """Labels that one reviewer accepted and another did not, since the last ruling."""
        ruled = max((k.proposal.id for k in self.counted if k.proposal.judge), default=0)
        shown = [look.proposal.label for look in self.counted if look.proposal.id > ruled]
        split = (
            label for label in shown if label and self._accepts(label) and self._refused(label)
        )
        return list({label.digest: label for label in split}.values())

    @property
    def awaiting(self) -> LabelRow | None:
        """A label that one reviewer accepted, nobody has turned down, and another must see."""
        accepted = (look.accepted for look in reversed(self.counted) if look.accepted)
        return None if self.finish else next((a for a in accepted if not self._refused(a)), None)

    @property
    def rejected(self) -> list[LabelRow]:
        """Labels that someone discarded or corrected, also before the photo was reopened."""
        seen = (label for k in self.valid for label in (k.proposal.label, k.verdict.label) if label)
        words = _opinions(self.valid)
        return list({a.digest: a for a in seen if None in words[a.digest].values()}.values())

    @property
    def latest_label(self) -> LabelRow | None:
        """The finished label, the one that waits for a verdict, or else the last one judged."""
        if self.finish:
            return self.finish.label
        judged = (look.verdict.label for look in reversed(self.valid))
        offered = self.offer.label if self.offer else None
        return self.waiting.label if self.waiting else next(filter(None, judged), offered)

    @property
    def in_review(self) -> bool:
        """Whether new rounds are to show this photo."""
        again = self.afresh and self.finish is not None and bool(self.finish.reviewers)
        return self.state == State.OPEN or (again and self.state == State.FINISHED)

    @cached_property
    def offer(self) -> ProposalRow | None:
        """The latest proposal for the reviewers, of those that are not out of date."""
        for each in reversed(self.proposals):
            withdrawn = each.kind == Kind.SECOND_OPINION and not self._accepts(each.label)
            late = each.kind == Kind.REFRESHED and not self.heard(each)
            stale = withdrawn or (late and any(map(self.heard, self.versions(each))))
            if not stale and each.kind not in (Kind.IMPORTED, Kind.UPLOADED, Kind.SETTLE):
                return each
        return None

    def versions(self, proposal: ProposalRow) -> list[ProposalRow]:
        """A proposal with its refreshments: all that one task may have shown."""
        if proposal.kind not in (kinds := (Kind.REVIEW, Kind.REFRESHED)):
            return [proposal]
        return [p for p in self.proposals if p.round == proposal.round and p.kind in kinds]

    @property
    def hearing(self) -> ProposalRow | None:
        """The latest proposal for a judge, since the photo was last reopened."""
        hearings = (each for each in reversed(self.proposals) if each.judge)
        return next((each for each in hearings if each.id > self.reopened), None)

    @cached_property
    def waiting(self) -> ProposalRow | None:
        """The proposal that still needs a verdict."""
        if self.state == State.DISPUTED:
            return self.hearing if self.hearing and self.wanted(self.hearing) else None
        offer = self.offer if self.in_review else None
        return offer if offer and self.wanted(offer) else None

    @property
    def due_after(self) -> int | None:
        """The round after which the photo needs a new proposal from a model, if it ever does."""
        if not self.in_review or self.awaiting:
            return None
        if not self.offer:
            return -1
        if self.offer.kind in (Kind.REOPENED, Kind.OUTLINED) and not self.heard(self.offer):
            return None  # A person's work waits for a person, however many rounds go by.
        rounds = [look.verdict.round for look in self.valid] + [d.round for d in self.decisions]
        return max([self.proposals[-1].round, *rounds])

    def is_due(self, round_number: int) -> bool:
        return self.due_after is not None and self.due_after < round_number

    def shown_in(self, round_number: int) -> ProposalRow | None:
        """What waits, unless it is an earlier round's and this one has yet to propose anew."""
        return None if self.is_due(round_number) else self.waiting

    def accepted_by(self, label: LabelRow) -> list[str]:
        return [look.verdict.reviewer for look in self._accepts(label)]

    def heard(self, proposal: ProposalRow) -> set[str]:
        """Reviewers who have answered a proposal, or judged the label that it shows again."""
        heard = {look.verdict.reviewer for look in self.valid if look.proposal.id == proposal.id}
        if proposal.kind == Kind.SECOND_OPINION and proposal.label:
            heard.update(self._opinions[proposal.label.digest])
        return heard

    def wanted(self, proposal: ProposalRow) -> int:
        """How many more verdicts a proposal needs."""
        return max((1 if proposal.judge else self.reviewers) - len(self.heard(proposal)), 0)

    @cached_property
    def _opinions(self) -> dict[str, dict[str, Look | None]]:
        return _opinions(self.counted)

    def _accepts(self, label: LabelRow | None) -> list[Look]:
        words = self._opinions[label.digest].values() if label else ()
        return sorted(filter(None, words), key=lambda look: look.verdict.at)

    def _refused(self, label: LabelRow) -> bool:
        return None in self._opinions[label.digest].values()


def _opinions(looks: Sequence[Look]) -> dict[str, dict[str, Look | None]]:
    """For each label's digest, each reviewer's last word: their accept, or None."""
    opinions: dict[str, dict[str, Look | None]] = defaultdict(dict)
    for look in looks:
        for label in filter(None, (look.proposal.label, look.verdict.label)):
            opinions[label.digest][look.verdict.reviewer] = None
        if look.accepted:
            opinions[look.accepted.digest][look.verdict.reviewer] = look
    return opinions


def finished_labels(histories: Iterable[History]) -> dict[PhotoRow, Finish]:
    """What is trained on and exported."""
    return {h.photo: h.finish for h in histories if h.finish and h.state == State.FINISHED}
