"""How the wounds' areas changed: shared charts, the means of groups, and each wound's photos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml_backend.measuring.sizes import Measurement
from ml_backend.measuring.units import area_unit, area_words
from ml_backend.progress import silently
from ml_backend.threads import in_parallel
from round_manager.report.charts import COLOURS, Chart, Key, Line
from round_manager.report.pictures import measured_picture
from round_manager.results.courses import Areas, Course, courses_of, gaps
from round_manager.results.groups import Mean, group_means, is_weekly
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, finished_labels
from round_manager.workspace.records import LabelRow, PhotoRow
from round_manager.workspace.scales import Scales

MOST_PICTURES, MOST_EACH = 480, 24
"""In the whole section, and of one wound."""


@dataclass(frozen=True)
class Visit:
    name: str
    when: str
    size: str
    closure: float | None
    scale: str
    jpeg: str | None
    """In Base64."""


class Healing:
    def __init__(self, workspace: Workspace, histories: Sequence[History]) -> None:
        self._workspace, self._details = workspace, workspace.ledger.details()
        self._labels = {row.id: (row, f.label) for row, f in finished_labels(histories).items()}
        courses = courses_of(workspace.ledger)
        self.courses = [course for course in courses if course.days.keys() & self._labels.keys()]
        photos = [p for course in self.courses for p in course.days if p in self._labels]
        measured = in_parallel(lambda p: self._measure(*self._labels[p]), photos, silently, "")
        self._measured = dict(zip(photos, measured, strict=True))
        self.areas = {photo: each.area_mm2 for photo, each in self._measured.items()}
        self.closures = {p: x for c in self.courses for p, x in c.closures(self.areas).items()}
        self.gaps = list(gaps(self.courses, self.areas, self._labels))
        self.scaled = [c for c in self.courses if any(c.curve(self.areas).values())]
        self.weekly = is_weekly(self.scaled)
        self.unit, self._size = area_unit(max(filter(None, self.areas.values()), default=0))

    def _measure(self, row: PhotoRow, label: LabelRow) -> Measurement:
        return Scales(self._workspace).measure(row, self._workspace.ledger.label(label))

    @cached_property
    def groups(self) -> dict[str | None, Key]:
        names = sorted({course.group for course in self.courses}, key=lambda g: (not g, g))
        nameless = "No group" if len(names) > 1 else "All"
        return {group: Key(n, group or nameless) for n, group in enumerate(names)}

    @cached_property
    def mean_closures(self) -> dict[str | None, dict[float, Mean]]:
        return self._means(self.closures)

    @cached_property
    def mean_areas(self) -> dict[str | None, dict[float, Mean]]:
        return self._means(self._in_unit)

    @cached_property
    def four_weeks(self) -> list[tuple[Course, tuple[float, float] | None]]:
        """The wounds that are dated or were measured then, unless none was."""
        found = [(course, course.at_four_weeks(self.areas)) for course in self.courses]
        rows = [(course, reduction) for course, reduction in found if reduction or course.dated]
        return rows if any(reduction for _, reduction in rows) else []

    def charts(self, area: str) -> Iterator[Chart]:
        """Those that have any line. `area` is what this task's areas are called."""
        unscaled = [course for course in self.courses if course not in self.scaled]
        pixels = {photo: each.area_px for photo, each in self._measured.items()}
        studied = any(course.first_day or not course.dated for course in self.courses)
        x_name = "Day" if studied else "Days since the wound's first photo"
        for title, lines in {
            "Closure: mean ± SD": self._mean_lines(self.mean_closures),
            f"{area} in {self.unit}: mean ± SD": self._mean_lines(self.mean_areas),
            "Closure of each wound": self._lines(self.scaled, self.closures),
            f"{area} of each wound, in {self.unit}": self._lines(self.scaled, self._in_unit),
            f"{area} in pixels, where there is no scale": self._lines(unscaled, pixels),
        }.items():
            if lines:
                percent = title.startswith("Closure")
                yield Chart(title, lines, x_name, "%" * percent, 100 * percent)

    def visits(self, course: Course) -> list[Visit]:
        """A wound's finished photos in time order. If there are too many, some have no picture."""
        photos = [photo for photo in course.days if photo in self._measured]
        most = min(MOST_PICTURES // len(self.courses), MOST_EACH)
        shown = set(np.linspace(0, len(photos) - 1, most).round().tolist())
        largest = max(self.areas[photo] or 0 for photo in photos)

        def visit(number: int) -> Visit:
            return self._visit(course, photos[number], largest, number in shown)

        return list(in_parallel(visit, range(len(photos)), silently, ""))

    def _visit(self, course: Course, photo: str, largest: float, shown: bool) -> Visit:
        (row, label), measured = self._labels[photo], self._measured[photo]
        day, date = f"Day {course.first_day + course.days[photo]:g}", self._details[photo].date
        size = "no box" if measured.area_px is None else f"{measured.area_px:,.0f} px"
        if measured.area_mm2 is not None:
            size = area_words(measured.area_mm2, largest) if measured.area_mm2 else "no wound"
        return Visit(
            row.name,
            f"{day}, {date}" if date else day,
            size,
            self.closures.get(photo),
            measured.scale.words if measured.scale else "none",
            measured_picture(self._workspace, row, label, measured) if shown else None,
        )

    @cached_property
    def _in_unit(self) -> Areas:
        return {photo: area and area / self._size for photo, area in self.areas.items()}

    def _means(self, values: Areas) -> dict[str | None, dict[float, Mean]]:
        """None for one patient alone, whose wounds' own curves say as much."""
        several = len({course.patient.casefold() for course in self.scaled}) > 1
        return group_means(self.scaled, values, self.weekly) if several else {}

    def _mean_lines(self, means: Mapping[str | None, Mapping[float, Mean]]) -> list[Line]:
        return [
            Line(
                [(day, mean.value) for day, mean in days.items()],
                self.groups[group],
                [mean.spread for mean in days.values()],
            )
            for group, days in means.items()
        ]

    def _lines(self, courses: Sequence[Course], values: Areas) -> list[Line]:
        """A line for each wound: in its group's colour or, if there are a few alone, in its own."""
        alone = len(self.groups) == 1 and len(courses) <= len(COLOURS)
        return [
            Line(
                [(course.first_day + days, value) for days, value in curve.items()],
                Key(number, course.title) if alone else self.groups[course.group],
                thin=not alone,
            )
            for number, course in enumerate(courses)
            if (curve := course.curve(values))
        ]
