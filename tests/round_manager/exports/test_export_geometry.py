import math

import cv2
import numpy as np
import pytest
from exporting import disc
from hypothesis import given
from pycocotools import mask as coco_mask

from label_config.labels import regions_of
from label_config.shapes import region_boxes, resize_mask, size_of
from round_manager.exports.coco import coco_shape
from round_manager.exports.geometry import measure, polygon
from strategies import masks


def placed(region, whole):
    mask = np.zeros_like(whole)
    mask[region.box.slices] = region.mask
    return mask


@given(masks())
def test_regions_divide_a_mask(mask):
    regions = regions_of(mask)
    assert [region.box for region in regions] == region_boxes(mask)
    assert np.array_equal(sum((placed(r, mask) for r in regions), np.zeros(mask.shape)), mask)


@given(masks())
def test_runs_are_those_that_pycocotools_finds(mask):
    for region in regions_of(mask):
        shape = coco_shape(region, size_of(mask))
        expected = coco_mask.encode(np.asfortranarray(placed(region, mask), np.uint8))
        assert shape["segmentation"]["counts"] == expected["counts"].decode()
        assert shape["area"] == coco_mask.area(expected)


@given(masks())
def test_polygons_redraw_exactly_with_their_holes(mask):
    for region in regions_of(mask):
        points = polygon(region.mask, region.box)
        drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [points], 1)
        assert len(points) >= 3 and np.array_equal(drawn, placed(region, mask))


@given(masks())
def test_measures_bound_each_other_and_survive_turning(mask):
    for region in regions_of(mask)[:5]:
        sizes, turned = measure(region.mask), measure(np.rot90(region.mask))
        assert 1 <= sizes.width <= sizes.length + 1e-6
        assert max(region.mask.shape) <= sizes.length <= math.hypot(*region.mask.shape) + 1e-6
        assert sizes.area <= sizes.length * (sizes.width + 1)
        assert (turned.area, turned.length) == pytest.approx((sizes.area, sizes.length))


@pytest.mark.parametrize("angle", [0, 25, 45, 90])
@pytest.mark.parametrize("zoom", [1, 3])
def test_an_ellipse_measures_true_at_any_angle_and_when_enlarged(angle, zoom):
    rows, columns = np.ogrid[-100:100, -100:100]
    turned = (columns + 1j * rows) * np.exp(1j * math.radians(angle))
    mask = resize_mask((turned.real / 80) ** 2 + (turned.imag / 40) ** 2 < 1, (200 * zoom,) * 2)
    sizes = measure(mask, grain=zoom)
    assert sizes.area / zoom**2 == pytest.approx(math.pi * 80 * 40, rel=0.01)
    lengths = np.array([sizes.perimeter, sizes.length, sizes.width]) / zoom
    assert lengths == pytest.approx([387.5, 160, 80], rel=0.02)


def test_a_hole_takes_from_the_area_alone():
    whole, hole = disc(60, 60, 40), disc(60, 60, 20)
    ring, full = measure(whole & ~hole), measure(whole)
    assert ring.area == full.area - hole.sum()
    assert (ring.perimeter, ring.length) == (full.perimeter, full.length)
