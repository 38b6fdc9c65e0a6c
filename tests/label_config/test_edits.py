"""The label and the gestures that are read from what the editor holds."""

import json

import numpy as np
import pytest
from hypothesis import given

from label_config.edits import Action, read_finding_edit, read_mask_edit
from label_config.labels import Finding
from label_config.results import Wound, split_wounds, write_label, write_no_wound, write_wounds
from label_config.rle import ResultError
from label_config.shapes import Box, Click, Prompt, Region, draw_regions, size_of
from strategies import masks

SIZE, LEFT, RIGHT = (100, 60), Box(10, 10, 30, 30), Box(70, 10, 20, 20)


def filled(*boxes):
    return draw_regions((Region(box, 0) for box in boxes), SIZE)


OPENED = filled(LEFT, RIGHT)
left, right = split_wounds(OPENED)
boxed = Wound.outlined(left.id, filled(LEFT.grown(0.1)), Prompt(LEFT))


@given(masks())
def test_an_untouched_proposal_has_no_gesture(mask):
    edit = read_mask_edit(write_label(mask), size_of(mask), mask, said_empty=True)
    assert np.array_equal(edit.label, mask) and edit.gestures == []


@pytest.mark.parametrize(
    ("wounds", "actions"),
    [
        ([left], [Action.REMOVE]),
        ([boxed, right], [Action.BOX]),
        ([Wound.outlined("wound-2", boxed.mask, Prompt(LEFT)), right], [Action.BOX]),
        (
            [Wound(boxed.id, left.mask, boxed.prompt, boxed.outline), right],
            [Action.BOX, Action.PAINT],
        ),
        (
            [left, Wound.outlined(right.id, boxed.mask, Prompt(clicks=[Click(5, 5, True)]))],
            [Action.ADD],
        ),
        ([left, Wound(right.id, filled(RIGHT.grown(-0.1)))], [Action.PAINT]),
        ([left, right, Wound("x7", filled(Box(0, 50, 5, 5)))], [Action.PAINT]),
    ],
)
def test_each_gesture_leaves_its_trace(wounds, actions):
    results = json.loads(json.dumps(write_wounds(wounds)))
    assert [
        each.action for each in read_mask_edit(results, SIZE, OPENED, False).gestures
    ] == actions


def test_no_wound_must_be_said():
    for opened in (OPENED, filled(), None):
        with pytest.raises(ResultError, match="was not chosen"):
            read_mask_edit([], SIZE, opened, said_empty=False)
        assert not read_mask_edit(write_no_wound(SIZE), SIZE, opened, False).label.any()


def test_a_region_with_another_label_is_refused():
    brush = write_wounds([left])[0]
    ruler = {**brush, "value": {**brush["value"], "brushlabels": ["ruler"]}}
    with pytest.raises(ResultError, match="not labelled wound"):
        read_mask_edit([ruler], SIZE, OPENED, False)


@pytest.mark.parametrize(
    ("boxes", "actions"),
    [
        ([LEFT, RIGHT], []),
        ([LEFT], [Action.REMOVE]),
        ([LEFT.grown(0.1), RIGHT], [Action.BOX]),
        ([], [Action.FLIP]),
    ],
)
def test_the_gestures_on_a_finding(boxes, actions):
    opened, left = (Finding.of(SIZE, bool(each), each) for each in ([LEFT, RIGHT], boxes))
    edit = read_finding_edit(write_label(left), SIZE, opened)
    assert edit.label == left and [each.action for each in edit.gestures] == actions
