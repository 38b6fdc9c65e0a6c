import json

import numpy as np
import pytest
from hypothesis import given
from label_studio_sdk.label_interface import LabelInterface

from label_config.configs import labeling_config
from label_config.results import Wound, read_prompts, read_wounds, split_wounds, write_wounds
from label_config.rle import ResultError
from label_config.shapes import Box, Click, Prompt, size_of, union
from strategies import masks


@given(masks())
def test_a_mask_survives_the_editor_format_however_many_regions_it_has(mask):
    size = size_of(mask)
    results = json.loads(json.dumps(write_wounds(split_wounds(mask))))
    wounds = read_wounds(results, size)
    assert np.array_equal(union((wound.mask for wound in wounds), size), mask)
    assert sum(wound.mask.sum() for wound in wounds) == mask.sum()
    assert read_prompts(results, size) == []


def test_results_fit_the_labeling_config_and_boxes_are_percentages():
    mask = np.zeros((50, 200), bool)
    mask[10:20, 50:150] = True
    results = write_wounds(split_wounds(mask))
    assert LabelInterface(labeling_config("wound")).validate_prediction({"result": results})
    assert [results[1]["value"][key] for key in ("x", "y", "width", "height")] == [25, 20, 50, 20]


def test_a_wound_remembers_its_prompt():
    prompt = Prompt(Box(1, 2, 3, 4), [Click(2, 3, adds=False)])
    results = json.loads(
        json.dumps(write_wounds([Wound("wound-0", np.eye(8, dtype=bool), prompt)]))
    )
    assert read_wounds(results, (8, 8))[0].prompt == prompt


def test_a_mask_in_the_stored_frame_of_a_turned_photo_is_refused():
    with pytest.raises(ResultError, match="for 8x6, but the photo is 6x8"):
        read_wounds(write_wounds(split_wounds(np.ones((6, 8), bool))), (6, 8))


def test_gestures_are_read_in_pixels_and_kept_inside_the_photo():
    def click(label, **extra):
        value = {"x": 50, "y": 50, "keypointlabels": [label]}
        return {"type": "keypointlabels", "value": value, **extra}

    box = {"type": "rectanglelabels", "value": {"x": -10, "y": 10, "width": 60, "height": 20}}
    results = [box, click("click to add"), click("click to remove"), click("x", is_positive=False)]
    assert read_prompts(results, (200, 100)) == [
        Box(0, 10, 100, 20),
        *(Click(100, 50, adds) for adds in (True, False, False)),
    ]
