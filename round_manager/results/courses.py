"""Sort photos into wounds and put them in time order. Closure is worked out here alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean

from ml_backend.progress import some_of
from round_manager.sheets.details import Details
from round_manager.workspace.history import State
from round_manager.workspace.ledger import Ledger

type Areas = Mapping[str, float | None]
"""In mm², by photo. One that is not finished is missing, and one with no scale is None."""
FOUR_WEEKS, LEEWAY = 28, 7


@dataclass(frozen=True)
class Course:
    """One wound of one patient."""

    patient: str
    wound: str | None
    group: str | None
    days: dict[str, float]
    """Each photo's days since the first, in time order."""
    first_day: float
    """The study's day of the first photo, or 0 where photos go by their dates."""
    dated: bool

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.patient, self.wound)))

    def curve(self, areas: Areas) -> dict[float, float]:
        """The area by days since the first photo. The photos of one day are averaged."""
        found = defaultdict(list)
        for photo, days in self.days.items():
            if (area := areas.get(photo)) is not None:
                found[days].append(area)
        return {days: fmean(each) for days, each in found.items()}

    def closures(self, areas: Areas) -> dict[str, float]:
        """Each photo's percent closure. No later photo stands in for a first one with no area."""
        if not (first := self.curve(areas).get(0)):
            return {}
        known = ((photo, areas.get(photo)) for photo in self.days)
        return {photo: 100 * (1 - area / first) for photo, area in known if area is not None}

    def at_four_weeks(self, areas: Areas) -> tuple[float, float] | None:
        """The measured day that is nearest to four weeks, within a week, and its closure."""
        curve = self.curve(self.closures(areas))
        days = min(curve, key=lambda days: abs(days - FOUR_WEEKS), default=0)
        return (days, curve[days]) if abs(days - FOUR_WEEKS) <= LEEWAY else None


def find_courses(details: Mapping[str, Details]) -> list[Course]:
    """The wounds of the photos that have a patient, and a day or a date."""
    wounds: dict[tuple[str, str], dict[str, Details]] = defaultdict(dict)
    for photo, each in details.items():
        if each.patient and (each.date or each.day is not None):
            wounds[each.patient.casefold(), (each.wound or "").casefold()][photo] = each
    spellings = {each.group.casefold(): each.group for each in details.values() if each.group}
    return [
        _course(photos, spellings.get(group))
        for key in sorted(wounds)
        for group, photos in _by_group(wounds[key])
    ]


def courses_of(ledger: Ledger) -> list[Course]:
    """A workspace's wounds. Unfinished photos keep their place in time; excluded ones have none."""
    excluded = set(ledger.photos_in(State.EXCLUDED))
    return find_courses({p: each for p, each in ledger.details().items() if p not in excluded})


def gaps(courses: Sequence[Course], areas: Areas, photos: Collection[str]) -> Iterator[str]:
    """What a reader of the closures of these photos must know is missing from them."""
    measured = [course for course in courses if course.curve(areas)]
    if unscaled := sum(area is None for area in areas.values()) if measured else 0:
        yield f"Photos whose wound could not be measured in mm: {unscaled} of {len(areas)}."
    uses = Counter(course.title.casefold() for course in courses)
    start = min((course.first_day for course in measured), default=0)
    for words, wounds in {
        "with no closure, as their first photo is unfinished, has no scale or shows no wound": [
            course for course in measured if not course.closures(areas)
        ],
        f"whose closure counts from a later day than {start:g}": [
            course for course in measured if course.first_day > start
        ],
        "that are in several groups, and count as another wound in each": [
            course for course in courses if uses[course.title.casefold()] > 1
        ],
    }.items():
        if titles := list(dict.fromkeys(f"({course.title})" for course in wounds)):
            yield f"Wounds {words}: {some_of(titles)}."
    placed = {photo for course in courses for photo in course.days}
    if placed and (outside := len(set(photos) - placed)):
        yield f"Photos on no curve, for want of a patient, or a day or date: {outside}."


def _by_group(photos: dict[str, Details]) -> Iterator[tuple[str, dict[str, Details]]]:
    """One photo may give the whole wound's group. An id that is in several groups is reused."""
    groups = sorted({each.group.casefold() for each in photos.values() if each.group})
    if len(groups) < 2:
        yield "".join(groups), photos
        return
    for group in groups:
        yield group, {p: d for p, d in photos.items() if (d.group or "").casefold() == group}


def _course(photos: dict[str, Details], group: str | None) -> Course:
    """A course by the study's days or, if more of its photos have those, by dates."""
    days = {photo: each.day for photo, each in photos.items() if each.day is not None}
    dates = {p: date.fromisoformat(d.date).toordinal() for p, d in photos.items() if d.date}
    times: Mapping[str, float] = max(days, dates, key=len)
    order = sorted(times, key=times.__getitem__)
    first, start = photos[order[0]], times[order[0]]
    since = {photo: round(times[photo] - start, 6) for photo in order}
    first_day = start if times is days else 0
    return Course(first.patient or "", first.wound, group, since, first_day, bool(dates))
