import cv2
import numpy as np
from hypothesis import given
from pycocotools import mask as coco_mask

from label_config.labels import regions_of
from label_config.shapes import region_boxes, size_of
from round_manager.exports.coco import coco_shape
from round_manager.exports.geometry import polygon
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
