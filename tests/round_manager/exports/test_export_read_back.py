"""Each export gives the labels that it was written from."""

import numpy as np
import pytest
from exporting import FINDINGS, MASKS, SIZE, exported

from ml_backend.datasets.sources import Labels
from round_manager.exports.splits import Split

PLACES = {
    "png": ["masks", "."],
    "coco": ["annotations.json", "."],
    "yolo": ["labels", "."],
    "voc": ["Annotations", "SegmentationClass", "."],
}


def read_back(workspace, out, form, place, outlined, **options):
    records = exported(workspace, out, form, **options)
    photos = out / next(iter(records.values()))["photo"].partition("/")[0]
    labels = Labels(out / place) if outlined else Labels(boxes=out / place)
    found = labels.find(out if place == "." else photos, outlined)
    names = {out / record["photo"]: name for name, record in records.items()}
    assert len(found.photos) == len(found.readers) == len(records)
    return {names[found.photos[name]]: read(SIZE) for name, read in found.readers.items()}


@pytest.mark.parametrize(
    ("form", "place", "split"),
    [(form, place, "") for form, places in PLACES.items() for place in places]
    + [(form, ".", "60/20/20") for form in PLACES],
)
def test_masks_come_back_exactly(wounds, tmp_path, form, place, split):
    split = Split.parse(split) if split else None
    labels = read_back(wounds, tmp_path, form, place, True, split=split)
    assert labels.keys() == MASKS.keys()
    assert [name for name, mask in MASKS.items() if not np.array_equal(labels[name], mask)] == []


@pytest.mark.parametrize("form", ["coco", "yolo", "voc"])
def test_findings_come_back(ulcers, tmp_path, form):
    labels = read_back(ulcers, tmp_path, form, PLACES[form][0], False)
    assert {"a/1.jpg", "b/1.jpg"} <= labels.keys()
    for name, label in labels.items():
        assert label.ulcer == FINDINGS[name].ulcer
        for box, written in zip(label.boxes, FINDINGS[name].boxes, strict=True):
            assert box.iou(written) > (0.95 if form == "voc" else 0.999)  # VOC has whole pixels.
