"""Rounds, training and ONNX, from files that Keras wrote."""

import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

from desk import Desk
from ml_backend.datasets.sets import labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.models.interface import Training
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import read_card
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import read_photo
from ml_backend.progress import silently
from ml_backend.registry import find_model, load_model
from ml_backend.tasks import WOUND
from ml_backend.unet.training import as_input
from round_manager.rounds.steps import admit
from round_manager.status.summary import status
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.records import Kind, Outcome
from running import refusal, run


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WOUND_ROUNDS_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def mobilenet(keras_files):
    return str(keras_files["unet-mobilenet"].whole)


def open_desk(root, samples, base, **settings):
    desk = Desk(create_workspace(root, base, **settings))
    list(admit(desk.workspace, find_photos(samples / "photos"), silently, pytest.fail))
    return desk


@pytest.mark.slow
def test_round_two_starts_from_the_base_and_the_base_can_change(mobilenet, samples, tmp_path):
    stepwise, direct = (open_desk(tmp_path / name, samples, mobilenet) for name in "ab")
    truth = stepwise.true_masks(samples / "masks")
    first, second = list(truth)[:2], list(truth)[2:4]
    stepwise.correct(first, truth)
    round_one = stepwise.next().model
    stepwise.correct(second, truth)
    round_two = stepwise.next().model
    direct.correct(first + second, truth)
    # A version is a hash of the weights: round 1 left no trace in round 2.
    assert direct.next().model == round_two != round_one
    base = read_card(find_model(mobilenet)).version
    assert stepwise.workspace.models.card(round_two).base == base

    assert stepwise.next(base="starter").model.startswith("starter-")
    assert (status(stepwise.workspace).finished, len(stepwise.waiting())) == (4, 4)


def test_the_papers_rounds_review_everything_again(mobilenet, samples, tmp_path):
    desk = open_desk(tmp_path / "paper", samples, mobilenet, recipe=Recipe.PAPER, epochs=1)
    for accepted in (slice(0, 3), slice(3, 5)):
        waiting = sorted(desk.waiting(), key=lambda proposal: proposal.photo)
        assert [each.kind for each in waiting] == [Kind.REVIEW] * 8
        desk.answer(waiting, Outcome.DISCARDED)
        desk.answer(waiting[accepted])
        facts = desk.workspace.models.card(desk.next().model).training
        assert set(facts["photos"]) == {each.photo for each in waiting[accepted]}
    assert [row.finished for row in status(desk.workspace).rounds[:2]] == [3, 2]


def test_the_papers_recipe_resumes_to_the_same_weights(mobilenet, samples, tmp_path):
    def dying(epochs, _step):
        yield epochs[0]
        raise KeyboardInterrupt

    base, said = load_model(find_model(mobilenet)), []
    whole = Training(Recipe.PAPER, epochs=3)
    resumable = replace(whole, checkpoint=tmp_path / "state", say=said.append)
    with labelled_set(
        samples / "photos", Labels(samples / "masks"), WOUND, silently, print
    ) as found:
        examples = list(found.examples.values())[:2]
        expected, losses = base.fit(examples, whole, silently)
        with pytest.raises(KeyboardInterrupt):
            base.fit(examples, resumable, dying)
        resumed, resumed_losses = base.fit(examples, resumable, silently)
    assert "more min" in said[0] and "after epoch 1 of 3" in said[1]
    assert resumed_losses == losses
    assert all(torch.equal(resumed.weights()[k], v) for k, v in expected.weights().items())
    assert not torch.equal(resumed.network.encoder.stem.weight, base.network.encoder.stem.weight)


@pytest.mark.slow
def test_onnx_runtime_gives_the_same_masks(mobilenet, samples, tmp_path):
    labelled = (samples / "photos", "--masks", samples / "masks", "--onnx")
    assert "needs a U-Net" in refusal("train", *labelled, "--out", tmp_path / "model")
    run("train", *labelled, "--base", mobilenet, "--out", tmp_path / "model")
    network = load_model(tmp_path / "model").network.cpu()
    session = onnxruntime.InferenceSession(tmp_path / "model" / "model.onnx")
    areas = []
    for path in (samples / "photos").iterdir():
        photo = as_input(read_photo(path)[0], 224)[None]
        (chances,) = session.run(["probability"], {"photo": photo.numpy()})
        expected = network(photo).sigmoid().detach().numpy()
        assert np.abs(chances - expected).max() < 1e-4
        decided = np.abs(expected - 0.5) > 1e-5
        assert np.array_equal((chances > 0.5)[decided], (expected > 0.5)[decided])
        areas.append((expected > 0.5).mean())
    assert 0 < np.mean(areas) < 1


@pytest.mark.parametrize("architecture", ["unet-efficientnet", "unet-semantic"])
def test_predict_takes_a_keras_file(keras_files, architecture, tmp_path):
    from PIL import Image

    files = keras_files[architecture]
    Image.fromarray((files.photos[0] * 255).round().astype(np.uint8)).save(tmp_path / "1.png")
    out = ("--out", tmp_path / "out", "--probabilities")
    assert architecture in run("predict", tmp_path / "1.png", "--model", files.weights, *out).stdout
    assert (
        np.abs(np.load(tmp_path / "out/probabilities/1.npy") - files.probabilities[0]).max() < 1e-3
    )
    assert json.loads((tmp_path / "out/predictions.json").read_text())[0]["width"] == 256
