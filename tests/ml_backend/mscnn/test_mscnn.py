from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from label_config.labels import Finding
from label_config.shapes import Box, size_of
from ml_backend.errors import UserError
from ml_backend.files import FolderCache
from ml_backend.models.card import Card
from ml_backend.models.interface import Example, Training
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import save_model
from ml_backend.mscnn.extractors import frozen_features
from ml_backend.mscnn.model import TERMS, MultiScale
from ml_backend.mscnn.preprocessor import Preprocessor, boxes_to_corners, corners_to_boxes
from ml_backend.mscnn.training import paper_rate
from ml_backend.photos.pictures import Photo
from ml_backend.progress import silently
from ml_backend.registry import load_model
from round_manager.samples import draw_sample


def drawn(seed, wounds, cache=None):
    """With black bars to the left and above, so a box that is not mapped back misses."""
    pixels, mask = draw_sample(seed, (400, 300), wounds)
    pixels, mask = np.pad(pixels, ((60, 0), (150, 0), (0, 0))), np.pad(mask, ((60, 0), (150, 0)))
    return Example(Photo(size_of(mask), lambda: pixels, cache), lambda: Finding.of_mask(mask))


def same_weights(one, other):
    return all(torch.equal(tensor, other[name]) for name, tensor in one.items())


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Wounds and healthy skin in turn: 16 to train on, then 6 to score."""
    cache = tmp_path_factory.mktemp("features")
    return [drawn(seed, 1 - seed % 2, FolderCache(cache / str(seed))) for seed in range(22)]


@pytest.fixture(scope="module")
def base():
    return MultiScale.from_backbones("mscnn")


@pytest.fixture(scope="module")
def trained(base, examples):
    return base.fit(examples[:16], Training(), silently)[0]


def test_preparation_crops_bars_and_removes_colour_and_noise():
    pixels = drawn(0, 1).photo.pixels()
    picture, window = Preprocessor()(pixels)
    noisy, _ = Preprocessor(denoise=False)(pixels)
    coloured, _ = Preprocessor(grey=False)(pixels)
    assert (picture.shape, window) == ((224, 224, 3), Box(150, 60, 400, 300))
    assert not np.ptp(picture, axis=2).any() and np.ptp(coloured, axis=2).any()
    roughness = [abs(np.diff(each.astype(int), axis=1)).mean() for each in (picture, noisy)]
    assert roughness[0] < roughness[1] / 2


def test_boxes_map_to_the_prepared_picture_and_back():
    window, box, on_a_bar = Box(100, 50, 448, 112), Box(120, 60, 40, 30), Box(0, 0, 90, 90)
    corners = boxes_to_corners([box, on_a_bar], window)
    assert corners.tolist() == [[10, 20, 30, 80]]
    assert astuple(*corners_to_boxes(corners, window)) == pytest.approx(astuple(box))
    assert boxes_to_corners([], window).shape == (0, 4)


@pytest.mark.parametrize(
    ("losses", "step", "rate"),
    [
        ([], 0, 1e-4),
        ([1] * 5, 0, 1e-4),
        ([1] * 6, 0, 2e-5),
        ([1, 1, 1, 1, 0.5, 1, 1], 0, 1e-4),
        ([1] * 30, 0, 1e-5),
        ([], 100_000, 5e-5),
    ],
)
def test_the_papers_schedule(losses, step, rate):
    assert paper_rate(losses, step) == pytest.approx(rate)


def test_learns_to_diagnose_and_box_unseen_photos(trained, examples):
    for example in examples[16:]:
        said, truth = next(trained.propose(example.photo)).label, example.label()
        assert (said.size, said.ulcer) == (truth.size, truth.ulcer)
        assert all(max(box.iou(each) for each in said.boxes) > 0.5 for box in truth.boxes)


def test_probabilities_peak_on_the_wound(trained, examples):
    photo, (box,) = examples[16].photo, examples[16].label().boxes
    scores = trained.probabilities(photo)
    assert scores.shape == photo.size[::-1]
    assert scores[box.slices].max() == scores.max() > 0.5


def test_learns_from_diagnoses_alone_and_leaves_the_base(base, examples):
    before = {name: tensor.clone() for name, tensor in base.weights().items()}
    unboxed = [replace(e, label=lambda e=e: replace(e.label(), boxes=())) for e in examples[:16]]
    model, _ = base.fit(unboxed, Training(), silently)
    assert [next(model.propose(e.photo)).label.ulcer for e in examples[16:]] == [True, False] * 3
    assert same_weights(model.heads.boxes.state_dict(), base.heads.boxes.state_dict())
    assert same_weights(before, base.weights())


def test_proposals_differ_and_never_contradict_themselves(base, trained, examples):
    tiny = Photo((3, 2), lambda: np.zeros((2, 3, 3), np.uint8))
    for model in base, trained:
        for photo in examples[16].photo, examples[17].photo, tiny:
            labels = [proposal.label for proposal in model.propose(photo)]
            assert labels[0].ulcer != labels[1].ulcer and len(set(labels)) == len(labels)
            assert all(label.ulcer == bool(label.boxes) for label in labels)


def test_threads_get_the_same_proposals(trained, examples):
    def propose(example):
        return list(trained.propose(example.photo))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(propose, examples)) == list(map(propose, examples))


def test_a_saved_model_needs_no_backbone_files(trained, examples, tmp_path, monkeypatch):
    save_model(trained, Card(terms=TERMS), tmp_path / "model")
    for variable in "WOUND_ROUNDS_RESNET", "WOUND_ROUNDS_VGG":
        monkeypatch.setenv(variable, str(tmp_path / "nothing"))
    photo = examples[16].photo
    loaded = load_model(tmp_path / "model").propose(replace(photo, cache=None))
    assert list(loaded) == list(trained.propose(photo))


def pooled(model, photo):
    return frozen_features(model.extractors, model.preprocessor, photo)[0].pooled[0].cpu()


@pytest.mark.parametrize(("architecture", "values"), [("mscnn-resnet", 2048), ("mscnn-rcnn", 512)])
def test_each_extractor_runs_alone(architecture, values, base, examples):
    model, photo = MultiScale.from_backbones(architecture), examples[0].photo
    assert (len(pooled(model, photo)), len(pooled(base, photo))) == (values, 2048 + 512)
    assert {proposal.label.ulcer for proposal in model.propose(photo)} == {True, False}


def test_the_papers_recipe_trains_the_backbones_and_resumes(base, examples, tmp_path):
    said, some = [], examples[:2]
    training = Training(Recipe.PAPER, epochs=2, checkpoint=tmp_path / "state", say=said.append)
    whole, losses = base.fit(some, replace(training, checkpoint=None), silently)
    base.fit(some, replace(training, epochs=1), silently)
    resumed, resumed_losses = base.fit(some, training, silently)
    assert "more min" in said[0] and "Resuming after epoch 1 of 2." in said
    assert resumed_losses == pytest.approx(losses, rel=1e-3) and len(losses) == 2
    for name in "resnet.layers.conv1.weight", "vgg.layers.features.0.weight":
        assert not torch.equal(whole.weights()[name], base.weights()[name])
    photo = some[0].photo
    assert not np.allclose(pooled(base, photo), pooled(resumed, photo))


def test_a_wrong_backbone_file_is_named(tmp_path, monkeypatch):
    save_file({"other": torch.zeros(1)}, tmp_path / "model.safetensors")
    monkeypatch.setenv("WOUND_ROUNDS_VGG", str(tmp_path))
    with pytest.raises(UserError, match="not a whole copy of timm/vgg16"):
        MultiScale.from_backbones("mscnn-rcnn")
