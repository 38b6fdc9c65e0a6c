import numpy as np
import pytest
import yaml
from exporting import MASKS, by_name, exported, redrawn
from supervision import DetectionDataset

from round_manager.exports.splits import Split


def load(out, labels="labels", part=""):
    return DetectionDataset.from_yolo(
        str(out / "images" / part), str(out / labels / part), str(out / "data.yaml")
    )


def test_segments_redraw_exactly_and_boxes_match(wounds, tmp_path):
    records = exported(wounds, tmp_path, "yolo")
    for name, detections in by_name(load(tmp_path), records, tmp_path).items():
        assert np.array_equal(redrawn(detections), MASKS[name])
    boxes = by_name(load(tmp_path, "boxes"), records, tmp_path)
    assert boxes["a/1.jpg"].xyxy == pytest.approx(np.array([[30, 20, 91, 81]]), abs=0.01)
    assert (tmp_path / records["=1+1.jpg"]["annotation"]).read_text() == ""


def test_ulcers_are_boxes_and_one_without_a_box_is_no_negative(ulcers, tmp_path):
    records = exported(ulcers, tmp_path, "yolo")
    found = by_name(dataset := load(tmp_path), records, tmp_path)
    assert {name: len(each) for name, each in found.items()} == {"a/1.jpg": 2, "b/1.jpg": 0}
    assert found["a/1.jpg"].xyxy[0] == pytest.approx([10.25, 20, 40.75, 60], abs=0.01)
    assert dataset.classes == ["ulcer"]


def test_each_part_of_a_split_gets_a_folder(wounds, tmp_path):
    exported(wounds, tmp_path, "yolo", split=Split.parse("60/20/20"))
    data = yaml.safe_load((tmp_path / "data.yaml").read_text())
    parts = [data[key].removeprefix("images/") for key in ("train", "val", "test")]
    datasets = [load(tmp_path, part=part) for part in parts]
    assert [len(dataset) for dataset in datasets] == [3, 1, 1]
    assert sum(len(found) for each in datasets for found in each.annotations.values()) == 5
