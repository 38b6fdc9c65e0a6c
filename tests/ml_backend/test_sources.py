import json

import numpy as np
import pytest

from label_config.labels import Finding
from label_config.shapes import Box
from ml_backend.datasets.sources import Labels
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.pictures import encode_mask
from ml_backend.tasks import DFU, WOUND

SIZE = (40, 30)
BOX = [4, 5, 10, 8]
ULCER, HEALTHY = Finding(SIZE, True, (Box(*BOX),)), Finding(SIZE, False)
IMAGES = [
    {"id": 1, "file_name": "1.jpg", "width": 40, "height": 30},
    {"id": 2, "file_name": "2.jpg"},
]


def box(**changes):
    return {"image_id": 1, "category_id": 0, "bbox": BOX} | changes


def categories(*names):
    return [{"id": index, "name": name} for index, name in enumerate(names)]


@pytest.fixture
def read(tmp_path):
    def findings(encoding="utf-8", **changes):
        coco = {"images": IMAGES, "annotations": [box()], "categories": categories("ulcer")}
        (tmp_path / "coco.json").write_text(json.dumps(coco | changes), encoding)
        readers = Labels(boxes=tmp_path / "coco.json").find(["1.jpg", "2.jpg", "3.jpg"], DFU)
        return {name: reader(SIZE) for name, reader in readers.items()}

    return findings


OTHER = box(image_id=2, category_id=1)
SPELLINGS = {
    "plain": {},
    "BOM": {"encoding": "utf-8-sig"},
    "UTF-16": {"encoding": "utf-16"},
    "text": {"annotations": [box(image_id="1", category_id="0", bbox=["4", "5", "10.0", "8"])]},
    "polygon": {"annotations": [box(bbox=[], segmentation=[[4, 5, 9, 5, 4, 9], [14, 13] * 3])]},
    "NaN area": {"annotations": [box(area=float("nan"))]},
    "no categories": {"categories": []},
    "one of any name": {"categories": categories("Geschwür", "unused")},
    "a ruler too": {"categories": categories("DFU", "ruler"), "annotations": [box(), OTHER]},
    "healthy boxed": {"categories": categories("sore", "Healthy"), "annotations": [box(), OTHER]},
    "paths": {"images": [i | {"file_name": "..\\images\\" + i["file_name"]} for i in IMAGES]},
    "entered twice": {"images": [*IMAGES, IMAGES[0] | {"id": 9}]},
}


@pytest.mark.parametrize("changes", SPELLINGS.values(), ids=SPELLINGS)
def test_coco_files_of_other_tools_give_the_same_findings(read, changes):
    assert read(**changes) == {"1.jpg": ULCER, "2.jpg": HEALTHY}


def test_a_box_is_cut_to_the_photo_and_a_diagnosis_needs_no_box(read):
    images = [IMAGES[0], IMAGES[1] | {"diagnosis": "Ulcer"}]
    assert read(images=images, annotations=[box(bbox=[-2, 20, 12, 50])]) == {
        "1.jpg": Finding(SIZE, True, (Box(0, 20, 10, 10),)),
        "2.jpg": Finding(SIZE, True),
    }


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"images": None}, "images"),
        ({"annotations": [box(bbox=[1, 2, 3])]}, "annotations.0.bbox"),
        ({"annotations": [box(bbox=None, segmentation={"counts": "0"})]}, "annotations.0.bbox"),
        ({"annotations": [box(image_id=7)]}, "image_id 7"),
        ({"annotations": [box(category_id=7)]}, "category_id 7"),
        ({"images": [IMAGES[0], IMAGES[1] | {"id": 1}]}, "share the id 1"),
        ({"images": [{"id": 1, "file_name": "x.jpg"}]}, "No file_name"),
        ({"categories": categories("a", "b"), "annotations": [box(), OTHER]}, r"\(a, b\)"),
    ],
)
def test_a_faulty_coco_file_is_refused(read, changes, cause):
    with pytest.raises(UserError, match=cause) as caught:
        read(**changes)
    assert not isinstance(caught.value, UnreadablePhoto)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"images": [IMAGES[0] | {"width": 30, "height": 40}]}, "as 30x40"),
        ({"images": [IMAGES[0] | {"diagnosis": "healthy"}]}, "healthy but"),
        ({"annotations": [box(bbox=[0.1, 0.2, 0.5, 0.5])]}, "in pixels"),
        ({"annotations": [box(bbox=[50, 5, 9, 9])]}, "on the photo"),
        ({"annotations": [box(bbox=[20, 20, -9, 9])]}, "on the photo"),
    ],
)
def test_a_faulty_entry_names_its_photo(read, changes, cause):
    with pytest.raises(UnreadablePhoto, match=rf"1\.jpg.*{cause}"):
        read(**changes)


@pytest.mark.parametrize("content", [None, b"", b"[]", b"\xff\xd8\xff", b"[" * 5000], ids=range(5))
def test_what_is_not_json_of_an_object_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "coco.json").write_bytes(content)
    with pytest.raises(UserError, match=r"coco\.json (cannot be read|is not a COCO file)"):
        Labels(boxes=tmp_path / "coco.json").find(["1.jpg"], DFU)


def test_class_folders_label_only_what_they_name_plainly():
    ulcers = ["ulcer", "train/Ulcers/p1", "DFU/Patches/Abnormal(Ulcer)", "1_foot_ulcer"]
    healthy = ["HEALTHY", "DFU/Patches/Normal(Healthy skin)", "non-ulcer", "ulcer clinic/normal"]
    neither = [".", "DFU/TestSet", "unhealthy", "ulcer/healthy", "Ulcer(healed)", "normal light"]
    names = [f"{folder}/ulcer.jpg" for folder in ulcers + healthy + neither]
    readers = Labels().find(names, DFU)
    found = {name.rpartition("/")[0]: reader(SIZE).ulcer for name, reader in readers.items()}
    assert found == dict.fromkeys(ulcers, True) | dict.fromkeys(healthy, False)
    with pytest.raises(UserError, match="need labels"):
        Labels().find(names, WOUND)


def test_a_mask_gives_itself_or_its_boxes_and_must_fit_its_photo(tmp_path):
    mask = np.zeros(SIZE[::-1], bool)
    mask[Box(*BOX).slices] = True
    (tmp_path / "1.png").write_bytes(encode_mask(mask))
    reader = Labels(tmp_path).find(["1.jpg", "2.jpg"], WOUND)["1.jpg"]
    assert np.array_equal(reader(SIZE), mask)
    assert Labels(tmp_path).find(["1.jpg"], DFU)["1.jpg"](SIZE) == ULCER
    with pytest.raises(UnreadablePhoto, match="is 40x30 but its photo, upright, is 30x40"):
        reader(SIZE[::-1])
    with pytest.raises(UserError, match="not both"):
        Labels(tmp_path, tmp_path / "coco.json").find(["1.jpg"], DFU)
