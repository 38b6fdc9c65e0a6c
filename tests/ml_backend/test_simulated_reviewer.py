from types import SimpleNamespace

import numpy as np

from label_config.edits import Action
from label_config.shapes import Box, empty_mask
from ml_backend.tasks import WOUND
from ml_backend.tasks.simulated import Effort, draw_boxes, is_strict, review

SIZE = (400, 400)


def filled(*boxes):
    mask = empty_mask(SIZE)
    for box in boxes:
        mask[box.slices] = True
    return mask


def test_it_accepts_from_dice_085_and_empty_against_empty():
    reference, rng = filled(Box(0, 0, 100, 100)), np.random.default_rng(0)
    assert review(rng, filled(Box(15, 0, 100, 100)), reference, None).accepted
    assert not review(rng, filled(Box(16, 0, 100, 100)), reference, None).accepted
    assert review(rng, filled(), filled(), None).accepted


def test_it_boxes_regions_of_five_percent_with_three_percent_noise():
    reference = filled(Box(50, 50, 100, 200), Box(300, 300, 40, 40), Box(300, 10, 20, 20))
    rng = np.random.default_rng(0)
    draws = [draw_boxes(rng, reference) for _ in range(200)]
    assert {len(boxes) for boxes in draws} == {2}
    assert 2.5 < np.std([boxes[0].x for boxes in draws]) < 3.5
    assert 5 < np.std([boxes[0].y + boxes[0].height for boxes in draws]) < 7


def test_it_clicks_first_and_that_may_be_all():
    reference = filled(Box(50, 50, 100, 100))
    model = SimpleNamespace(at_click=lambda mask, click: reference)
    result = review(np.random.default_rng(0), filled(), reference, model)
    assert [gesture.action for gesture in result.gestures] == [Action.ADD]
    assert result.accepted and result.effort.seconds == 2 + 3


def test_no_wound_costs_a_click():
    result = review(np.random.default_rng(0), filled(Box(0, 0, 9, 9)), filled(), SimpleNamespace())
    assert result.accepted and not result.mask.any() and result.effort == Effort(clicks=1)


def test_it_undoes_the_click_boxes_gives_up_after_two_more_and_pays_for_all():
    reference, answer = filled(Box(50, 50, 100, 100)), filled(Box(50, 50, 10, 10))
    model = SimpleNamespace(in_box=lambda box: answer, at_click=lambda mask, click: answer)
    result = review(np.random.default_rng(0), filled(), reference, model)
    assert [gesture.action for gesture in result.gestures] == [Action.BOX, Action.ADD, Action.ADD]
    assert not result.accepted and np.array_equal(result.mask, answer)
    assert result.effort.seconds == 2 + 3 * 3 + 7


def test_the_yardstick_is_a_look_and_a_box_for_each_wound():
    two = filled(Box(50, 50, 100, 200), Box(300, 300, 40, 40))
    assert [WOUND.yardstick(mask).seconds for mask in (filled(), two)] == [2, 2 + 2 * 7]


def test_strict_means_no_region_missed_and_none_stray():
    main, small, speck = Box(0, 0, 100, 100), Box(200, 200, 5, 5), Box(300, 300, 4, 6)
    assert is_strict(filled(main, speck), filled(main))
    assert not is_strict(filled(main, small), filled(main))
    assert not is_strict(filled(main), filled(main, small))
