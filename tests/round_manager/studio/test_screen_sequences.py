"""Seeded runs of gestures, undo and hide in a browser. The export is what was last on screen."""

import random
import time
from dataclasses import astuple

import numpy as np
import pytest

from firefox_page import firefox_page
from label_config.shapes import Box
from running import exported, some_photos

STEPS = 14


class Run:
    """Presses at random, and holds the screen to the laws and to a history of its own."""

    def __init__(self, page, seed, masks):
        self.page, self.rng, self.masks = page, random.Random(seed), masks

    def photo(self):
        """Mend and accept one photo. Returns its name, and what was on screen."""
        page, name = self.page, self.page.wait_for_photo()["name"]
        self.history, self.undone = [self.screen()], []
        moves = [self.click, self.click, self.box, self.box, self.undo, self.undo, self.redo]
        moves += [self.clear, self.keep, self.hide, self.close_view]
        for _ in range(STEPS):
            self.rng.choice(moves + [self.stroke if self.masks else self.flip] * 2)()
            assert self.screen() == self.history[-1]
        if page.text("words") == "nothing marked":
            self.refused("Nothing is marked")
            self.clear()
        if page.is_on("hide"):
            self.refused("out of sight")
        self.whole_view()
        assert bool(page.frame_of("#rounds-edge")) == page.mask().any()
        seen = page.mask() if self.masks else page.finding()
        page.leave(lambda: page.push("accept", settle=False))
        return name, seen

    def screen(self):
        return self.page.path(), self.page.text("words")

    def do(self, name, key):
        by_key = not self.page.touch and self.rng.random() < 0.5
        self.page.press(key) if by_key else self.page.push(name)

    def step(self, action):
        """Returns the mask before and after."""
        before = self.page.mask()
        action()
        if self.screen() != self.history[-1]:
            self.history.append(self.screen())
            self.undone = []
        return before, self.page.mask()

    def refused(self, words):
        time.sleep(0.6)
        self.do("accept", "a")
        assert words in self.page.text("message")

    def place(self, inside=False):
        """A point that is in view, and not on the label's edge."""
        mask, stage = self.page.mask(), self.page.frame_of("#rounds-stage")
        photo = self.page.frame_of(".lsf-image img")
        view = Box(stage.x - photo.x, stage.y - photo.y, stage.width, stage.height).padded(-2)
        view = view.scaled(*[mask.shape[1] / photo.width] * 2)
        for attempt in range(10_000):
            y, x = (self.rng.randrange(8, side - 8) for side in mask.shape)
            near = mask[y - 3 : y + 4, x - 3 : x + 4]
            clear = near.all() or not (near.any() or (inside and attempt < 5000))
            if clear and view.contains(x, y):
                return x, y
        raise AssertionError("no part of the photo is in view")

    def click(self):
        x, y = self.place(inside=self.rng.random() < 0.5)
        before, after = self.step(lambda: self.page.click(x, y))
        assert (after <= before).all() if before[y, x] else (after >= before).all()
        if self.masks:
            assert (after != before)[y - 2 : y + 3, x - 2 : x + 3].any()
        elif not before[y, x]:
            assert np.array_equal(after, before)

    def box(self):
        self.step(lambda: self.page.drag(self.place(), self.place()))

    def stroke(self):
        tool, path = self.rng.choice(["paint", "erase"]), [self.place(inside=True), self.place()]
        self.do(tool, tool[0])
        before, after = self.step(lambda: self.page.drag(*path))
        self.do(tool, tool[0])
        assert (after >= before).all() if tool == "paint" else (after <= before).all()
        assert all(after[y, x] == (tool == "paint") for x, y in path)

    def clear(self):
        assert not self.step(lambda: self.do("clear", "n"))[1].any()
        assert self.page.text("words") in ("no wound", "healthy")

    def flip(self):
        boxed = [path for path, _ in self.history if path]
        before, after = self.step(lambda: self.do("flip", "f"))
        assert not after.any() if before.any() or not boxed else self.screen()[0] == boxed[-1]

    def keep(self):
        before, after = self.step(lambda: self.do("keep", "k"))
        assert (after <= before).all() and after.any() == before.any()

    def undo(self):
        self.do("undo", "Control+z")
        if len(self.history) > 1:
            self.undone.append(self.history.pop())

    def redo(self):
        self.page.press("Control+Shift+z")
        if self.undone:
            self.history.append(self.undone.pop())

    def hide(self):
        self.do("hide", "h")

    def close_view(self):
        self.do("close", "z")

    def whole_view(self):
        if self.page.is_on("close"):
            self.close_view()


def review(page, seeds, masks=True):
    seen = dict(Run(page, seed, masks).photo() for seed in seeds)
    assert not [error for error in page.errors if "/review/" in error]
    return seen


SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (100, 200, 300))]


@pytest.mark.parametrize("first", SEEDS)
@pytest.mark.slow
def test_masks_by_mouse_by_touch_and_in_firefox(first, start_up, open_page, samples, tmp_path):
    up, seen = start_up(some_photos(samples, tmp_path / "photos", 6)), {}
    for number, touch in enumerate([False, True]):
        page = open_page(up, touch=touch)
        seen |= review(page, [first + 2 * number, first + 2 * number + 1])
        page.page.close()
    with firefox_page(up.url, tmp_path / "firefox") as page:
        seen |= review(page.log_in(up.login["email"], up.login["password"]), [first + 4, first + 5])
    masks = exported(up, tmp_path / "out")
    assert masks.keys() == seen.keys()
    assert all(np.array_equal(masks[name][0], mask) for name, mask in seen.items())


@pytest.mark.parametrize("first", SEEDS)
@pytest.mark.slow
def test_foot_ulcers_by_mouse_and_by_touch(first, start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 6), task="dfu")
    seen = review(open_page(up), range(first, first + 4), masks=False)
    seen |= review(open_page(up, touch=True), range(first + 4, first + 6), masks=False)
    records = exported(up, tmp_path / "out")
    assert records.keys() == seen.keys()
    for name, finding in seen.items():
        record = records[name][1]
        boxes = sorted(
            [box[side] for side in ("x", "y", "width", "height")] for box in record["boxes"]
        )
        assert record["diagnosis"] == finding.diagnosis
        assert boxes == [pytest.approx(astuple(box), abs=0.02) for box in finding.boxes]
