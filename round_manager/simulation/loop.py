"""Run passes of review and retraining, and count what they cost."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from label_config.labels import is_empty
from ml_backend.datasets.sets import LabelledSet
from ml_backend.photos.pictures import working_size
from ml_backend.progress import Say, Track
from round_manager.rounds.planner import Policy
from round_manager.rounds.steps import admit, next_round
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import finished_labels
from round_manager.workspace.records import (
    SIMULATED,
    Kind,
    LabelRow,
    PhotoRow,
    ProposalRow,
    now,
)
from round_manager.workspace.verdicts import Answer, record_answer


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
        """The simulated reviewer reads and writes the ledger itself."""

    def run(self, passes: int, track: Track, warn: Say) -> Iterator[Pass]:
        for number in range(passes):
            started = time.perf_counter()
            if number == 0:
                list(admit(self._workspace, self._photos, track, warn, self._policy))
            elif self._worth_a_round():
                next_round(self._workspace, self, track, warn, policy=self._policy)
            seconds = time.perf_counter() - started
            waiting = [
                (each.photo, each.waiting)
                for each in self._workspace.ledger.histories()
                if each.waiting
            ]
            for photo, proposal in track(waiting, "Reviewing"):
                self._look(photo, proposal)
            finished = finished_labels(self._workspace.ledger.histories())
            strict = sum(self._is_strict(photo, each.label) for photo, each in finished.items())
            boxed = len(self._boxed)
            yield Pass(len(finished), strict, self._looks, boxed, self._clicks, round(seconds, 2))

    def _worth_a_round(self) -> bool:
        histories, number = (
            self._workspace.ledger.histories(),
            self._workspace.ledger.current_round().number,
        )
        reviewed = any(look.proposal.round == number for each in histories for look in each.looks)
        return reviewed and any(each.in_review for each in histories)

    def _is_strict(self, photo: PhotoRow, label: LabelRow) -> bool:
        finished = self._workspace.working_label(photo, label)
        return self._workspace.task.is_strict(finished, self._references[photo.id].label())

    def _look(self, photo: PhotoRow, proposal: ProposalRow) -> None:
        workspace, reference = self._workspace, self._references[photo.id].label()
        asked = proposal.kind == Kind.BOX and not self._accept_only
        seed = [workspace.ledger.settings().seed, proposal.round, int(photo.id, 16)]
        shown = workspace.working_label(photo, proposal.label) if proposal.label else None
        size, outliner = working_size(photo.size), workspace.outliner(photo) if asked else None
        look = workspace.task.simulate(
            np.random.default_rng(seed), size, shown, reference, outliner
        )
        said_empty = shown is not None and is_empty(shown)
        answer = Answer(SIMULATED, look.accepted, look.results, size, said_empty, now())
        record_answer(workspace, proposal, answer)
        self._looks += 1
        self._clicks += look.clicks
        if look.boxed:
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
