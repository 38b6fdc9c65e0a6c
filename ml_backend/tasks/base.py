"""What every task can do with its labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.random import Generator

from label_config.configs import TaskName
from label_config.edits import Edit, Gesture, Step
from label_config.labels import Label
from label_config.results import Result, Wound
from label_config.shapes import Size
from ml_backend.gestures import Outliner
from ml_backend.models.interface import Proposal
from ml_backend.tasks.simulated import Effort


@dataclass(frozen=True)
class Scores:
    each: list[float]
    """Each proposal's Dice against its reference."""
    figures: dict[str, Any]
    """By name. One that is undefined on these photos is None."""


@dataclass(frozen=True)
class SimulatedLook:
    accepted: bool
    results: list[Result]
    """What the simulated reviewer left on screen."""
    effort: Effort = field(default_factory=Effort)


class Task[L: Label](ABC):
    name: ClassVar[TaskName]
    category: ClassVar[str]
    """What a region is called in exports."""
    has_masks: ClassVar[bool]
    """Whether labels are outlines, which boxes and clicks ask a model for."""
    paper_base: ClassVar[str]
    """The model that the paper's recipe starts from."""
    export_format: ClassVar[str]
    """The default one."""
    caution: ClassVar[str | None] = None
    """What must be said wherever the labels are handed on."""

    @abstractmethod
    def read_edit(
        self, results: Sequence[Result], size: Size, opened: L | None, said_empty: bool
    ) -> Edit[L]:
        """The label on screen, and its gestures. Raises `ResultError` if either is in doubt."""

    @abstractmethod
    def mend(
        self, results: Sequence[Result], step: Step, earlier: Sequence[Gesture], outliner: Outliner
    ) -> list[Result]:
        """What is on screen after one more step. It is empty if the step leaves nothing marked."""

    @abstractmethod
    def wounds(self, label: L) -> list[Wound]:
        """The brush regions with which the editor shows a label."""

    @abstractmethod
    def same(self, first: L, second: L) -> bool:
        """Whether two labels of one size are equal."""

    @abstractmethod
    def dice(self, first: L, second: L) -> float:
        """How alike two labels are, from 0 to 1."""

    @abstractmethod
    def score(self, pairs: Iterable[tuple[Proposal[L], L]]) -> Scores:
        """Compare proposals with their references."""

    @abstractmethod
    def words(self, label: L) -> str | None:
        """What a label says that its outline does not show."""

    @abstractmethod
    def simulate(
        self, rng: Generator, size: Size, shown: L | None, reference: L, outliner: Outliner | None
    ) -> SimulatedLook:
        """One look by the simulated reviewer, who may correct the label if given `outliner`."""

    @abstractmethod
    def yardstick(self, reference: L) -> Effort:
        """The effort with a box-prompted tool that has no wound model and never fails."""

    @abstractmethod
    def is_strict(self, label: L, reference: L) -> bool:
        """Whether a label has every wound of the reference, and no other."""

    def diagnosis(self, label: L) -> str | None:
        """`ulcer` or `healthy`, if the task's labels have one."""
        return None

    def is_located(self, label: L) -> bool:
        """Whether the label shows where each of its wounds is, and shows no other."""
        return True
