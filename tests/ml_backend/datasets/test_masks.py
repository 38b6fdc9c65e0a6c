"""Sets of masks, however they are painted, saved and named."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from PIL import Image

from label_files import ELSEWHERE, SIZE, ULCER, WOUND, areas, filled, paint, read, write
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.models.metrics import dice
from round_manager.samples import draw_sample

PLAIN, RIM = paint(0, WOUND, 255), filled([45, 35, 50, 40]) & ~WOUND
COLOURS = [(0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 128, 0), (68, 1, 84)]
COLOURS += [(253, 231, 37), (128, 128, 128)]


def indexed(indices, palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(np.ravel([palette.get(n, (0, 0, 0)) for n in range(256)]).tolist())
    return image


def one(folder, mask, name="a.png"):
    return write(folder, {"photos/a.jpg": None, f"masks/{name}": mask})


@st.composite
def encodings(draw):
    """A way to save a mask: its suffix, what makes the picture, and the options for saving."""
    kind = draw(st.sampled_from(["colours", "levels", "deep", "bit", "palette", "alpha", "lossy"]))
    ground, wound = draw(st.permutations(COLOURS))[:2]
    suffix = draw(st.sampled_from([".png", ".tif", ".bmp"]))
    if kind == "levels":
        ground, wound = draw(st.sampled_from([(0, 1), (0, 2), (0, 38), (0, 255), (255, 0), (1, 2)]))
    if kind == "deep":
        deep = [
            (np.uint16, 1),
            (np.uint16, 255),
            (np.uint16, 65535),
            (np.float32, 1),
            (np.int32, 1),
        ]
        dtype, top = draw(st.sampled_from(deep))
        return ".tif", lambda mask: Image.fromarray(mask.astype(dtype) * top), {}
    if kind == "bit":
        inverted = draw(st.booleans())
        return suffix, lambda mask: Image.fromarray(mask ^ inverted), {}
    if kind == "palette":
        low, high = draw(st.permutations([0, 1, 2, 255]))[:2]
        return suffix, lambda mask: indexed(paint(low, mask, high), {low: ground, high: wound}), {}
    if kind == "alpha":
        ground = (*draw(st.sampled_from([ground, wound])), 0)
        wound, suffix = (*wound, draw(st.sampled_from([128, 255]))), ".png"
    options = {}
    if kind == "lossy":
        ground, wound, least = draw(
            st.sampled_from([(ground, wound, 88), (0, 255, 50), (255, 0, 50)])
        )
        suffix, options = ".jpg", {"quality": draw(st.integers(least, 95))}
    return suffix, lambda mask: Image.fromarray(paint(ground, mask, wound)), options


@settings(max_examples=200)
@given(encodings(), st.integers(0, 999))
def test_every_encoding_gives_the_same_masks(encoding, seed):
    """The set has an empty mask, and one that covers most of its photo and of its edge."""
    suffix, picture, options = encoding
    note(f"{suffix} {options} {picture(WOUND).mode} {np.asarray(picture(WOUND))[[0, 50], [0, 60]]}")
    masks = [draw_sample(seed + n, SIZE, wounds=n % 2 + 1)[1] for n in range(4)]
    masks += [filled(), filled([0, 0, 120, 120])]
    with tempfile.TemporaryDirectory() as temporary:
        folder = write(Path(temporary), {f"photos/{n}.jpg": b"" for n in range(len(masks))})
        (folder / "masks").mkdir()
        for number, mask in enumerate(masks):
            picture(mask).save(folder / f"masks/{number}{suffix}", **options)
        found = read(folder, "masks")[0]
    for mask, label in zip(masks, found.values(), strict=True):
        assert dice(mask, label) > 0.95 if options else np.array_equal(mask, label)


@pytest.mark.parametrize(
    ("mask", "name", "said"),
    [
        (paint((0, 0, 255), WOUND, (255, 0, 0)), "a.png", "Ground: #0000ff"),
        (paint(255, WOUND, 0), "a.png", "Ground: 255"),
        (PLAIN, "a.jpg", "Ground: 0"),
        (
            indexed(paint(0, WOUND, 1, RIM, 255), {1: (128, 0, 0), 255: (224,) * 3}),
            "a.png",
            "ignore",
        ),
        (cv2.GaussianBlur(PLAIN, (3, 1), 0), "a.png", "1 with a wound"),
    ],
    ids=["blue ground", "black on white", "JPEG", "ignore class", "soft edges"],
)
def test_a_lone_mask_is_read_and_the_reading_is_said(tmp_path, mask, name, said):
    labels, reading = read(one(tmp_path, mask, name), "masks")
    assert np.array_equal(labels["a.jpg"], WOUND) and said in reading
    assert read(tmp_path, "masks", outlined=False)[0] == {"a.jpg": ULCER}


@pytest.mark.parametrize(
    ("mask", "listed", "named"),
    [
        (paint(0, WOUND, 1, RIM, 255), "1, 255", "1"),
        (paint(0, WOUND, 2, ELSEWHERE, 3), "2, 3", "2"),
        (paint((0, 0, 0), WOUND, (255, 0, 0), RIM, (0, 255, 0)), "#00ff00, #ff0000", "red"),
    ],
)
def test_more_classes_are_asked_about(tmp_path, mask, listed, named):
    with pytest.raises(UserError, match=f"{listed}.*--label"):
        read(one(tmp_path, mask), "masks")
    assert areas(tmp_path, "masks", named=[named]) == {"a.jpg": 1200}
    assert areas(tmp_path, "masks", named=listed.split(", ")) == {
        "a.jpg": np.count_nonzero(np.atleast_3d(mask).any(2))
    }
    with pytest.raises(UserError, match="no class 7"):
        read(tmp_path, "masks", named=["7"])


def test_classes_in_separate_masks_are_asked_about_and_a_dropped_one_is_no_negative(tmp_path):
    masks = {"a": paint(0, WOUND, 2), "b": paint(0, WOUND, 3), "c": paint(0)}
    write(tmp_path, {f"masks/{n}.png": mask for n, mask in masks.items()})
    write(tmp_path, {f"photos/{n}.jpg": None for n in masks})
    with pytest.raises(UserError, match="2, 3"):
        read(tmp_path, "masks")
    assert areas(tmp_path, "masks", named=["2"]) == {"a.jpg": 1200, "c.jpg": 0}


def test_a_ground_that_is_not_plain_is_asked_about(tmp_path):
    one(tmp_path, paint((0, 0, 255), filled([0, 0, 80, 120]), (255, 0, 0)))
    with pytest.raises(UserError, match=r"none is plainly the ground.*--label"):
        read(tmp_path, "masks")
    assert areas(tmp_path, "masks", named=["#ff0000"]) == {"a.jpg": 9600}


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("photos/{}.jpg", "masks/{}_mask.png"),
        ("photos/{}.jpg", "masks/{}_Segmentation.TIF"),
        ("photos/{}.jpg", "masks/{}-expert2.bmp"),
        ("photos/{}.jpg", "masks/mask_{}.png"),
        ("photos/{}.jpg", "masks/{}.jpg.png"),
        ("photos/img_{}.png", "masks/gt_{}.png"),
        ("photos/{}.jpg", "photos/{}_GT.png"),
        ("photos/{}.png", "photos/{}mask.png"),
        ("photos/{}.jpg", "photos/{}.png"),
        ("photos/train/images/{}.jpg", "photos/train/labels/{}.png"),
        ("photos/{}/image.jpg", "photos/{}/mask.png"),
        ("photos/test_images/{}.jpg", "masks/test_masks/{}.png"),
    ],
)
def test_masks_are_paired_by_what_their_names_share(tmp_path, photo, mask):
    stems = {"1": WOUND, "1_2": ELSEWHERE, "11": filled()}
    for stem, wound in stems.items():
        write(tmp_path, {photo.format(stem): None, mask.format(stem): paint(0, wound, 255)})
    expected = {photo.format(s).removeprefix("photos/"): w.sum() for s, w in stems.items()}
    labels, reading = read(tmp_path, mask.partition("/")[0])
    assert {name: label.sum() for name, label in labels.items()} == expected
    assert "1 with no wound" in reading and "mention" not in reading and "match no" not in reading


def test_what_is_left_over_on_either_side_is_named(tmp_path):
    write(tmp_path, {f"photos/{n}.jpg": None for n in ("a", "b", "c", "alice/1")})
    write(tmp_path, {f"masks/{n}.png": PLAIN for n in ("a", "b", "c_left", "stray", "bob/1")})
    write(tmp_path, {"photos/d.jpg": None, "masks/d.png": PLAIN})
    labels, reading = read(tmp_path, "masks")
    assert list(labels) == ["a.jpg", "b.jpg", "d.jpg"]
    assert all(name in reading for name in ("c.jpg", "alice/1.jpg", "stray.png", "bob/1.png"))
    with pytest.raises(UserError, match=r"Nothing in .* matches a photo.*bob/1\.png"):
        read(tmp_path, "masks/bob/../bob", photos="photos/a.jpg")


def test_a_mask_for_each_class_is_asked_about_unless_the_rest_are_no_wound(tmp_path):
    write(tmp_path, {"photos/a.jpg": None, "masks/a_wound.png": PLAIN})
    assert areas(write(tmp_path, {"masks/a_ruler.png": paint(0, RIM, 255)}), "masks") == {
        "a.jpg": 1200
    }
    with pytest.raises(UserError, match="slough"):
        read(write(tmp_path, {"masks/a_slough.png": paint(0, ELSEWHERE, 255)}), "masks")
    assert areas(tmp_path, "masks", named=["wound", "slough"]) == {"a.jpg": 1800}


def test_label_studios_brush_export_is_read_with_its_list_of_tasks(tmp_path):
    name = "masks/task-7-annotation-{}-by-1-tag-{}-{}.png".format
    masks = {name(3, "Wound", 0): ~PLAIN, name(4, "Wound", 0): PLAIN}
    masks |= {
        name(4, "Wound", 1): paint(0, ELSEWHERE, 255),
        name(4, "Ruler", 0): paint(0, RIM, 255),
    }
    write(tmp_path, {"photos/a.jpg": None, **masks})
    with pytest.raises(UserError, match="JSON export beside them"):
        read(tmp_path, "masks")
    write(tmp_path, {"tasks.json": [{"id": 7, "data": {"image": "/data/upload/1/0a1b2c3d-a.jpg"}}]})
    assert areas(tmp_path, "masks") == {"a.jpg": 1800}


@pytest.mark.parametrize(
    ("mask", "name", "cause"),
    [
        (PLAIN.T.copy(), "a.png", "120x160, but the photo, upright, is 160x120"),
        (None, "a.png", "too many shades"),
        (None, "a.jpg", "too many shades"),
        (paint(0, WOUND, 1), "a.jpg", "too faint"),
        (b"text", "a.png", "not a picture"),
    ],
)
def test_a_faulty_mask_is_named(tmp_path, mask, name, cause):
    with pytest.raises(UnreadablePhoto, match=rf"a\.jpg.*{cause}"):
        read(one(tmp_path, mask, name), "masks")
