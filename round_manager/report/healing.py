"""Each wound's area over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import mean

import numpy as np

from label_config.labels import as_mask
from round_manager.report.charts import Chart, line_chart
from round_manager.sheets.details import Details
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, finished_labels


@dataclass(frozen=True)
class Visit:
    day: date
    photo: str
    pixels: float
    cm2: float | None


@dataclass(frozen=True)
class Course:
    title: str
    visits: list[Visit]
    """Oldest first."""

    @property
    def unscaled(self) -> int:
        return sum(visit.cm2 is None for visit in self.visits)

    @property
    def in_cm(self) -> bool:
        return self.unscaled < len(self.visits)

    @property
    def chart(self) -> Chart:
        """The areas in one unit, with each day's photos averaged. No wound is 0 at any scale."""
        days: dict[date, list[float]] = defaultdict(list)
        for visit in self.visits:
            if not self.in_cm or visit.cm2 is not None or not visit.pixels:
                days[visit.day].append((visit.cm2 or 0) if self.in_cm else visit.pixels)
        points = [(day.toordinal(), mean(areas)) for day, areas in days.items()]
        ends: dict[float, str] = {day.toordinal(): str(day) for day in (min(days), max(days))}
        return line_chart(f"{self.title} ({'cm²' if self.in_cm else 'pixels'})", points, ends)


def courses(workspace: Workspace, histories: Sequence[History]) -> list[Course]:
    """Each wound's course, from the finished photos that have a date, and a patient or a wound."""
    ledger, found = workspace.ledger, dict[tuple[str, str], Course]()
    sheet = ledger.details()
    for photo, finish in finished_labels(histories).items():
        details = sheet.get(photo.id, Details())
        patient, wound = details.patient or "", details.wound or ""
        if not details.date or not (patient or wound):
            continue
        label = ledger.label(finish.label)
        if not workspace.task.is_located(label):
            continue
        mask, scale = as_mask(label), details.pixels_per_cm
        pixels = int(np.count_nonzero(mask)) * photo.width * photo.height / mask.size
        cm2 = pixels / scale**2 if scale else None
        blank = Course(", ".join(filter(None, (patient, wound))), [])
        course = found.setdefault((patient.casefold(), wound.casefold()), blank)
        course.visits.append(Visit(date.fromisoformat(details.date), photo.name, pixels, cm2))
    for course in found.values():
        course.visits.sort(key=lambda visit: visit.day)
    return [found[key] for key in sorted(found)]
