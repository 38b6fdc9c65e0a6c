import csv
import math

import pytest
from exporting import ODD, RING, exported


def table(workspace, out):
    exported(workspace, out, "csv")
    with (out / "wounds.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_wound_is_measured_in_pixels_and_where_possible_centimetres(wounds, tmp_path):
    ring, first, second, _, healed, _ = table(wounds, tmp_path)
    assert (int(ring["area_px"]), float(ring["area_cm2"])) == (RING.sum(), RING.sum() / 100)
    lengths = [float(ring[f"{name}_cm"]) for name in ("perimeter", "length", "width")]
    assert lengths == pytest.approx([6 * math.pi, 6, 6], rel=0.02)
    assert (first["region"], second["region"], second["regions"]) == ("1", "2", "2")
    assert float(second["length_px"]) == 29 and second["length_cm"] == ""
    assert (healed["regions"], healed["area_px"], healed["method"]) == ("0", "0", "imported")


def test_formulas_stay_text(wounds, tmp_path):
    rows = table(wounds, tmp_path)
    assert (rows[0]["patient"], rows[0]["species"]) == ("'=1+1", "'@dog")
    assert [row["name"] for row in rows[-2:]] == ["'=1+1.jpg", ODD]
    assert all((tmp_path / row["photo"]).is_file() for row in rows)


def test_a_box_gives_only_its_own_size(ulcers, tmp_path):
    rows = table(ulcers, tmp_path)
    assert (rows[0]["box_width_px"], rows[0]["box_width_cm"]) == ("30.5", "3.05")
    assert {row[name] for row in rows for name in ("area_px", "area_cm2", "length_px")} == {""}
    assert [(row["diagnosis"], row["regions"]) for row in rows[2:]] == [
        ("healthy", "0"),
        ("ulcer", ""),
    ]
