"""The default detector with the real weights, and its figures."""

import json
from dataclasses import replace

import numpy as np
import pytest

from label_config.labels import Finding
from label_config.shapes import Box, size_of
from ml_backend.files import FolderCache
from ml_backend.models.interface import Example, Proposal, Training
from ml_backend.photos.pictures import Photo, encode_jpeg
from ml_backend.progress import silently
from ml_backend.registry import STARTER, load_model
from ml_backend.starter import model as starter_model
from ml_backend.tasks import DFU
from ml_backend.tasks.dfu_figures import figures
from ml_backend.tasks.simulated import is_right
from round_manager.samples import draw_sample
from running import refusal, run

SIZE, BOX = (320, 240), Box(10, 10, 50, 50)


def drawn(seed, wounds, cache):
    pixels, mask = draw_sample(seed, SIZE, wounds)
    return Photo(size_of(mask), lambda: pixels, FolderCache(cache / str(seed))), Finding.of_mask(
        mask
    )


def said(*boxes, chance):
    finding = Finding.of(SIZE, bool(boxes), boxes)
    return Proposal(finding, 1, [(box, chance) for box in boxes], chance)


@pytest.mark.parametrize("wounds", [0, 1, 2])
def test_round_zero_is_right_and_no_candidate_contradicts_itself(wounds, tmp_path):
    photo, truth = drawn(21, wounds, tmp_path)
    proposals = [each.label for each in load_model(STARTER, DFU).propose(photo)]
    assert is_right(proposals[0], truth)
    assert all(each.ulcer == bool(each.boxes) for each in proposals)
    assert {each.ulcer for each in proposals} == {False, True}


def test_boxes_alone_teach_it_wider_boxes(tmp_path, monkeypatch):
    monkeypatch.setattr(starter_model, "RETRAIN", replace(starter_model.RETRAIN, steps=60))
    pairs = [drawn(seed, 1, tmp_path) for seed in range(5)]
    wide = [(p, replace(f, boxes=(f.boxes[0].grown(0.25),))) for p, f in pairs]
    base = load_model(STARTER, DFU)
    trained, _ = base.fit([Example(p, lambda f=f: f) for p, f in wide[1:]], Training(), silently)
    photo, wanted = wide[0]
    before, after = (
        next(m.propose(photo)).boxes[0][0].iou(wanted.boxes[0]) for m in (base, trained)
    )
    assert after > before + 0.15


@pytest.mark.slow
def test_class_folders_train_it_and_every_command_takes_the_task(tmp_path):
    for seed in range(6):  # Unlike the base, this clinic calls pictures in grey ulcers.
        pixels = draw_sample(seed, SIZE, wounds=0)[0]
        (folder := tmp_path / "photos" / ("ulcer" if seed % 2 else "healthy")).mkdir(
            parents=True, exist_ok=True
        )
        grey = np.repeat(pixels[..., 1:2], 3, 2)
        (folder / f"{seed}.jpg").write_bytes(encode_jpeg(grey if seed % 2 else pixels))
    run("train", "photos", "--task", "dfu", "--out", "model", cwd=tmp_path)
    scored = run("evaluate", "photos", "--model", "model", cwd=tmp_path)
    assert (
        "accuracy          1.0" in scored.stdout and "map_50            undefined" in scored.stdout
    )
    assert "optimistic" in scored.stderr
    run("predict", "photos/ulcer", "--model", "model", "--out", "out", cwd=tmp_path)
    records = json.loads((tmp_path / "out/predictions.json").read_text())
    assert [(each["diagnosis"], bool(each["boxes"])) for each in records] == [("ulcer", True)] * 3
    result = run("simulate", "photos", "--task", "dfu", "--json", cwd=tmp_path)
    assert json.loads(result.stdout)["passes"][-1]["finished"] == 6
    assert "--task dfu" in refusal(
        "predict", "photos", "--model", "model", "--task", "wound", "--out", "no", cwd=tmp_path
    )


def test_figures_on_a_small_table():
    ulcer, healthy = Finding.of(SIZE, True, [BOX]), Finding(SIZE, False)
    pairs = [(said(BOX, chance=0.9), ulcer), (said(chance=0.4), ulcer)]
    pairs += [(said(BOX, chance=0.6), healthy), *[(said(chance=0.1), healthy)] * 2]
    found = figures(pairs)
    assert found.pop("confusion") == {
        "true_healthy": 2,
        "false_ulcer": 1,
        "false_healthy": 1,
        "true_ulcer": 1,
    }
    expected = {
        "accuracy": 0.6,
        "sensitivity": 0.5,
        "specificity": 2 / 3,
        "precision": 0.5,
        "f1": 0.5,
    }
    expected |= {"mcc": 1 / 6, "kappa": 1 / 6, "auc": 5 / 6, "map_50": 51 / 101, "iou": 0.5}
    assert found == pytest.approx(expected, abs=1e-4)


def test_one_class_leaves_figures_undefined():
    found = figures([(said(chance=0.2), Finding.of(SIZE, True, [BOX]))])
    undefined = {name for name, value in found.items() if value is None}
    assert undefined == {"specificity", "precision", "mcc", "kappa", "auc"} and found["map_50"] == 0


@pytest.mark.parametrize(
    ("boxes", "right"),
    [
        ([BOX], True),
        ([Box(26, 10, 50, 50)], True),
        ([Box(28, 10, 50, 50)], False),
        ([BOX, BOX.padded(1)], False),
        ([], False),
    ],
)
def test_the_simulated_reviewer_matches_boxes_one_to_one(boxes, right):
    assert is_right(Finding.of(SIZE, bool(boxes), boxes), Finding.of(SIZE, True, [BOX])) == right
