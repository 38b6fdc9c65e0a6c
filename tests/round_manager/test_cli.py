"""The commands that need no Label Studio."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from label_config.shapes import resize_mask
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import encode_jpeg, encode_mask, read_mask, resize
from round_manager.samples import draw_sample
from running import refusal, run

ODD = "a/paw + 50% #2 é"


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A large turned photo with GPS, a copy of it, a namesake, and a file that is cut short."""
    folder = tmp_path_factory.mktemp("clinic")
    for name in ("photos/a", "photos/b", "masks/a", "masks/b"):
        (folder / name).mkdir(parents=True)
    pixels, mask = draw_sample(40)
    exif = Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8825)[1] = "N"
    turned = Image.fromarray(resize(pixels, (2000, 1500))).transpose(Image.Transpose.ROTATE_90)
    turned.save(folder / f"photos/{ODD}.jpg", exif=exif, quality=95)
    (folder / f"masks/{ODD}.png").write_bytes(encode_mask(resize_mask(mask, (2000, 1500))))
    shutil.copy(folder / f"photos/{ODD}.jpg", folder / "photos/b/copy.JPG")
    for seed, name in enumerate(("a/1", "b/1")):
        pixels, mask = draw_sample(41 + seed, wounds=seed)
        (folder / f"photos/{name}.jpg").write_bytes(encode_jpeg(pixels))
        (folder / f"masks/{name}.png").write_bytes(encode_mask(mask))
    (folder / "photos/cut.jpg").write_bytes(encode_jpeg(pixels)[:9000])
    return folder


def test_predict_writes_upright_full_size_masks_and_names_the_bad_file(clinic, tmp_path):
    done = run("predict", f"{clinic}/photos/", "--out", tmp_path / "out", "--probabilities")
    assert "cut.jpg" in done.stderr
    records = {r["photo"]: r for r in json.loads((tmp_path / "out/predictions.json").read_text())}
    assert list(records) == ["a/1.jpg", f"{ODD}.jpg", "b/1.jpg", "b/copy.JPG"]
    mask, truth = (read_mask(root / f"masks/{ODD}.png") for root in (tmp_path / "out", clinic))
    assert dice(mask, truth) > 0.85
    record, chances = records[f"{ODD}.jpg"], np.load(tmp_path / f"out/probabilities/{ODD}.npy")
    assert chances.shape == (record["height"], record["width"]) == (1500, 2000)
    assert dice(chances > 0.5, truth) > 0.8
    assert record["boxes"][0]["x"] == pytest.approx(np.flatnonzero(mask.any(0))[0], abs=2)


def test_added_masks_are_exported_exactly_even_when_the_folder_has_gone(clinic, tmp_path):
    source, here = shutil.copytree(clinic, tmp_path / "source"), ("-w", tmp_path / "workspace")
    done = run("add", source / "photos", "--masks", source / "masks", *here)
    assert "3 added, 1 already here, 3 with labels, 1 skipped" in done.stdout
    shutil.rmtree(source)
    assert "ledger alone" in run("export", tmp_path / "out", *here).stderr
    records = json.loads((tmp_path / "out/manifest.json").read_text("utf-8"))["photos"]
    assert [r["other_paths"] for r in records] == [[], ["b/copy.JPG"], []]
    assert [len(r["boxes"]) for r in records] == [0, 1, 1]
    for record in records:
        mask = read_mask(tmp_path / "out" / record["mask"])
        assert np.array_equal(mask, read_mask(clinic / record["mask"]))
        with Image.open(tmp_path / "out" / record["photo"]) as photo:
            assert photo.size == mask.shape[::-1] and not photo.getexif()
    assert "already holds files" in refusal("export", tmp_path / "out", *here)
    assert "a/1.jpg or b/1.jpg" in refusal("exclude", "1.jpg", *here)


def test_every_format_is_exported_under_a_name_of_its_own(tmp_path):
    names = ["1.tif", "2.webp", "3.PNG", "4.bmp", "5.heic", "5.heic.jpg"]
    for folder in ("photos", "masks"):
        (tmp_path / folder).mkdir()
    for seed, name in enumerate(names):
        pixels, mask = draw_sample(seed, (160, 120))
        Image.fromarray(pixels).save(tmp_path / "photos" / name)
        (tmp_path / "masks" / f"{name}.png").write_bytes(encode_mask(mask))
    run("add", "photos", "--masks", "masks", cwd=tmp_path)
    run("export", "out", cwd=tmp_path)
    records = json.loads((tmp_path / "out/manifest.json").read_text())["photos"]
    assert len({r["photo"] for r in records}) == len({r["mask"] for r in records}) == len(names)
    for seed, record in enumerate(records):
        pixels, mask = draw_sample(seed, (160, 120))
        assert np.array_equal(read_mask(tmp_path / "out" / record["mask"]), mask)
        written = np.asarray(Image.open(tmp_path / "out" / record["photo"]), int)
        assert np.abs(written - pixels).mean() < 8


