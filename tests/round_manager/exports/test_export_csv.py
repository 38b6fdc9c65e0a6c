import csv
import math

import pytest
from exporting import ODD, RING, disc, exported, workspace_with

from round_manager.sheets.details import Details
from round_manager.workspace.lookup import find_photo


def table(workspace, out, name="wounds.csv", **options):
    exported(workspace, out, "csv", **options)
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_wound_is_measured_in_pixels_and_where_possible_centimetres(wounds, tmp_path):
    ring, first, second, _, healed, _ = table(wounds, tmp_path)
    assert (int(ring["area_px"]), float(ring["area_cm2"])) == (RING.sum(), RING.sum() / 100)
    lengths = [float(ring[f"{name}_cm"]) for name in ("perimeter", "length", "width")]
    assert lengths == pytest.approx([6 * math.pi, 6, 6], rel=0.02)
    assert (first["region"], second["region"], second["regions"]) == ("1", "2", "2")
    assert float(second["length_px"]) == 29 and second["length_cm"] == ""
    assert (healed["regions"], healed["area_px"], healed["area_cm2"]) == ("0", "0", "0")
    assert (ring["scale_source"], healed["scale_source"]) == ("sheet", "")


def test_formulas_stay_text(wounds, tmp_path):
    rows = table(wounds, tmp_path)
    assert (rows[0]["patient"], rows[0]["species"]) == ("'=1+1", "'@dog")
    assert [row["name"] for row in rows[-2:]] == ["'=1+1.jpg", ODD]
    assert all((tmp_path / row["photo"]).is_file() for row in rows)


def test_a_box_gives_only_its_own_size(ulcers, tmp_path):
    rows = table(ulcers, tmp_path)
    assert [(row["box_width_px"], row["box_width_cm"]) for row in rows[:2]] == [
        ("60", "6.0"),
        ("30.5", "3.05"),
    ]
    assert {row[name] for row in rows for name in ("area_px", "area_cm2", "length_px")} == {""}
    assert [(row["diagnosis"], row["regions"]) for row in rows[2:]] == [
        ("healthy", "0"),
        ("ulcer", ""),
    ]


def test_a_photos_boxes_are_not_called_its_area(ulcers, tmp_path):
    rows = table(ulcers, tmp_path, "photos.csv")
    assert [row["box_area_cm2"] for row in rows] == ["48.2", "0", ""] and "area_cm2" not in rows[0]


@pytest.mark.parametrize("hidden", [False, True])
def test_each_photo_has_its_days_and_closure(hidden, tmp_path):
    big, small, other = disc(60, 60, 40), disc(60, 60, 20), {"Name": "Rex", "dose": "-1.5"}
    photos = {
        "late.jpg": (small, Details("P", date="2027-01-15", pixels_per_cm=100)),
        "first.jpg": (big, Details("p", None, None, "2027-01-01", 100, None, "A", other)),
        "healed.jpg": (big & ~big, Details("P", date="2027-02-01")),
        "open.jpg": (None, Details("Q", day=0, pixels_per_cm=100)),
        "after.jpg": (small, Details("Q", day=3, pixels_per_cm=100)),
    }
    workspace = workspace_with(tmp_path, {name: mask for name, (mask, _) in photos.items()})
    for name, (_, details) in photos.items():
        workspace.ledger.set_details(find_photo(workspace.ledger, name), details)
    rows = table(workspace, tmp_path / "out", "photos.csv", pseudonymous=hidden)
    first, after, late, healed = sorted(rows, key=lambda row: float(row["days_since_first"]))
    assert [row["days_since_first"] for row in (after, late, healed)] == ["3", "14", "31"]
    assert float(late["closure_percent"]) == round(100 - 100 * small.sum() / big.sum(), 2)
    assert (healed["area_mm2"], healed["closure_percent"], healed["group"]) == ("0", "100.0", "A")
    assert (after["closure_percent"], float(after["area_mm2"])) == ("", small.sum() / 100)
    assert (float(first["length_mm"]), first["reviewed"]) == (8.1, "imported")
    assert (first.get("sheet_Name"), first.get("dose")) == (
        (None, None) if hidden else ("Rex", "-1.5")
    )
