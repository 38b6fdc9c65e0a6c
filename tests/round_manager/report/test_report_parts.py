import base64
import io
import math

import numpy as np
import pytest
from PIL import Image
from reporting import SIZE, Study, square

from label_config.labels import Finding
from label_config.shapes import Box
from round_manager.report import pictures
from round_manager.report.healing import Healing
from round_manager.report.progress import MOST_POINTS, training_curves
from round_manager.sheets.details import Details
from round_manager.status.summary import status
from round_manager.workspace.decisions import exclude
from round_manager.workspace.lookup import find_photo


def test_curves_are_short_and_skip_what_is_not_a_number(tmp_path):
    study = Study(tmp_path, [])
    study.retrain({}, [math.nan, *np.linspace(1, 0.1, 999).tolist()])
    study.retrain({}, [])
    [curve] = training_curves(study.workspace, status(study.workspace).rounds)
    points = curve.lines[0].points
    assert len(points) == MOST_POINTS and 990 < points[-1][0] <= 1000
    assert sorted(points, key=lambda point: -point[1]) == points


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
    healing = Healing(study.workspace, study.histories())
    rex, tib = map(healing.visits, healing.courses)
    assert [visit.size for visit in rex] == ["9.00 cm²", "900 px", "4.00 cm²", "no wound"]
    closure, area, pixels = healing.charts("Area")
    assert np.allclose(closure.lines[0].points, [(0, 0), (31, 500 / 9), (59, 100)])
    assert area.lines[0].points == [(0, 9), (31, 4), (59, 0)] and "cm²" in area.title
    assert (pixels.lines[0].points, pixels.legend[0].name, len(tib)) == ([(0, 100)], "Tib, hock", 1)
    assert [found for _, found in healing.four_weeks] == [(31, pytest.approx(500 / 9)), None]


def test_a_tiny_wound_shows_and_photos_with_no_patient_make_no_curve(tmp_path):
    study = Study(tmp_path, ["a.jpg", "b.jpg", "c.jpg"])
    for day, (name, patient) in enumerate({"a.jpg": "P", "b.jpg": None, "c.jpg": None}.items()):
        study.review(name, square(7), {"ann": True})
        study.describe(name, Details(patient, "heel", pixels_per_cm=142.9, day=day))
    page = study.page()
    assert page.count("<article>") == 1 and "0.240 mm²" in page and "day or date: 2." in page


def test_an_ulcer_without_a_box_is_not_plotted_as_healed(tmp_path):
    study = Study(tmp_path, ["boxed.jpg", "unboxed.jpg"], task="dfu")
    for name, boxes in (("boxed.jpg", (Box(0, 0, 10, 20),)), ("unboxed.jpg", ())):
        study.review(name, Finding(SIZE, True, boxes), {"ann": True})
        study.describe(name, Details("P1", date="2027-01-01"))
    [chart] = Healing(study.workspace, study.histories()).charts("Box area")
    assert chart.lines[0].points == [(0, 200)]
