from xml.etree.ElementTree import parse

import numpy as np
from exporting import MASKS, ODD, by_name, exported, redrawn
from PIL import Image
from supervision import DetectionDataset

from round_manager.exports.splits import Split


def load(out):
    return DetectionDataset.from_pascal_voc(f"{out}/JPEGImages", f"{out}/Annotations")


def test_polygons_and_class_masks_redraw_exactly(wounds, tmp_path):
    records = exported(wounds, tmp_path, "voc")
    found = by_name(load(tmp_path), records, tmp_path)
    for name, mask in MASKS.items():
        assert np.array_equal(redrawn(found[name]), mask)
        assert np.array_equal(Image.open(tmp_path / records[name]["mask"]), mask)
    assert found["a/1.jpg"].xyxy.tolist() == [[30, 20, 91, 81]]


def test_names_stay_text(wounds, tmp_path):
    records = exported(wounds, tmp_path, "voc")
    odd, ring = (parse(tmp_path / records[name]["annotation"]) for name in (ODD, "a/1.jpg"))
    assert odd.findtext("filename") == ODD.replace("\x07", "_")
    assert ring.findtext("source/wound") == "<b>heel</b>"
    assert ring.findtext("source/method") == "imported"


def test_ulcers_are_boxes_of_whole_pixels(ulcers, tmp_path):
    records = exported(ulcers, tmp_path, "voc")
    found = by_name(load(tmp_path), records, tmp_path)
    assert {name: each.xyxy.tolist() for name, each in found.items()} == {
        "a/1.jpg": [[10, 20, 41, 60], [100, 60, 160, 120]],
        "b/1.jpg": [],
    }


def test_image_sets_list_the_parts_of_a_split(wounds, tmp_path):
    records = exported(wounds, tmp_path, "voc", split=Split.parse("60/40"))
    for part, listed in (("train", "train"), ("validation", "val")):
        stems = (tmp_path / f"ImageSets/Main/{listed}.txt").read_text("utf-8").splitlines()
        photos = [each["photo"] for each in records.values() if each["split"] == part]
        assert [f"JPEGImages/{stem}.jpg" for stem in stems] == photos
