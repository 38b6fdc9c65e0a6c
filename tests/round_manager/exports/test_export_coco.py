import numpy as np
import pytest
from exporting import MASKS, RING, by_name, exported, redrawn
from pycocotools.coco import COCO
from supervision import DetectionDataset

from round_manager.exports.splits import Split


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_a_ring_is_one_object_with_its_hole(wounds, tmp_path):
    exported(wounds, tmp_path, "coco")
    coco = COCO(tmp_path / "annotations.json")
    images = {image["file_name"]: image for image in coco.imgs.values()}
    [ring] = coco.imgToAnns[images["a/1.jpg"]["id"]]
    assert np.array_equal(coco.annToMask(ring), RING)
    assert (ring["area"], ring["bbox"], ring["iscrowd"]) == (RING.sum(), [30, 20, 61, 61], 0)
    assert [len(coco.imgToAnns[images[name]["id"]]) for name in MASKS] == [1, 2, 1, 0, 1]
    assert images["a/1.jpg"]["method"] == "imported"


def test_supervision_redraws_every_mask_exactly(wounds, tmp_path):
    records = exported(wounds, tmp_path, "coco")
    dataset = DetectionDataset.from_coco(f"{tmp_path}/photos", f"{tmp_path}/annotations.json")
    for name, detections in by_name(dataset, records, tmp_path).items():
        assert np.array_equal(redrawn(detections), MASKS[name])


def test_supervision_reads_findings(ulcers, tmp_path):
    records = exported(ulcers, tmp_path)
    dataset = DetectionDataset.from_coco(f"{tmp_path}/photos", f"{tmp_path}/annotations.json")
    assert by_name(dataset, records, tmp_path)["a/1.jpg"].xyxy[0].tolist() == [10.25, 20, 40.75, 60]


def test_each_part_of_a_split_gets_a_file(wounds, tmp_path):
    records = exported(wounds, tmp_path, "coco", split=Split.parse("60/20/20"))
    for part in ("train", "validation", "test"):
        coco = COCO(tmp_path / f"annotations-{part}.json")
        assert {image["name"]: len(coco.imgToAnns[n]) for n, image in coco.imgs.items()} == {
            name: len(each["boxes"]) for name, each in records.items() if each["split"] == part
        }
