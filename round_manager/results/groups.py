"""Each group's mean over time. A patient counts once, however many wounds and photos they have."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from round_manager.results.courses import Areas, Course

WEEK = 7


@dataclass(frozen=True)
class Mean:
    value: float
    spread: float | None
    """The standard deviation between patients, if there are several."""
    patients: int


def is_weekly(courses: Sequence[Course]) -> bool:
    """Whether patients are seen over weeks and mostly on days of their own, as in a clinic."""
    visits = {
        (c.patient.casefold(), c.first_day + d) for c in courses for d in c.days.values() if d
    }
    seen = Counter(day for _, day in visits)
    everyone = len({patient for patient, _ in visits})
    usual = len(visits) / max(len(seen), 1)
    return max(seen, default=0) > 3 * WEEK and usual <= everyone / 2


def group_means(
    courses: Sequence[Course], values: Areas, weekly: bool = False
) -> dict[str | None, dict[float, Mean]]:
    """The means of a value of each photo, by group and then by the study's day."""
    found: dict[str | None, dict[float, dict[str, list[float]]]] = {}
    for course in courses:
        curve = {course.first_day + days: value for days, value in course.curve(values).items()}
        for day, value in (_weeks(curve) if weekly else curve).items():
            patients = found.setdefault(course.group, {}).setdefault(day, defaultdict(list))
            patients[course.patient.casefold()].append(value)
    return {
        group: {day: _mean(list(map(fmean, days[day].values()))) for day in sorted(days)}
        for group, days in found.items()
    }


def _weeks(curve: Mapping[float, float]) -> dict[float, float]:
    """For each whole week, the value that is nearest to it."""
    farthest_first = sorted(curve, key=lambda day: -abs(day - WEEK * round(day / WEEK)))
    return {WEEK * round(day / WEEK): curve[day] for day in farthest_first}


def _mean(values: Sequence[float]) -> Mean:
    return Mean(fmean(values), stdev(values) if len(values) > 1 else None, len(values))