def test_a_trained_model_can_be_evaluated(clinic, tmp_path):
    labelled = (clinic / "photos", "--masks", clinic / "masks")
    assert "on 3 photos" in run("train", *labelled, "--out", tmp_path / "model").stdout
    figures = json.loads(run("evaluate", *labelled, "--model", tmp_path / "model", "--json").stdout)
    assert figures["model"] == json.loads((tmp_path / "model/card.json").read_text())["version"]
    assert figures["photos"] == 3 and figures["mean_dice"] > 0.9


@pytest.mark.slow
def test_simulate_leaves_an_ordinary_workspace(samples, tmp_path):
    masks = shutil.copytree(samples / "masks", tmp_path / "masks")
    for path in sorted(masks.iterdir())[:4]:  # Outlines that the starter does not expect.
        path.write_bytes(encode_mask(np.roll(read_mask(path), 45, 1)))
    here = ("-w", tmp_path / "workspace")
    done = run("simulate", samples / "photos", "--masks", masks, "--passes", 2, "--json", *here)
    result = json.loads(done.stdout)
    first, second = result["passes"]
    counts = {"finished", "strict", "looks", "boxed", "boxes", "clicks"}
    assert set(first) == {*counts, "reviewer_seconds", "mean_dice", "seconds"}
    assert first["reviewer_seconds"] == 2 * 8 + 3 * first["clicks"] + 7 * first["boxes"] > 2 * 8
    assert result["yardstick_seconds"] == 2 * 8 + 7 * 9
    assert result["photos"] == first["looks"] == 8 and first["finished"] < 8
    assert second["looks"] == 16 - first["finished"]
    status = json.loads(run("status", "--json", *here).stdout)
    assert status["finished"] == second["finished"]

    predict, name = ("predict", samples / "photos/drawn-00.jpg", "--out"), status["model"]
    assert "its workspace's -w" in refusal(*predict, "a", "--model", name, cwd=tmp_path)
    named = run(*predict, "a", "--model", name, *here, cwd=tmp_path)
    assert name in named.stdout and name != status["rounds"][0]["model"] and not named.stderr
    elsewhere = run(*predict, "b", cwd=tmp_path).stderr
    assert "no workspace" in elsewhere and "has not learnt from your photos" in elsewhere


def test_bad_input_gets_one_line(samples, tmp_path):
    (tmp_path / "empty").mkdir()
    photos, out = samples / "photos", ("--out", tmp_path / "out")
    assert "holds no photos" in refusal("up", tmp_path / "empty", cwd=tmp_path)
    assert "no folder" in refusal("add", tmp_path / "typo", cwd=tmp_path)
    assert "round-manager up PHOTOS" in refusal("status", cwd=tmp_path)
    assert "not a model" in refusal("predict", photos, *out, "--model", "other")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": f"{tmp_path}/empty"}
    line = refusal("predict", photos, *out, env={**os.environ, **offline})
    assert "could not be downloaded" in line and "WOUND_ROUNDS_ENCODER" in line
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]


def test_the_encoder_can_come_from_a_folder(samples, tmp_path):
    from ml_backend.starter.encoder import files_of
    from ml_backend.starter.lessons import ENCODER

    shutil.copy(files_of(ENCODER).folder() / "model.safetensors", tmp_path)
    local = {
        "WOUND_ROUNDS_ENCODER": tmp_path,
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": tmp_path / "no",
    }
    run(
        "predict",
        samples / "photos/drawn-00.jpg",
        "--out",
        tmp_path / "out",
        env=os.environ | local,
    )
    assert read_mask(tmp_path / "out/masks/drawn-00.png").any()


def test_status_does_not_import_torch(samples, tmp_path):
    run("add", samples / "photos", "-w", tmp_path / "workspace")
    command = [sys.executable, "-X", "importtime", "-m", "round_manager", "status"]
    done = subprocess.run([*command, "-w", tmp_path / "workspace"], capture_output=True, text=True)
    assert "0 of 8 photos" in done.stdout and "torch" not in done.stderr
