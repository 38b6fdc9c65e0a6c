"""The shipped weights, on drawn pictures."""

import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from label_config.shapes import Box, bounding_box, size_of
from ml_backend.errors import UserError
from ml_backend.files import FolderCache
from ml_backend.models.interface import Example, Training
from ml_backend.models.metrics import dice
from ml_backend.models.store import read_card, save_model
from ml_backend.photos.pictures import Photo, resize
from ml_backend.progress import silently
from ml_backend.registry import STARTER, load_model
from ml_backend.starter.completion import lift
from ml_backend.starter.pretrain import make_lessons, pretrain
from ml_backend.starter.training import Schedule
from ml_backend.starter.views import close_up_window, photo_view
from ml_backend.tasks import WOUND
from ml_backend.trainer import fit_from_base
from round_manager.samples import draw_sample, write_samples
from running import released_code


@pytest.fixture(scope="module")
def starter():
    return load_model(STARTER)


def photo_of(pixels, cache=None):
    return Photo(size_of(pixels), lambda: pixels, cache and FolderCache(cache))


def test_it_finds_a_wound_with_or_without_black_bars(starter):
    pixels, truth = draw_sample(20)
    assert dice(next(starter.propose(photo_of(pixels))).label, truth) > 0.85
    bars = ((0, 200), (50, 0))
    padded = next(starter.propose(photo_of(np.pad(pixels, (*bars, (0, 0))))))
    assert dice(padded.label, np.pad(truth, bars)) > 0.85


def test_healthy_skin_gets_no_mask(starter):
    assert not next(starter.propose(photo_of(draw_sample(21, wounds=0)[0]))).label.any()


@pytest.mark.parametrize("size", [(1, 1), (37, 53), (1280, 9)])
def test_odd_sizes_work(starter, size):
    photo = photo_of(resize(draw_sample(22)[0], size))
    assert size_of(next(starter.propose(photo)).label) == size
    assert size_of(starter.outline(photo, Box(0, 0, 1, 1))) == size


def test_cached_features_give_the_same_mask_without_the_photo(starter, tmp_path):
    pixels, _ = draw_sample(23)
    first = next(starter.propose(photo_of(pixels, tmp_path)))
    again = next(starter.propose(Photo(size_of(pixels), pytest.fail, FolderCache(tmp_path))))
    assert np.array_equal(first.label, again.label)


def test_a_box_outlines_the_wound(starter):
    pixels, truth = draw_sample(24)
    for outline in (starter.outline, starter.own_outline):
        assert dice(outline(photo_of(pixels), bounding_box(truth)), truth) > 0.9


def test_a_retrain_learns_a_new_convention_and_leaves_the_base_alone(starter, tmp_path):
    def example(seed):
        pixels, truth = draw_sample(seed)
        wide = np.zeros_like(truth)
        wide[bounding_box(truth).grown(0.25).slices] = True
        return Example(photo_of(pixels, tmp_path / str(seed)), lambda: wide)

    *examples, unseen = map(example, range(30, 36))
    before = next(starter.propose(unseen.photo)).label
    trained, losses = starter.fit(examples, Training(), silently)
    after = next(trained.propose(unseen.photo)).label
    assert np.mean(losses[-10:]) < np.mean(losses[:10])
    assert dice(after, unseen.label()) > dice(before, unseen.label()) + 0.15
    assert np.array_equal(next(starter.propose(unseen.photo)).label, before)

    card = save_model(trained, read_card(STARTER), tmp_path / "model")
    assert card.version != read_card(STARTER).version
    assert np.array_equal(next(load_model(tmp_path / "model").propose(unseen.photo)).label, after)


def test_the_first_releases_starter_still_works_and_is_retrained_into_the_new_format(tmp_path):
    released_code(tmp_path)
    card = read_card(folder := tmp_path / "ml_backend/starter/weights")
    assert (card.format, card.encoder.blocks) == (1, (3, 6, 9))
    pixels, truth = draw_sample(20)
    photo, old = photo_of(pixels, tmp_path / "cache"), load_model(folder)
    assert dice(next(old.propose(photo)).label, truth) > 0.85
    examples = {"a": Example(photo, lambda: truth)}
    fit = fit_from_base(WOUND, old, card, examples, [0], Training(), silently)
    save_model(fit.model, fit.card, tmp_path / "model")
    written = json.loads((tmp_path / "model/card.json").read_text())
    assert (written["format"], written["encoder"]) == (2, card.encoder.model_dump(mode="json"))
    assert dice(next(load_model(tmp_path / "model").propose(photo)).label, truth) > 0.85


def test_other_blocks_never_get_these_cached_features(starter, tmp_path):
    photo, deeper = photo_of(draw_sample(20)[0], tmp_path), {"blocks": (3, 6, 12)}
    ours, theirs = starter.view(photo), photo_view(starter.encoder.model_copy(update=deeper), photo)
    assert torch.equal(ours.codes[..., :768], theirs.codes[..., :768])
    assert not torch.equal(ours.codes, theirs.codes)


def test_a_doubtful_part_is_completed_only_where_it_resembles_the_wound():
    features, logits = torch.zeros(20, 20, 2), np.full((200, 200), -9, np.float32)
    features[..., 0], features[4:16, 4:16] = 1, torch.tensor([0.0, 1])
    logits[40:160, 40:100] = 9
    assert not lift(logits, features).any()
    logits[40:160, 100:160] = logits[180:] = -2
    assert dice(logits + lift(logits, features) > 0, np.pad(np.ones((120, 120), bool), 40)) > 0.97


@pytest.mark.parametrize(("wounds", "views"), [(1, 1), (0, 2)])
def test_a_photo_is_searched_more_finely_only_if_it_seems_to_have_no_wound(
    starter, tmp_path, wounds, views
):
    next(starter.propose(photo_of(draw_sample(21, wounds=wounds)[0], tmp_path)))
    assert len(list(tmp_path.glob("*whole*"))) == views


def test_damaged_weights_are_refused(tmp_path):
    shutil.copytree(STARTER, tmp_path / "model")
    (tmp_path / "model" / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="does not match its card"):
        load_model(tmp_path / "model")


@pytest.mark.slow
def test_training_from_scratch_learns(tmp_path):
    write_samples(tmp_path, 2)
    lessons = make_lessons(tmp_path / "photos", tmp_path / "masks", 0)
    model = pretrain(lessons, 0, Schedule(100, 8, 3e-3, 0.35, from_scratch=True))
    pixels, truth = draw_sample(0)
    assert dice(next(model.propose(photo_of(pixels))).label, truth) > 0.7


@given(*[st.integers(0, 300)] * 2, *[st.integers(1, 300)] * 2)
def test_a_close_up_holds_its_wound_and_stays_in_the_photo(x, y, width, height):
    window = close_up_window(Box(x + 20, y, width, height), Box(20, 0, 600, 900))
    assert 20 <= window.x <= x + 20 and x + 20 + width <= window.x + window.width + 1 <= 621
    assert 0 <= window.y <= y and y + height <= window.y + window.height + 1 <= 901
