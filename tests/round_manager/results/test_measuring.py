"""From a folder to areas and closures, by the commands and by the Python API."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from ml_backend.errors import UserError
from ml_backend.files import make_parent
from ml_backend.measuring.scales import Scale, Source
from ml_backend.photos.pictures import encode_mask, read_mask
from round_manager.api import load_model
from round_manager.cli import app
from round_manager.cli.opening import Opening
from round_manager.workspace.folder import Workspace
from round_manager.workspace.lookup import find_photo
from round_manager.workspace.removal import erase_files, remove_patient
from round_manager.workspace.scales import Scales, Scaling
from scenes import draw_scene, marked_sample

PATTERN, MARKER = "{patient}/Day {day}", "marker:20mm"
SCENES = {"Rexford/Day 0": ("marker", 18), "Rexford/Day 7": ("marker", 9), "Tib/Day 0": (None, 15)}


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).output


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, areas = tmp_path_factory.mktemp("study"), []
    for seed, (name, (beside, radius)) in enumerate(SCENES.items()):
        scene = draw_scene(seed, beside, (1200, 900), radius=radius, field=160)
        scene.save(folder / f"photos/{name}.jpg")
        make_parent(folder / f"masks/{name}.png").write_bytes(encode_mask(scene.mask))
        areas.append(scene.area)
    return folder, areas


@pytest.fixture
def added(study, tmp_path):
    labelled = study[0] / "photos", "--masks", study[0] / "masks"
    said = run("add", *labelled, "--scale", MARKER, "--pattern", PATTERN, "-w", tmp_path / "w")
    assert "2 from the marker; 1 with none, as no marker was found" in said
    return Workspace(tmp_path / "w")


def test_imported_labels_are_measured_alike_in_every_output(study, added, tmp_path):
    run("export", tmp_path / "out", "--format", "csv", "-w", added.root)
    rows, (first, later, _) = read(tmp_path / "out/photos.csv"), study[1]
    assert [float(row["area_mm2"]) for row in rows[:2]] == pytest.approx([first, later], rel=0.02)
    assert float(rows[1]["closure_percent"]) == pytest.approx(100 - 100 * later / first, abs=1)
    assert (rows[2]["area_mm2"], rows[2]["scale_note"]) == ("", "no marker was found")
    assert read(tmp_path / "out/wounds.csv")[0]["area_cm2"] == rows[0]["area_cm2"]
    run("export", tmp_path / "coco", "--format", "coco", "-w", added.root)
    images = json.loads((tmp_path / "coco/annotations.json").read_text())["images"]
    assert [each.get("scale_source") for each in images] == ["marker", "marker", None]
    run("report", "-w", added.root)
    assert f"{float(rows[1]['area_cm2']):.2f} cm²" in (added.root / "report.html").read_text(
        "utf-8"
    )


def test_the_reviewer_wins_over_the_sheet_and_the_sheet_over_a_marker(added, tmp_path):
    scales, photo = Scales(added), find_photo(added.ledger, "Rexford/Day 0.jpg")

    def source(**said):
        scales.add_scaling(photo, "ann", Scaling(**said))
        return next((scale.source for scale in scales.candidates(photo).scales), None)

    assert (source(), source(refused=[Source.MARKER])) == ("marker", None)
    run("sheet", "--out", sheet := tmp_path / "sheet.csv", "-w", added.root)
    sheet.write_text(
        sheet.read_text("utf-8").replace("Rexford,,,0,,,", "Rexford,,,0,,,70"), "utf-8"
    )
    assert "1 from the sheet" in run("add", "--sheet", sheet, "-w", added.root)
    assert (source(), source(refused=[Source.SHEET])) == ("sheet", "marker")
    assert source(line=Scale.of_line((0, 0), (30, 40), 10, "ann")) == "reviewer"


def test_a_scale_holds_for_later_photos_and_a_new_one_leaves_the_earlier(added, tmp_path):
    def add(seed, *options):
        path = draw_scene(seed, None, (200, 150)).save(tmp_path / f"{seed}.jpg")
        return run("add", path, *options, "-w", added.root)

    assert "2 with none" in (said := add(5)) and f"{MARKER}, as before" in said
    assert (
        "2 from the marker" in (said := add(6, "--scale", "40px/cm")) and "1 from the fixed" in said
    )
    assert "Scales" not in run("add", "--scale", "none", "-w", added.root) + add(7)


def test_an_interrupted_start_goes_on_with_what_it_was_told(study, added, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    first = Opening.plan(added.root, study[0] / "photos", None, [PATTERN], "ring:16mm")
    first.create_or_resume(None, {})
    assert Opening.plan(added.root, None, None, None, None).told == first.told


def test_a_removed_patients_scales_and_columns_go_too(added, tmp_path):
    (sheet := tmp_path / "s.csv").write_text("photo,day,Owner\nRexford/Day 0,0,Verdi\n")
    run("add", "--sheet", sheet, "-w", added.root)
    photo = find_photo(added.ledger, "Rexford/Day 0.jpg")
    Scales(added).add_scaling(photo, "ann", Scaling(line=Scale.of_line((0, 0), (9, 9), 7, "ann")))
    words = b"Rexford", b"Verdi", b'"outline"'
    for expected in (words, ()):
        stored = b"".join(path.read_bytes() for path in added.root.glob("ledger.*"))
        assert tuple(word for word in words if word in stored) == expected
        if expected:
            remove_patient(added, "rexford")
            erase_files(added)


def test_predict_and_the_api_measure_alike(added, tmp_path):
    name, sample = "Rex/Day 7", marked_sample(0)
    photo = sample.save(tmp_path / f"photos/{name}.jpg")
    options = "--scale", MARKER, "--pattern", PATTERN, "--outlines", "--model", "starter"
    run("predict", tmp_path / "photos", "--out", out := tmp_path / "out", *options)
    [row] = read(out / "photos.csv")
    assert (row["reviewed"], row["day"], row["scale_source"]) == ("no", "7", "marker")
    assert float(row["area_mm2"]) == pytest.approx(sample.area, rel=0.2)
    found = load_model(added.root).predict(photo, scale=MARKER)
    assert np.array_equal(found.mask, read_mask(out / f"masks/{name}.png"))
    assert round(found.measurement.area_mm2, 4) == float(row["area_mm2"])
    assert found.outlined().size == (800, 600) and (out / f"outlines/{name}.jpg").is_file()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add"], "Name a folder"),
        (["add", "--scale", MARKER], "no workspace"),
        (["add", "PHOTOS", "--scale", "marker:20"], "with its unit"),
        (["up", "PHOTOS", "--scale", "ruler"], "not a scale"),
        (["up", "--pattern", PATTERN], "Name their folder"),
        (["marker", "--size", "30cm"], "from 5 to 120 mm"),
        (["marker", "--out", "markers.png"], r"a \.pdf file"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_made(
    arguments, cause, study, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=cause):
        run(*(study[0] / "photos" if each == "PHOTOS" else each for each in arguments))
    assert not list(tmp_path.iterdir())


def test_a_filled_in_sheet_is_not_overwritten(study, tmp_path):
    run(
        *(
            command := (
                "sheet",
                study[0] / "photos",
                "--pattern",
                PATTERN,
                "--out",
                tmp_path / "s.csv",
            )
        )
    )
    assert [row["day"] for row in read(tmp_path / "s.csv")] == ["0", "7", "0"]
    with pytest.raises(UserError, match="exists already"):
        run(*command)
