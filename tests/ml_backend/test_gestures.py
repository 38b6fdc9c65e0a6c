import numpy as np

from label_config.results import Wound, split_wounds, write_suggestion
from label_config.shapes import Box, Click, union
from ml_backend.gestures import refine

SIZE = (100, 60)
LEFT, RIGHT = Box(10, 10, 30, 30), Box(70, 10, 20, 20)


def filled(*boxes):
    mask = np.zeros(SIZE[::-1], bool)
    for box in boxes:
        mask[box.slices] = True
    return mask


def outline(prompt):
    """Fills the box, and a small square at each click."""
    mask = filled(prompt.box) if prompt.box else filled()
    for click in prompt.clicks:
        mask[Box(click.x - 2, click.y - 2, 4, 4).slices] = click.adds
    return mask


def on_screen(wounds):
    return union((wound.mask for wound in wounds), SIZE)


def test_a_box_replaces_what_was_proposed_there_and_keeps_other_wounds():
    proposed = split_wounds(filled(Box(5, 5, 20, 20), Box(32, 32, 5, 5), RIGHT))
    after = refine(proposed, LEFT, outline, proposed)
    assert np.array_equal(on_screen(after), filled(LEFT, RIGHT))
    answer = write_suggestion(proposed, after)
    assert len(answer["result"]) == len(answer["removed"]) == 2
    assert answer["result"][0]["id"] in {wound.id for wound in proposed}


def test_brush_edits_outlast_a_box_and_then_a_click():
    proposed = split_wounds(filled(Box(12, 12, 20, 20)))
    added, erased, separate = Box(30, 41, 4, 4), Box(15, 15, 3, 3), Box(20, 38, 3, 8)
    edited = Wound(proposed[0].id, (proposed[0].mask | filled(added)) & ~filled(erased))
    wounds = [edited, Wound("Xy3", filled(separate))]
    for gesture in (LEFT, Click(30, 20, adds=False)):
        wounds = refine(wounds, gesture, outline, proposed)
    expected = filled(LEFT, added, separate) & ~filled(erased, Box(28, 18, 4, 4))
    assert np.array_equal(on_screen(wounds), expected)


def test_a_box_inside_a_boxed_wound_adds_and_the_same_box_again_replaces():
    wounds = refine([], LEFT, outline, [])
    assert len(refine(wounds, Box(12, 12, 6, 6), outline, [])) == 2
    assert len(refine(wounds, LEFT.grown(0.05), outline, [])) == 1


def test_clicks_remove_a_proposed_region_or_start_a_new_wound():
    proposed = split_wounds(filled(LEFT, RIGHT))
    removed = refine(proposed, Click(80, 20, adds=False), outline, proposed)
    assert np.array_equal(on_screen(removed), filled(LEFT))
    added = refine(removed, Click(60, 50, adds=True), outline, proposed)
    assert np.array_equal(on_screen(added), filled(LEFT, Box(58, 48, 4, 4)))
    assert refine(proposed, Click(55, 55, adds=False), outline, proposed) == proposed
