import pytest

from round_manager.results.courses import find_courses, gaps
from round_manager.results.groups import Mean, group_means, is_weekly
from round_manager.sheets.details import Details


def study(*rows):
    """Courses and areas from rows of patient, wound, group, day or date, and area."""
    details = {
        n: Details(patient, wound, group=group, **{"date" if isinstance(t, str) else "day": t})
        for n, (patient, wound, group, t, _) in enumerate(rows)
    }
    return find_courses(details), {n: row[-1] for n, row in enumerate(rows)}


def test_a_patient_counts_once_whatever_their_wounds_and_photos():
    rows = [("a", "L", "G", 0, 9), ("a", "L", "g", 0, 11), ("A", "R", "G", 0, 30)]
    courses, areas = study(*rows, ("b", "L", "G", 0, 40))
    assert group_means(courses, areas) == {"G": {0: Mean(30, pytest.approx(200**0.5), 2)}}


def test_closure_is_against_the_first_day_and_no_other():
    rows = [("a", "L", None, 7, 15), ("a", "L", None, 1, 10), ("b", "L", None, 0, None)]
    (grown, unscaled), areas = study(*rows, ("b", "L", None, 3, 5))
    assert grown.days == {1: 0, 0: 6} and grown.closures(areas) == {1: 0, 0: -50}
    assert unscaled.closures(areas) == {}
    said = list(gaps([grown, unscaled], areas, areas))
    assert [each.rpartition(": ")[2] for each in said] == ["1 of 4.", "(b, L).", "(a, L)."]


def test_an_id_that_two_groups_use_is_two_wounds():
    courses, areas = study(("1", "L", "aged", 0, 10), ("1", "L", "young", 0, 20))
    assert [course.curve(areas) for course in courses] == [{0: 10}, {0: 20}]
    assert "several groups" in next(gaps(courses, areas, areas))


def test_a_clinics_visits_are_averaged_by_the_week():
    visits = {"a": ("01-01", "01-27", "01-30"), "b": ("03-01", "03-28"), "c": ("05-01", "06-20")}
    courses, areas = study(
        *(
            (patient, None, None, f"2027-{day}", 8 / 2**n)
            for patient, days in visits.items()
            for n, day in enumerate(days)
        )
    )
    assert is_weekly(courses)
    assert group_means(courses, areas, True)[None][28] == Mean(3, pytest.approx(2**0.5), 2)
    assert [course.at_four_weeks(areas) for course in courses] == [(29, 75), (27, 50), None]


def test_a_study_whose_animals_are_seen_together_keeps_its_days():
    courses, _ = study(*((animal, None, None, day, 1) for animal in "ab" for day in (0, 3, 30)))
    assert not is_weekly(courses)
