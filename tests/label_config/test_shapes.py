from collections import Counter

import numpy as np
from hypothesis import given

from label_config.shapes import (
    bounding_box,
    corrective_click,
    region_boxes,
    region_masks,
    resize_mask,
    size_of,
)
from strategies import masks


@given(masks())
def test_a_bounding_box_is_tight(mask):
    inside = mask[bounding_box(mask).slices]
    assert inside.sum() == mask.sum()
    if mask.any():
        assert all(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))


@given(masks())
def test_regions_divide_a_mask_largest_first(mask):
    parts = region_masks(mask, most=mask.size)
    assert np.array_equal(sum(parts, np.zeros(mask.shape, int)), mask)
    areas = [part.sum() for part in parts]
    assert Counter(region_boxes(mask)) == Counter(map(bounding_box, parts))
    assert areas == sorted(areas, reverse=True)


@given(masks())
def test_enlarging_a_mask_does_not_move_it(mask):
    width, height = size_of(mask)
    assert np.array_equal(resize_mask(mask, (3 * width, 3 * height))[1::3, 1::3], mask)


@given(masks())
def test_a_corrective_click_lands_on_an_error(wanted):
    mask = wanted[::-1, ::-1]
    click = corrective_click(mask, wanted)
    if np.array_equal(mask, wanted):
        assert click is None
    else:
        assert wanted[click.pixel] == click.adds != mask[click.pixel]
