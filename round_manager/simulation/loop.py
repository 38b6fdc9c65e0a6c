"""Run passes of review, learning and retraining, and count what they cost."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from label_config.labels import is_empty
from ml_backend.datasets.sets import LabelledSet
from ml_backend.photos.pictures import working_size
from ml_backend.progress import Say, Track, silently
from ml_backend.tasks.simulated import Effort
from round_manager.rounds.learning import Learning
from round_manager.rounds.steps import admit, next_round
from round_manager.rounds.window import fill_round
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import finished_labels
from round_manager.workspace.records import SIMULATED, now
from round_manager.workspace.verdicts import Answer, record_answer

STEPS_A_SECOND = 4
"""The most that the learner trains for each second of the reviewer's."""
LAG = 4
"""A photo's proposal has learnt nothing from this many verdicts before it."""


@dataclass(frozen=True)
class Pass:
    """Running totals, and the time of the retrain-and-propose step before this pass."""

    finished: int
    strict: int
    looks: int
    boxed: int
    """Photos that got any box."""
    boxes: int
    clicks: int
    reviewer_seconds: int
    mean_dice: float | None
    """Of the finished labels against their references."""
    seconds: float


class Simulation:
    def __init__(
        self, workspace: Workspace, references: LabelledSet, accept_only: bool, learns: bool = True
    ) -> None:
        """Set up a run. With the paper's recipe the reviewer never mends, and nothing learns."""
        self._workspace, self._ledger = workspace, workspace.ledger
        self._references, self._photos = references.examples, references.paths
        fast = workspace.ledger.settings().recipe.learns
        self._mends, self._learns = fast and not accept_only, fast and learns
        self._efforts: list[tuple[str, Effort]] = []

    def sync(self) -> None:
        """The simulated reviewer reads and writes the ledger itself."""

    def run(self, passes: int, track: Track, warn: Say) -> Iterator[Pass]:
        for number in range(passes):
            started = time.perf_counter()
            if number == 0:
                list(admit(self._workspace, self._photos, track, warn))
            elif self._worth_a_round():
                next_round(self._workspace, self, track, warn)
            seconds = time.perf_counter() - started
            self._review(track)
            yield self._totals(round(seconds, 2))

    def yardstick_seconds(self) -> int:
        """The reviewer's time for all photos with a box-prompted tool that never fails."""
        labels = (each.label() for each in self._references.values())
        return sum(self._workspace.task.yardstick(label).seconds for label in labels)

    def _review(self, track: Track) -> None:
        """One pass. The learner has its turns between looks, in the time that each look took."""
        learning = Learning(self._workspace) if self._learns else None
        for _ in track(range(self._ledger.tally()[1].total()), "Reviewing"):
            fill_round(self._workspace, silently)
            for photo in self._ledger.upcoming()[:1]:
                steps = STEPS_A_SECOND * self._look(photo).seconds
                while learning and (taken := learning.turn(steps)):
                    steps -= taken
                if learning:
                    learning.refresh(LAG, 1)

    def _worth_a_round(self) -> bool:
        histories, number = self._ledger.histories(), self._ledger.current_round().number
        reviewed = any(look.proposal.round == number for each in histories for look in each.looks)
        return reviewed and any(each.in_review for each in histories)

    def _look(self, photo_id: str) -> Effort:
        workspace, history = self._workspace, self._ledger.history(photo_id)
        photo, proposal = history.photo, history.waiting or history.proposals[-1]
        seed = [self._ledger.settings().seed, proposal.round, int(photo.id, 16)]
        shown = workspace.working_label(photo, proposal.label) if proposal.label else None
        size, reference = working_size(photo.size), self._references[photo.id].label()
        outliner = workspace.outliner(photo) if self._mends else None
        look = workspace.task.simulate(
            np.random.default_rng(seed), size, shown, reference, outliner
        )
        said_empty = shown is not None and is_empty(shown)
        answer = Answer(SIMULATED, look.accepted, look.results, size, said_empty, now())
        record_answer(workspace, proposal, answer)
        self._efforts.append((photo.id, look.effort))
        return look.effort

    def _totals(self, seconds: float) -> Pass:
        task, dices, strict = self._workspace.task, [], 0
        for photo, finish in finished_labels(self._ledger.histories()).items():
            label = self._workspace.working_label(photo, finish.label)
            dices.append(task.dice(label, reference := self._references[photo.id].label()))
            strict += task.is_strict(label, reference)
        efforts = [effort for _, effort in self._efforts]
        return Pass(
            finished=len(dices),
            strict=strict,
            looks=len(efforts),
            boxed=len({photo for photo, effort in self._efforts if effort.boxes}),
            boxes=sum(effort.boxes for effort in efforts),
            clicks=sum(effort.clicks for effort in efforts),
            reviewer_seconds=sum(effort.seconds for effort in efforts),
            mean_dice=round(fmean(dices), 4) if dices else None,
            seconds=seconds,
        )


def describe_passes(passes: Sequence[Pass], photos: int, yardstick_seconds: int) -> str:
    lines = [
        f"Simulated review of {photos} photos, as running totals:",
        "pass  finished  strict  looks a photo  clicks  boxes  reviewer s a photo  wait before",
    ]
    for number, each in enumerate(passes, 1):
        lines.append(
            f"{number:>4}  {each.finished / photos:>8.0%}  {each.strict / photos:>6.0%}  "
            f"{each.looks / photos:>13.2f}  {each.clicks:>6}  {each.boxes:>5}  "
            f"{each.reviewer_seconds / photos:>18.1f}  {each.seconds:>9.1f} s"
        )
    lines.append(
        f"The yardstick, a box for each wound in a tool that never fails, takes "
        f"{yardstick_seconds / photos:.1f} reviewer seconds a photo."
    )
    return "\n".join(lines)
