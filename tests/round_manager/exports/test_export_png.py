import numpy as np
from exporting import FINDINGS, MASKS, exported
from PIL import Image

from label_config.labels import as_mask


def test_masks_are_exact_and_namesakes_stay_apart(wounds, tmp_path):
    records = exported(wounds, tmp_path)
    assert records["a/1.jpg"]["mask"] == "masks/a/1.png"
    assert records["b/1.jpg"]["mask"] == "masks/b/1.jpg.png"
    for name, mask in MASKS.items():
        assert records[name]["photo"] == f"photos/{name}"
        assert np.array_equal(Image.open(tmp_path / records[name]["mask"]), mask * 255)


def test_ulcers_become_filled_boxes(ulcers, tmp_path):
    records = exported(ulcers, tmp_path, "png")
    assert list(records) == ["a/1.jpg", "b/1.jpg"]
    for name, record in records.items():
        assert np.array_equal(Image.open(tmp_path / record["mask"]), as_mask(FINDINGS[name]) * 255)
