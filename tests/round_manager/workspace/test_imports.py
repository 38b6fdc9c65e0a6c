"""`add` with labels, and with a workspace whose files are damaged. No server runs."""

import json
import os

import numpy as np
import pytest
from typer.testing import CliRunner

from desk import Desk
from label_files import ELSEWHERE, WOUND, coco, paint, write
from ml_backend.errors import UserError
from ml_backend.photos.pictures import encode_jpeg, read_mask, resize
from ml_backend.progress import silently
from round_manager.cli import app
from round_manager.cli.options import WORKSPACE
from round_manager.rounds.window import fill_round
from round_manager.samples import draw_sample
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State
from round_manager.workspace.lookup import find_photo


class Here:
    """Commands in a folder of their own."""

    def __init__(self, folder):
        self.folder, self._exports = folder, 0

    def __call__(self, line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).output

    @property
    def workspace(self):
        return Workspace(self.folder / WORKSPACE)

    def photo(self, name):
        return find_photo(self.workspace.ledger, name)

    def states(self):
        return {each.photo.name: each.state for each in self.workspace.ledger.histories()}

    def export(self, options=""):
        self._exports += 1
        self.out = self.folder / f"out-{self._exports}"
        self.said = self(f"export {self.out.name} {options}")
        return {
            r["name"]: r for r in json.loads((self.out / "manifest.json").read_text())["photos"]
        }

    def mask(self, name):
        record = self.export()[name]
        return read_mask(self.out / record["mask"])


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Here(tmp_path)


def zero(path, start=1000, length=4096):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def test_a_question_leaves_no_workspace_and_another_answer_reads_anew(here, tmp_path):
    write(tmp_path, {"photos/a.jpg": None, "masks/a.png": paint(0, WOUND, 2, ELSEWHERE, 3)})
    write(tmp_path, {"photos/b.jpg": None, "masks/b.png": paint(0, ELSEWHERE, 3)})
    with pytest.raises(UserError, match=r"2, 3.*--label"):
        here("add photos --masks masks")
    assert not (tmp_path / WORKSPACE).exists()
    here("add photos --masks masks --label 3")
    assert np.array_equal(here.mask("a.jpg"), ELSEWHERE)
    said = here("add photos --masks masks --label 2")
    assert "Ground: 0" in said and "wound: 2. Dropped: 3" in said and "0 with no wound" in said
    assert np.array_equal(here.mask("a.jpg"), WOUND) and here.states()["b.jpg"] == State.OPEN


@pytest.mark.parametrize("command", ["train --out model", "evaluate", "simulate"])
def test_every_command_reads_labels_as_add_does(here, tmp_path, command):
    write(tmp_path, {"photos/a.jpg": None, "masks/a.png": paint(0, WOUND, 2, ELSEWHERE, 3)})
    with pytest.raises(UserError, match=r"2, 3.*--label"):
        here(f"{command} photos --masks masks")
    write(tmp_path, {"masks/a.png": paint(0, WOUND, 2, ELSEWHERE, 3)[:50]})
    with pytest.raises(UserError, match="usable label"):
        here(f"{command} photos --masks masks --label 2")


def test_a_reviewers_mask_is_replaced_only_when_asked(here, tmp_path):
    write(tmp_path, {"photos/a.jpg": None, "masks/a.png": paint(0, WOUND, 255)})
    here("add photos")
    fill_round(here.workspace, silently)
    desk = Desk(here.workspace)
    desk.answer(desk.waiting(), edit=lambda _: ELSEWHERE)
    said = here("add photos --masks masks")
    assert "a.jpg" in said and "--replace" in said and np.array_equal(here.mask("a.jpg"), ELSEWHERE)
    here("add photos --masks masks --replace")
    assert np.array_equal(here.mask("a.jpg"), WOUND)
    here("reopen a.jpg")
    here("add photos --masks masks")
    assert here.states() == {"a.jpg": State.OPEN}


def test_a_file_without_annotations_finishes_nothing_unless_told(here, tmp_path):
    write(tmp_path, {"photos/a.jpg": None, "boxes.json": coco({"a.jpg": []})})
    assert "--unmarked-is-healthy" in here("add photos --boxes boxes.json --task dfu")
    assert here.states() == {"a.jpg": State.OPEN}
    assert "1 with no wound" in here("add photos --boxes boxes.json --unmarked-is-healthy")
    assert here.export()["a.jpg"]["diagnosis"] == "healthy"


def test_another_folders_namesake_is_neither_described_nor_excluded(here, tmp_path):
    write(tmp_path, {"photos/bob/1.png": None, "photos/2.png": None})
    write(tmp_path, {"sheet.csv": "photo,patient\nalice/1.png,Alice\n2.png,Cy\n"})
    for folder in ("photos/bob", "photos"):
        try:
            said = here(f"add {folder} --sheet sheet.csv")
        except UserError as error:
            said = str(error)
        assert "alice/1.png" in said
    assert here.workspace.ledger.patients() == ["Cy"]
    with pytest.raises(UserError, match="No photo is called"):
        here("exclude alice/1.png")


