import base64
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reporting import SIZE, Study, square

from label_config.labels import Finding
from label_config.shapes import Box
from round_manager.report import pictures
from round_manager.report.charts import line_chart
from round_manager.report.healing import courses
from round_manager.report.progress import MOST_POINTS, training_curves
from round_manager.sheets.details import Details
from round_manager.status.summary import status
from round_manager.workspace.decisions import exclude
from round_manager.workspace.lookup import find_photo


@given(st.lists(st.tuples(st.integers(0, 10**6), st.just(0) | st.floats(1e-4, 1e8)), min_size=1))
def test_points_stay_on_the_chart(points):
    chart = line_chart("", points, {})
    assert all(chart.left < x < chart.width and 0 < y <= chart.bottom for x, y in chart.points)
    assert 2 <= len(chart.up) <= 6


def test_curves_are_short_and_skip_what_is_not_a_number(tmp_path):
    study = Study(tmp_path, [])
    study.retrain({}, [math.nan, *np.linspace(1, 0.1, 999).tolist()])
    study.retrain({}, [])
    [curve] = training_curves(study.workspace, status(study.workspace).rounds)
    assert len(curve.points) == MOST_POINTS and curve.across[-1][1] == "step 1000"
    assert sorted(curve.points, key=lambda point: point[1]) == curve.points


def test_galleries_are_bounded_and_the_hardest_comes_first(tmp_path):
    study = Study(tmp_path, names := [f"{n}.jpg" for n in range(20)])
    for name in ["7.jpg", "7.jpg", "3.jpg", "3.jpg", "3.jpg", *names]:
        study.review(name, square(20), {"ann": False})
    for name in names:
        study.review(name, square(60), {"ann": True})
    exclude(study.ledger, find_photo(study.workspace.ledger, "3.jpg"), "a face")
    page = study.page()
    assert page.count("<img") == 2 * pictures.MOST and ">3.jpg" not in page
    hardest = pictures.hardest_pictures(study.workspace, study.histories())[0]
    assert hardest.name == "7.jpg" and hardest.caption.startswith("Turned down 3 times.")
    row = np.asarray(Image.open(io.BytesIO(base64.b64decode(hardest.jpeg))), int)[80]
    assert row[4 * 30 - 1] == pytest.approx(pictures.TURNED_DOWN, abs=40)
    assert row[4 * 70 - 1] == pytest.approx(pictures.ACCEPTED, abs=40)


def test_each_wound_has_its_own_course_in_one_unit(tmp_path):
    sheet = {
        "late.jpg": (20, Details("Rex", "hock", date="2027-02-01", pixels_per_cm=10)),
        "early.jpg": (60, Details("REX", "Hock", date="2027-01-01", pixels_per_cm=20)),
        "no ruler.jpg": (30, Details("Rex", "hock", date="2027-01-15")),
        "healed.jpg": (0, Details("Rex", "hock", date="2027-03-01")),
        "other.jpg": (10, Details("Tib", "hock", date="2027-01-01")),
        "undated.jpg": (10, Details("Tib", "hock")),
    }
    study = Study(tmp_path, sheet)
    for name, (side, details) in sheet.items():
        study.review(name, square(side), {"ann": True})
        study.describe(name, details)
    rex, tib = courses(study.workspace, study.histories())
    assert [(v.pixels, v.cm2) for v in rex.visits] == [(3600, 9), (900, None), (400, 4), (0, None)]
    assert len(rex.chart.points) == 3 and rex.chart.points[-1][1] == rex.chart.bottom
    assert (tib.chart.title, len(tib.visits)) == ("Tib, hock (pixels)", 1)


def test_an_ulcer_without_a_box_is_not_plotted_as_healed(tmp_path):
    study = Study(tmp_path, ["boxed.jpg", "unboxed.jpg"], task="dfu")
    for name, boxes in (("boxed.jpg", (Box(0, 0, 10, 20),)), ("unboxed.jpg", ())):
        study.review(name, Finding(SIZE, True, boxes), {"ann": True})
        study.describe(name, Details("P1", date="2027-01-01"))
    [course] = courses(study.workspace, study.histories())
    assert [visit.pixels for visit in course.visits] == [200]
