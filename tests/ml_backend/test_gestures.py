"""The gestures' laws, in any order and whatever the model answers."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from label_config.edits import Action, Step
from label_config.results import changed_wounds, split_wounds
from label_config.shapes import Box, Click, empty_mask, find_regions, region_at, size_of
from ml_backend.files import FolderCache
from ml_backend.gestures import Outliner, apply_prompt, mend_boxes, mend_mask
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import Photo, resize
from ml_backend.registry import find_base, load_model
from ml_backend.suggestions import Editor
from round_manager.samples import draw_sample
from strategies import masks

SIZE = (100, 60)
LEFT, RIGHT = Box(10, 10, 30, 30), Box(70, 10, 20, 20)
points = st.tuples(st.floats(-10, 50), st.floats(-10, 50))


def steps(*actions):
    def of(action):
        radius = st.floats(0.5, 6) if action in (Action.PAINT, Action.ERASE) else st.just(0)
        return st.builds(Step, st.just(action), st.lists(points, min_size=1, max_size=4), radius)

    return st.lists(st.sampled_from(actions).flatmap(of), max_size=8)


def filled(*boxes):
    mask = empty_mask(SIZE)
    for box in boxes:
        mask[box.slices] = True
    return mask


def drag(box):
    return Step(Action.BOX, [(box.x + box.width, box.y), (box.x, box.y + box.height)])


@dataclass
class Wild:
    """Answers with noise, anywhere on the photo."""

    rng: np.random.Generator
    shape: tuple
    answer: np.ndarray | None = None

    def in_box(self, *_):
        self.answer = self.rng.random(self.shape) < self.rng.choice([0, 0.1, 0.9])
        return self.answer

    at_click = in_box


class Filling:
    def in_box(self, box):
        return filled(box)


def mended(mask, *taken):
    for done, step in enumerate(taken):
        mask = mend_mask(mask, step, [each.gesture for each in taken[:done]], Filling())
    return mask


@given(masks(), steps(*sorted(set(Action) - {Action.CLEAR, Action.FLIP})), st.integers(0, 99))
def test_each_step_keeps_its_law(mask, taken, seed):
    model, earlier = Wild(np.random.default_rng(seed), mask.shape), []
    for step in (each.within(size_of(mask)) for each in taken):
        before, untouched = mask, mask.copy()
        mask = mend_mask(before, step, earlier, model)
        earlier.append(step.gesture)
        assert np.array_equal(before, untouched)
        if step.action in (Action.ADD, Action.PAINT):
            assert (mask >= before).all()
        elif step.action != Action.BOX:
            assert (mask <= before).all()
        if step.radius:
            near = np.zeros_like(mask)
            near[step.box.padded(2).slices] = True
            assert np.array_equal(mask[~near], before[~near])
            for x, y in step.points:
                if 0 <= x < mask.shape[1] and 0 <= y < mask.shape[0]:
                    assert mask[int(y), int(x)] == (step.action == Action.PAINT)
        elif step.action == Action.KEEP:
            assert len(find_regions(mask)) == before.any()
            assert not mask.any() or np.array_equal(mask, region_at(before, np.argwhere(mask)[0]))
        elif step.action == Action.BOX and model.answer.any():
            assert (mask >= model.answer).all() and (mask <= before | model.answer).all()
            boxed = np.zeros_like(mask)
            boxed[step.box.slices] = True
            for wound in find_regions(before):
                old = (mask & ~model.answer)[wound.box.slices][wound.mask]
                assert not (boxed[wound.box.slices][wound.mask].all() and old.any())
        elif step.action == Action.BOX:
            assert np.array_equal(mask, before)


@given(steps(Action.BOX, Action.REMOVE, Action.KEEP))
def test_each_step_on_boxes_keeps_its_law(taken):
    boxes, earlier = [LEFT], []
    for step in (each.within(SIZE) for each in taken):
        before, boxes = boxes, mend_boxes(boxes, step, earlier)
        earlier.append(step.gesture)
        if step.action == Action.BOX:
            *others, new = boxes
            assert new == step.box and set(others) <= set(before)
            assert all(old in others for old in before if not old.shared(new))
            assert all(old.iou(new) <= 0.5 for old in others)
        elif step.action == Action.REMOVE:
            hit = any(box.contains(*step.points[0]) for box in before)
            assert set(boxes) <= set(before) and len(boxes) == len(before) - hit
        else:
            assert set(boxes) <= set(before) and len(boxes) == bool(before)


def test_a_box_replaces_what_it_is_drawn_over_and_keeps_other_wounds():
    clipped = Box(38, 38, 20, 20)
    proposed = filled(Box(5, 5, 20, 20), Box(30, 30, 5, 5), RIGHT, clipped)
    assert np.array_equal(mended(proposed, drag(LEFT)), filled(LEFT, RIGHT, clipped))


def test_a_tight_box_replaces_a_loose_one():
    tight = LEFT.grown(-0.3)
    assert np.array_equal(mended(filled(RIGHT), drag(LEFT), drag(tight)), filled(tight, RIGHT))
    around = filled(LEFT) & ~filled(tight.padded(1), Box(24, 0, 2, 25))
    assert np.array_equal(mended(around, drag(tight)), filled(tight))
    assert mend_boxes([LEFT, RIGHT], drag(tight), []) == [RIGHT, tight]


def test_a_box_on_a_neighbour_spares_the_wound_that_was_just_boxed():
    corner = Box(34, 34, 9, 9)
    assert np.array_equal(mended(filled(), drag(LEFT), drag(corner)), filled(LEFT, corner))
    assert np.array_equal(mended(filled(LEFT), drag(corner)), filled(corner))


def test_one_step_keeps_the_last_wound_or_else_the_largest():
    keep, small = Step(Action.KEEP, []), Box(50, 45, 6, 6)
    assert np.array_equal(mended(filled(LEFT, RIGHT), keep), filled(LEFT))
    assert np.array_equal(mended(filled(LEFT), drag(RIGHT), drag(small), keep), filled(small))
    assert mend_boxes([RIGHT, LEFT], keep, []) == [LEFT]
    assert mend_boxes([RIGHT, LEFT], keep, [drag(RIGHT).gesture]) == [RIGHT]


def test_the_stock_editor_is_sent_only_what_changed_under_the_ids_that_it_has():
    left, _ = before = split_wounds(filled(LEFT, RIGHT))
    (redone,) = changed_wounds(before, filled(LEFT.grown(0.1), RIGHT), [LEFT])
    assert redone.id == left.id
    news = [changed_wounds(before, filled(LEFT, RIGHT, Box(x, 50, 5, 5)), []) for x in (0, 9)]
    assert len({wound.id for wound in [*before, *news[0], *news[1]]}) == 4


def test_the_stock_editor_keeps_both_wounds_that_are_boxed_out_of_one_region():
    outliner = SimpleNamespace(in_box=filled, photo=SimpleNamespace(size=size_of(filled())))
    proposed, editor = (
        split_wounds(filled(LEFT, RIGHT) | filled(Box(LEFT.x, RIGHT.y + 1, RIGHT.x, 1))),
        Editor(),
    )
    assert len(proposed) == 1

    def ids(*boxes):
        return [each["id"] for each in editor.answer(proposed, boxes, outliner)]

    assert ids(LEFT) == ["wound-0"]
    assert len(both := ids(LEFT, RIGHT)) == 2  # The first was not confirmed, so it is sent again.
    assert ids(RIGHT.grown(0.1)) == both[1:]
    editor = Editor()
    assert ids(LEFT) + ids(RIGHT) == both


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    pixels, truth = draw_sample(3, (500, 300), wounds=2)
    photo = Photo((500, 300), lambda: pixels, FolderCache(tmp_path_factory.mktemp("features")))
    model = load_model(find_base(None, None, None)[0])
    return Outliner(photo, lambda: model), truth


def test_a_real_click_adds_a_missed_wound_or_half_and_removes_a_stray(sample):
    outliner, truth = sample
    box = find_regions(truth)[0].box
    half, stray = Box(box.x, box.y, box.width / 2, box.height), Box(5, 200, 12, 12)
    for wrong, adds in ((box, True), (half, True), (stray, False)):
        mask = truth.copy()
        mask[wrong.slices] = not adds
        y, x = np.argwhere(mask != truth).mean(0)
        assert dice(after := apply_prompt(mask, Click(x, y, adds), outliner), truth) > 0.9
        assert adds or np.array_equal(after, truth)


def test_a_real_click_always_changes_its_pixel_and_never_floods_the_photo(sample):
    (outliner, truth), rng = sample, np.random.default_rng(0)
    places = [(250, 150), (0, 0), (499, 299), *rng.permutation(np.argwhere(truth))[:4, ::-1]]
    for x, y in [*places, *rng.integers(0, (500, 300), (5, 2))]:
        after = apply_prompt(truth, Click(x + 0.5, y + 0.5, not truth[y, x]), outliner)
        assert after[y, x] != truth[y, x] and after.mean() < 0.6


@pytest.mark.parametrize("size", [(1, 1), (37, 53), (640, 9)])
def test_real_clicks_on_odd_sizes(sample, size):
    pixels = resize(sample[0].photo.pixels(), size)
    outliner, mask = Outliner(Photo(size, lambda: pixels), sample[0].model), empty_mask(size)
    for adds in (True, False):
        mask = apply_prompt(mask, Click(0.5, 0.5, adds), outliner)
        assert mask[0, 0] == adds