def test_a_split_keeps_copies_together_and_claims_no_more_than_it_did(here, tmp_path):
    names = [f"s{source}_jpg.rf.{source}{copy:031}.jpg" for source in range(4) for copy in range(3)]
    write(tmp_path / "photos", dict.fromkeys(names))
    write(tmp_path, {"boxes.json": coco({name: [{}] for name in names})})
    here("add photos --boxes boxes.json --task dfu")
    parts = {(name[:2], each["split"]) for name, each in here.export("--split 50/25/25").items()}
    assert len(parts) == 4 and len({part for _, part in parts}) == 3
    for text in (here.said, (here.out / "DATA_CARD.md").read_text()):
        assert "No patients are named" in text and "Each patient" not in text
    write(tmp_path, {"sheet.csv": "photo,patient\n" + "".join(f"{n},{n[:2]}\n" for n in names)})
    here("add photos --sheet sheet.csv")
    here.export("--split 50/25/25")
    assert "Each patient is in one part" in (here.out / "DATA_CARD.md").read_text()


@pytest.mark.parametrize("damage", [zero, os.unlink])
def test_a_damaged_original_is_not_exported_and_add_restores_it(here, tmp_path, damage):
    photo = encode_jpeg(draw_sample(0, (160, 120))[0])
    write(tmp_path, {"photos/a.jpg": photo, "masks/a.png": paint(0, WOUND, 255)})
    here("add photos --masks masks")
    damage(original := here.workspace.original(here.photo("a.jpg")))
    with pytest.raises(UserError, match=r"a\.jpg cannot be used.*round-manager add"):
        here.export()
    assert "1 restored" in here("add photos")
    assert original.read_bytes() == photo and np.array_equal(here.mask("a.jpg"), WOUND)


def test_predict_gives_the_mask_that_is_reviewed(here, tmp_path):
    sizes = {"large": (2000, 1500), "small": (400, 300), "lossless": (640, 480)}
    for seed, (name, size) in enumerate(sizes.items()):
        suffix = "png" if name == "lossless" else "jpg"
        write(tmp_path, {f"photos/{name}.{suffix}": resize(draw_sample(40 + seed)[0], size)})
    here("predict photos --out predicted")
    here("add photos")
    fill_round(here.workspace, silently, most=1)  # One photo has every thread.
    fill_round(here.workspace, silently)
    (desk := Desk(here.workspace)).answer(desk.waiting())
    for record in here.export().values():
        mask = read_mask(here.out / record["mask"])
        assert mask.any() and np.array_equal(
            mask, read_mask(tmp_path / "predicted" / record["mask"])
        )


def test_damaged_copies_and_features_are_made_again(here, tmp_path):
    write(tmp_path, {"photos/a.jpg": encode_jpeg(draw_sample(0, (400, 300))[0])})
    here("add photos")

    def proposal():
        workspace = here.workspace
        photo = workspace.photo(workspace.ledger.photo(here.photo("a.jpg")))
        return next(workspace.models.load(workspace.ledger.current_round().model).propose(photo))

    first, copy = proposal(), here.workspace.review_copy(here.photo("a.jpg"))
    whole = copy.read_bytes()
    for features in here.workspace.features(here.photo("a.jpg")).iterdir():
        zero(features, length=features.stat().st_size - 1004)
    copy.write_bytes(whole[:3000])
    assert first.label.any() and np.array_equal(proposal().label, first.label)
    assert copy.read_bytes() == whole


def test_a_photo_beyond_repair_is_set_aside_until_it_is_added_again(here, tmp_path):
    write(tmp_path, {"photos/a.jpg": None, "photos/b.jpg": None})
    here("add photos")
    here.workspace.original(here.photo("a.jpg")).unlink()
    here.workspace.review_copy(here.photo("a.jpg")).write_bytes(b"\xff\xd8")
    fill_round(here.workspace, silently)
    assert here.states() == {"a.jpg": State.EXCLUDED, "b.jpg": State.OPEN}
    assert "damaged" in here("status")
    here("add photos")
    assert here.states()["a.jpg"] == State.OPEN


def test_a_pipe_and_an_empty_file_of_secrets_are_named(here, tmp_path):
    os.mkfifo(write(tmp_path / "photos", {"a.jpg": None}) / "b.jpg")
    assert "b.jpg is a pipe" in here("add photos")
    (tmp_path / WORKSPACE / "access.json").touch()
    with pytest.raises(UserError, match=r"access\.json is damaged. Delete it"):
        here("status")
