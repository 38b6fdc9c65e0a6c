"""The scale on the review screen and the home page, in Chromium."""

import csv

import numpy as np
import pytest

from scenes import marked_sample

MARKER = "marker:20mm"


def rows_of(up, out):
    up.run("export", out, "--format", "csv")
    with (out / "photos.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def test_a_line_gives_a_scale_and_no_step(shared_up, open_page):
    page = open_page(shared_up)
    page.wait_for_photo()
    proposed = page.path()
    page.press("s")
    page.drag((100, 100), (500, 400))
    page.page.keyboard.type("5 cm")
    page.type("Enter")
    page.says("Scale: 50 mm line")
    size, unit = page.text("size").split()[:2]
    area = float(size) * {"mm²": 1, "cm²": 100}[unit]
    assert area == pytest.approx(page.mask().sum() / 100, rel=0.02)
    assert page.path() == proposed and not any(url.endswith("/steps") for url in page.requests)
    page.wait_for_photo()
    page.press("Control+z")
    page.until("!document.querySelector('#rounds-size').textContent")


@pytest.mark.slow
def test_a_scale_is_shown_refused_and_drawn_and_never_touches_the_label(
    start_up, open_page, tmp_path
):
    for day in (0, 7):
        marked_sample(day, zoom=3.2).save(tmp_path / f"photos/Rex {day}.jpg")
    up = start_up(tmp_path / "photos", "--scale", MARKER, "--pattern", "{patient} {day}")
    page = open_page(up)
    first = page.wait_for_photo()["name"]
    page.says("Scale: 20 mm marker")
    assert len(page.path("scale").split()) == 4 and "cm²" in page.text("size")
    page.press("r")
    page.says("No scale: a reviewer refused it")
    assert not page.path("scale")
    page.push("refuse")
    page.says("Scale: 20 mm marker")

    proposed = page.mask()
    page.press("s")
    page.click(300, 300)
    page.drag((100, 100), (500, 400))
    page.page.keyboard.type("a d")  # These are also the keys of the verdicts.
    page.type("Enter")
    page.says("Scale not saved")
    page.drag((100, 100), (500, 400))
    page.page.keyboard.type("50")
    page.type("Enter")
    page.says("Scale: 50 mm line")
    assert np.array_equal(page.mask(), proposed) and proposed.any()
    page.answer("a")

    second = page.wait_for_photo()["name"]
    page.drag((100, 100), (300, 100))
    assert page.page.input_value("#rounds-amount") == "50"
    page.type("Escape")
    page.says("Scale: 20 mm marker")
    shown = page.text("size")
    page.answer("a")

    page.says("For the owner")
    (sheet := tmp_path / "sheet.csv").write_text(f"photo,cohort,px/cm\n{first},aged,7\n")
    page.page.set_input_files("#sheet", sheet)
    page.says("Details were stored for 1 photos")
    rows = rows_of(up, tmp_path / "out")
    line, marker = rows[first], rows[second]
    assert (line["scale_source"], line["scale_by"]) == ("reviewer", up.login["email"])
    assert float(line["area_mm2"]) == pytest.approx(proposed.sum() / 100, rel=0.015)
    assert (line["method"], marker["method"]) == ("as proposed", "as proposed")
    assert shown.startswith(f"{float(marker['area_cm2']):#.3g} cm²") and marker["group"] == "aged"
    assert not page.errors
