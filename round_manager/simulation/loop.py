"""Run passes of review and retraining, and count what they cost."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from label_config.labels import Finding
from ml_backend.photos.sets import LabelledSet
from ml_backend.progress import Track
from round_manager.rounds.planning import Policy
from round_manager.rounds.steps import admit, next_round
from round_manager.simulation.reviewer import is_right, is_strict, review, review_finding
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, finished_labels
from round_manager.workspace.records import (
    SIMULATED,
    Kind,
    Outcome,
    PhotoRow,
    ProposalRow,
    VerdictRow,
    now,
)
from round_manager.workspace.verdicts import follow_up, judge, judge_finding


@dataclass(frozen=True)
class Pass:
    """Running totals, and the time of the retrain-and-propose step before this pass."""

    finished: int
    strict: int
    looks: int
    boxed: int
    clicks: int
    seconds: float


class Simulation:
    def __init__(
        self,
        workspace: Workspace,
        references: LabelledSet,
        accept_only: bool,
        policy: Policy | None = None,
    ) -> None:
        self._workspace = workspace
        self._references = references.examples
        self._photos = references.paths
        self._accept_only = accept_only
        self._policy = policy
        self._boxed: set[str] = set()
        self._looks = self._clicks = 0

    def sync(self) -> None:
        follow_up(self._workspace.ledger)

    def run(self, passes: int, track: Track, warn: Callable[[str], None]) -> Iterator[Pass]:
        for number in range(passes):
            started = time.perf_counter()
            if number == 0:
                list(admit(self._workspace, self._photos, track, warn, self._policy))
            elif self._worth_a_round():
                next_round(self._workspace, self, track, warn, policy=self._policy)
            seconds = time.perf_counter() - started
            waiting = [(each.photo, each.waiting) for each in self._histories() if each.waiting]
            for photo, proposal in track(waiting, "Reviewing"):
                self._look(photo, proposal)
            finished = finished_labels(self._histories())
            strict = sum(self._is_strict(photo, each.label) for photo, each in finished.items())
            boxed = len(self._boxed)
            yield Pass(len(finished), strict, self._looks, boxed, self._clicks, round(seconds, 2))

    def _histories(self) -> list[History]:
        return list(self._workspace.ledger.histories().values())

    def _worth_a_round(self) -> bool:
        histories, number = self._histories(), self._workspace.ledger.current_round().number
        reviewed = any(look.proposal.round == number for each in histories for look in each.looks)
        return reviewed and any(each.in_review for each in histories)

    def _is_strict(self, photo: PhotoRow, label: str) -> bool:
        reference = self._references[photo.id].label()
        check = is_right if isinstance(reference, Finding) else is_strict
        return check(self._workspace.working_label(photo, label), reference)

    def _look(self, photo: PhotoRow, proposal: ProposalRow) -> None:
        workspace, reference = self._workspace, self._references[photo.id].label()
        asked = proposal.kind == Kind.BOX and not self._accept_only
        seed = [workspace.ledger.settings().seed, proposal.round, int(photo.id, 16)]
        rng, shown = np.random.default_rng(seed), workspace.working_label(photo, proposal.label)

        def verdict(accepted: bool) -> VerdictRow:
            outcome = Outcome.ACCEPTED if accepted else Outcome.DISCARDED
            return VerdictRow(proposal.id, SIMULATED, outcome, proposal.label, now())

        if isinstance(reference, Finding):
            seen = review_finding(rng, shown, reference, asked)
            judge_finding(workspace, photo, verdict(is_right(seen, reference)), seen)
            boxed = seen != shown
        else:
            result = review(rng, shown, reference, workspace.outliner(photo) if asked else None)
            judge(workspace, photo, verdict(result.accepted), result.wounds)
            self._clicks += result.clicks
            boxed = result.boxed
        self._looks += 1
        if boxed:
            self._boxed.add(photo.id)


def describe_passes(passes: Sequence[Pass], photos: int) -> str:
    lines = [f"Simulated review of {photos} photos, as running totals:"]
    lines.append("pass  finished  strict  looks a photo  boxed  clicks  seconds before")
    for number, each in enumerate(passes, 1):
        lines.append(
            f"{number:>4}  {each.finished / photos:>8.0%}  {each.strict / photos:>6.0%}  "
            f"{each.looks / photos:>13.2f}  {each.boxed / photos:>5.0%}  {each.clicks:>6}  "
            f"{each.seconds:>14.1f}"
        )
    return "\n".join(lines)
