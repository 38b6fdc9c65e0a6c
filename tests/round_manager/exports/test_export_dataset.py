import json
import subprocess
import sys

import numpy as np
import pytest
from exporting import RING, SIZE, disc, exported, picture, workspace_with

from desk import propose
from label_config.labels import Finding, encode_label
from label_config.shapes import empty_mask, resize_mask
from ml_backend.errors import UserError
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import encode_jpeg, read_mask
from round_manager.exports.formats import Format
from round_manager.workspace.lookup import find_photo
from round_manager.workspace.records import (
    SIMULATED,
    Method,
    Outcome,
    VerdictRow,
)

AT = "2027-01-02T10:00:00.000000Z"


def review(workspace, name, proposed, outcome=None, edited=None, reviewer="vet@clinic.test"):
    ledger, photo = workspace.ledger, find_photo(workspace.ledger, name)
    label = (proposal := propose(ledger, photo, proposed)).label
    if edited is not None:
        label = ledger.add_label(photo, encode_label(edited), Method.PAINTED, reviewer, label.model)
    if outcome:
        ledger.add_verdict(photo, VerdictRow(proposal.id, reviewer, outcome, label, AT))


@pytest.mark.parametrize("form", Format)
def test_only_the_accepted_photo_is_exported_as_a_negative(form, tmp_path):
    workspace = workspace_with(tmp_path, dict.fromkeys(["healed.jpg", "new.jpg", "wrong.jpg"]))
    review(workspace, "healed.jpg", empty_mask(SIZE), Outcome.ACCEPTED)
    review(workspace, "new.jpg", RING)
    review(workspace, "wrong.jpg", RING, Outcome.DISCARDED)
    [record] = exported(workspace, tmp_path / "all/out", form).values()
    assert (record["name"], record["boxes"]) == ("healed.jpg", [])
    assert [record[key] for key in ("accepted_by", "accepted_at", "round", "model", "method")] == [
        *(["vet@clinic.test"], AT, 0, workspace.ledger.settings().base, "as proposed")
    ]
    with pytest.raises(UserError, match="holds no photos"):
        find_photos(tmp_path / "all")


def test_an_edit_is_exported_at_the_originals_size(tmp_path):
    large = {"1.jpg": encode_jpeg(picture(0, (1600, 1200)))}
    workspace, edit = workspace_with(tmp_path, {"1.jpg": None}, large), disc(9, 9, 90, (1280, 960))
    review(workspace, "1.jpg", empty_mask((1280, 960)), Outcome.ACCEPTED, edit)
    record = exported(workspace, tmp_path / "out")["1.jpg"]
    assert record["method"] == "painted"
    mask = read_mask(tmp_path / "out" / record["mask"])
    assert np.array_equal(mask, resize_mask(edit, (1600, 1200)))


def test_the_card_gives_counts_terms_and_simulation(wounds, tmp_path):
    workspace = workspace_with(tmp_path, {"1.jpg": None, "2.jpg": empty_mask(SIZE)})
    review(workspace, "1.jpg", RING, Outcome.ACCEPTED, reviewer=SIMULATED)
    exported(workspace, tmp_path / "out")
    card = (tmp_path / "out/DATA_CARD.md").read_text("utf-8")
    assert workspace.models.card(workspace.ledger.settings().base).terms in card
    for line in ("1 of the 2 photos came from the simulated", "(negatives) | 1", "imported | 1"):
        assert line in card
    exported(wounds, tmp_path / "real")
    assert "simulated" not in (tmp_path / "real/DATA_CARD.md").read_text("utf-8").lower()


@pytest.mark.parametrize("form", Format)
def test_no_format_holds_a_contradiction_or_calls_an_ulcer_healthy(form, ulcers, tmp_path, capsys):
    records, said = exported(ulcers, tmp_path, form), capsys.readouterr().out
    assert "contradictory.jpg" not in records and "contradictory.jpg" in said
    assert ("unboxed.jpg" in records) == (form in (Format.COCO, Format.CSV))
    card = (tmp_path / "DATA_CARD.md").read_text("utf-8")
    assert "(negatives) | 1" in card and all("1 of 3 photos show an" in t for t in (card, said))


def test_nothing_to_export_is_refused(tmp_path):
    with pytest.raises(UserError, match="No photo is finished"):
        exported(workspace_with(tmp_path, {"1.jpg": None}), tmp_path / "out")
    unboxed = workspace_with(tmp_path / "dfu", {"1.jpg": Finding(SIZE, True)}, task="dfu")
    with pytest.raises(UserError, match="the format coco"):
        exported(unboxed, tmp_path / "out", "yolo")
    assert not (tmp_path / "out").exists()


def test_a_failure_part_way_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    workspace = workspace_with(tmp_path, {f"{n}.jpg": RING for n in range(8)})
    workspace.original(find_photo(workspace.ledger, "5.jpg")).write_bytes(b"damaged")
    with pytest.raises(UserError):
        exported(workspace, tmp_path / "exports/out")
    assert list((tmp_path / "exports").iterdir()) == []


def test_the_users_files_are_left_alone(wounds, tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(UserError, match="already holds files"):
        exported(wounds, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_takes_every_option_and_needs_no_torch(wounds, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "round_manager", "export", tmp_path]
    options = ["--format", "yolo", "--split", "60/20/20", "--seed", "3", "--pseudonyms"]
    done = subprocess.run([*command, *options, "-w", wounds.root], capture_output=True, text=True)
    assert "Exported 5" in done.stdout and "pseudonyms.csv" in done.stdout
    assert "ledger alone" in done.stderr and "torch" not in done.stderr
    assert json.loads((tmp_path / "manifest.json").read_text())["layout"] == "yolo"
    assert "Seed 3" in (tmp_path / "DATA_CARD.md").read_text("utf-8")
