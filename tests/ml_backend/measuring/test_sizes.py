import math

import numpy as np
import pytest
from hypothesis import given

from label_config.labels import Finding, regions_of
from label_config.shapes import Box, resize_mask
from ml_backend.errors import UserError
from ml_backend.measuring.references import Reference
from ml_backend.measuring.scales import Candidates, Scale, Source, transformed
from ml_backend.measuring.sizes import measure, sizes_of
from ml_backend.measuring.units import area_words
from strategies import masks

ROWS, COLUMNS = np.ogrid[-100:100, -100:100]


def sizes(mask, grain=1):
    [region] = regions_of(np.ascontiguousarray(mask))
    return sizes_of(region, grain=grain)


@given(masks())
def test_measures_bound_each_other_and_survive_turning(mask):
    for region in regions_of(mask)[:5]:
        upright, turned = sizes_of(region), sizes(np.rot90(region.mask))
        assert 1 <= upright.width <= upright.length + 1e-6
        assert max(region.mask.shape) <= upright.length <= math.hypot(*region.mask.shape) + 1e-6
        assert upright.area <= upright.length * (upright.width + 1)
        assert (turned.area, turned.length) == pytest.approx((upright.area, upright.length))


@pytest.mark.parametrize("angle", [0, 25, 45, 90])
@pytest.mark.parametrize("zoom", [1, 3])
def test_an_ellipse_measures_true_at_any_angle_and_when_enlarged(angle, zoom):
    turned = (COLUMNS + 1j * ROWS) * np.exp(1j * math.radians(angle))
    mask = resize_mask((turned.real / 80) ** 2 + (turned.imag / 40) ** 2 < 1, (200 * zoom,) * 2)
    found = sizes(mask, grain=zoom)
    assert found.area / zoom**2 == pytest.approx(math.pi * 80 * 40, rel=0.01)
    lengths = np.array([found.perimeter, found.length, found.width]) / zoom
    assert lengths == pytest.approx([387.5, 160, 80], rel=0.02)


def test_a_hole_takes_from_the_area_alone():
    whole, hole = np.hypot(ROWS, COLUMNS) < 40, np.hypot(ROWS, COLUMNS) < 20
    ring, full = sizes(whole & ~hole), sizes(whole)
    assert ring.area == full.area - hole.sum()
    assert (ring.perimeter, ring.length) == (full.perimeter, full.length)


def test_a_disc_in_perspective_measures_round():
    matrix = np.array([[0.2, 0.03, -20], [0, 0.3, -30], [0.001, 0.003, 0.7]])
    places = np.moveaxis(np.indices((200, 200))[::-1], 0, -1) + 0.5
    mask = np.linalg.norm(transformed(matrix, places), axis=-1) < 10
    found = measure(mask, (200, 200), Candidates((Scale(Source.MARKER, tuple(matrix.flat)),)))
    assert found.area_mm2 == pytest.approx(math.pi * 100, rel=0.005)
    assert (found.length_mm, found.width_mm) == pytest.approx((20, 20), rel=0.02)


def test_boxes_come_largest_first_and_their_overlap_counts_once():
    boxes = Box(0, 0, 10, 10), Box(5, 5, 20, 20)
    found = measure(Finding((50, 50), True, boxes), (50, 50), Candidates.of_sheet(10))
    assert [each.box for each in found.regions] == [boxes[1], boxes[0]]
    assert found.area_mm2 == pytest.approx(475)


def test_no_wound_is_0_at_any_scale_and_a_wound_has_no_area_without_one():
    none, some = (measure(np.full((9, 9), x), (9, 9), Candidates()) for x in (False, True))
    assert (none.area_mm2, none.length_mm, some.area_mm2, some.area_px) == (0, 0, None, 81)


def test_small_areas_keep_their_figures():
    assert [*map(area_words, (0.24, 31.42, 1234))] == ["0.240 mm²", "31.4 mm²", "12.3 cm²"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("marker:20mm", "marker:20mm"),
        (" Marker: 2 cm", "marker:20mm"),
        ("coin:24,26mm", "ring:24.26mm"),
        ("4.25 px/mm", "42.5px/cm"),
        ("none", "none"),
    ],
)
def test_a_scale_is_read_as_people_write_it(text, read):
    assert str(Reference.parse(text)) == read


@pytest.mark.parametrize(
    "text", ["", "marker", "marker:20", "ring:0mm", "ring:-3mm", "ring:16m", "42.5", "0px/cm"]
)
def test_a_scale_that_lacks_its_size_or_unit_is_refused(text):
    with pytest.raises(UserError, match=r"mm|px/cm"):
        Reference.parse(text)
