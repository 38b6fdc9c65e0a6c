"""Markers and rings on drawn scenes. `benchmarks/scales.py` has many more, at 12 MP."""

import io
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from label_config.shapes import size_of
from ml_backend.measuring.markers import find_markers
from ml_backend.measuring.printout import marker_page, marker_pdf
from ml_backend.measuring.references import Reference
from ml_backend.measuring.rings import find_rings
from ml_backend.measuring.scales import Candidates
from ml_backend.measuring.sizes import measure
from scenes import draw_scene

SMALL = (800, 600)


@pytest.fixture
def measured(tmp_path):
    def by(scale, scene, mask=None):
        found = Reference.parse(scale).find(scene.save(tmp_path / "scene.jpg"))
        return measure(scene.mask if mask is None else mask, scene.size, found)

    return by


@pytest.mark.parametrize("seed", range(4))
def test_a_marker_gives_the_area_at_a_tilt(measured, seed):
    scene = draw_scene(seed, "marker", (1600, 1200), tilt=35)
    assert measured("marker:20mm", scene).area_mm2 == pytest.approx(scene.area, rel=0.02)


@pytest.mark.slow
def test_markers_at_12_megapixels(measured):
    scenes = (draw_scene(seed, "marker") for seed in range(30))
    errors = [abs(measured("marker:20mm", each).area_mm2 / each.area - 1) for each in scenes]
    assert np.median(errors) < 0.02 and max(errors) < 0.06


def test_a_marker_is_found_in_the_upright_photo(tmp_path):
    scene, exif = draw_scene(0, "marker", (1600, 1200)), Image.Exif()
    exif[0x0112] = 6
    turned = Image.open(io.BytesIO(scene.jpeg)).transpose(Image.Transpose.ROTATE_90)
    turned.save(path := tmp_path / "turned.jpg", exif=exif)
    found = measure(scene.mask, scene.size, Reference.parse("marker:20mm").find(path))
    assert found.area_mm2 == pytest.approx(scene.area, rel=0.02)


@pytest.mark.parametrize("scale", ["marker:20mm", "ring:16mm"])
@pytest.mark.parametrize("beside", [None, "chequers"])
def test_a_photo_with_neither_gets_no_scale(measured, scale, beside):
    found = measured(scale, draw_scene(1, beside, SMALL))
    assert found.area_mm2 is None and found.doubt


@pytest.mark.parametrize(
    ("beside", "scale", "tilt"), [("splint", "ring:16mm", 30), ("coin", "ring:24mm", 0)]
)
def test_a_ring_gives_the_area_by_its_outer_edge(measured, beside, scale, tilt):
    scene = draw_scene(2, beside, SMALL, tilt)
    assert measured(scale, scene).area_mm2 == pytest.approx(scene.area, rel=0.03)


def test_a_ring_is_not_used_for_itself_or_for_a_distant_wound(measured):
    scene = draw_scene(2, "coin", SMALL, tilt=0, field=320)
    x, y = measured("ring:24mm", scene).scale.middle
    rows, columns = np.indices(scene.mask.shape)
    assert "lies on" in measured("ring:24mm", scene, np.hypot(columns - x, rows - y) < 28).doubt
    assert "far from" in measured("ring:24mm", scene, np.hypot(columns, rows) < 28).doubt


def test_a_coin_that_looks_tilted_is_used_only_across_its_slope():
    photo = np.full((600, 800, 3), (198, 144, 110), np.uint8)
    cv2.ellipse(photo, (400, 300), (60, 48), 0, 0, 360, (150, 160, 175), -1, cv2.LINE_AA)
    found, (rows, columns) = find_rings(photo, SMALL, 24), np.indices(photo.shape[:2])
    across, up = (np.hypot(columns - x, rows - y) < 30 for x, y in ((580, 300), (400, 120)))
    assert measure(across, SMALL, found).area_mm2 == pytest.approx(across.sum() / 20, rel=0.05)
    assert "too tilted" in measure(up, SMALL, found).doubt


def test_dots_on_a_cloth_and_slivers_of_photos_give_no_scale():
    rows, columns = np.indices((300, 400)) % 70 - 35
    dots = np.where(np.hypot(rows, columns)[..., None] < 24, (20, 20, 90), 200).astype(np.uint8)
    assert "pattern" in find_rings(dots, size_of(dots), 16).doubt
    for sliver in (dots[:1, :1].copy(), dots[:2].copy()):
        assert find_rings(sliver, size_of(sliver), 16).doubt and find_markers(sliver, 20).doubt


def test_markers_of_two_sizes_give_no_scale():
    pixels = np.array(Image.open(io.BytesIO((scene := draw_scene(0, "marker", SMALL, 0)).jpeg)))
    scales = find_markers(pixels, 20).scales + find_markers(pixels, 25).scales
    assert "disagree" in measure(scene.mask, SMALL, Candidates(scales)).doubt


def test_the_page_of_markers_is_at_true_size():
    marker_page(30).savefig(file := io.BytesIO(), format="png", dpi=127)
    pixels = np.array(Image.open(file).convert("RGB"))
    scales = find_markers(pixels, 30).scales
    assert [each.pixels_per_cm(each.middle) for each in scales] == pytest.approx([50] * 16, 0.003)
    assert np.count_nonzero(pixels[171, :, 0] < 128) == 500 and size_of(pixels) == (1050, 1485)
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", marker_pdf(30))
    assert [float(side) / 72 * 25.4 for side in box.groups()] == pytest.approx([210, 297])
