"""The task `dfu`: a diagnosis for each photo, and a box for each diabetic foot ulcer."""

from collections.abc import Iterable, Sequence

from numpy.random import Generator

from label_config.configs import TaskName
from label_config.edits import Action, Edit, Gesture, Step, read_finding_edit
from label_config.labels import Finding
from label_config.results import Result, Wound, read_boxes, write_label
from label_config.shapes import Size
from ml_backend.gestures import Outliner, mend_boxes
from ml_backend.models.interface import Proposal
from ml_backend.models.metrics import finding_dice
from ml_backend.tasks import simulated
from ml_backend.tasks.base import Scores, SimulatedLook, Task
from ml_backend.tasks.simulated import Effort


class DfuTask(Task[Finding]):
    name = TaskName.DFU
    category = "ulcer"
    has_masks = False
    paper_base = "mscnn"
    export_format = "coco"
    caution = "The labels come from an annotation aid, not a diagnostic device."

    def read_edit(
        self, results: Sequence[Result], size: Size, opened: Finding | None, said_empty: bool
    ) -> Edit[Finding]:
        return read_finding_edit(results, size, opened)

    def mend(
        self, results: Sequence[Result], step: Step, earlier: Sequence[Gesture], outliner: Outliner
    ) -> list[Result]:
        size = outliner.photo.size
        if step.action == Action.CLEAR:
            return write_label(Finding(size, ulcer=False))
        if boxes := mend_boxes(before := read_boxes(results, size), step, earlier):
            return write_label(Finding.of(size, True, boxes))
        return [] if before else list(results)

    def wounds(self, label: Finding) -> list[Wound]:
        return []

    def same(self, first: Finding, second: Finding) -> bool:
        return first == second

    def dice(self, first: Finding, second: Finding) -> float:
        return finding_dice(first, second)

    def score(self, pairs: Iterable[tuple[Proposal[Finding], Finding]]) -> Scores:
        from ml_backend.tasks.dfu_figures import figures  # scikit-learn is slow to import.

        listed = list(pairs)
        return Scores([finding_dice(p.label, truth) for p, truth in listed], figures(listed))

    def words(self, label: Finding) -> str:
        return label.diagnosis + ("" if label.located else ", no box")

    def simulate(
        self,
        rng: Generator,
        size: Size,
        shown: Finding | None,
        reference: Finding,
        outliner: Outliner | None,
    ) -> SimulatedLook:
        seen, effort = shown, Effort()
        if outliner and not (shown and simulated.is_right(shown, reference)):
            seen, effort = simulated.mend_finding(rng, shown, reference)
        if not seen:
            return SimulatedLook(False, [])
        return SimulatedLook(simulated.is_right(seen, reference), write_label(seen), effort)

    def yardstick(self, reference: Finding) -> Effort:
        return Effort(boxes=len(simulated.ulcer_boxes(reference)))

    def is_strict(self, label: Finding, reference: Finding) -> bool:
        return simulated.is_right(label, reference)

    def diagnosis(self, label: Finding) -> str:
        return label.diagnosis

    def is_located(self, label: Finding) -> bool:
        return label.ulcer == bool(label.boxes)
