import json

import pytest

from label_config.labels import Finding
from label_config.shapes import Box
from label_files import write
from ml_backend.datasets.sources import Labels
from ml_backend.errors import UnreadablePhoto, UserError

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
    write(tmp_path, {f"photos/{n}.jpg": b"" for n in "123"})

    def findings(encoding="utf-8", unmarked=True, **changes):
        coco = {"images": IMAGES, "annotations": [box()], "categories": categories("ulcer")}
        (tmp_path / "coco.json").write_text(json.dumps(coco | changes), encoding)
        labels = Labels(boxes=tmp_path / "coco.json", unmarked_is_healthy=unmarked)
        readers = labels.find(tmp_path / "photos", False).readers
        return {name: reader(SIZE) for name, reader in readers.items()}

    return findings


OTHER = box(image_id=2, category_id=1)
SPELLINGS = {
    "plain": {},
    "BOM": {"encoding": "utf-8-sig"},
    "UTF-16": {"encoding": "utf-16"},
    "text": {"annotations": [box(image_id="1", category_id="0", bbox=["4", "5", "10.0", "8"])]},
    "polygon": {"annotations": [box(bbox=[], segmentation=[[4, 5, 14, 5, 14, 13, 4, 13]])]},
    "NaN area": {"annotations": [box(area=float("nan"))]},
    "no categories": {"categories": []},
    "one of any name": {"categories": categories("Geschwür", "unused")},
    "a ruler too": {"categories": categories("DFU", "ruler"), "annotations": [box(), OTHER]},
    "healthy boxed": {"categories": categories("sore", "Healthy"), "annotations": [box(), OTHER]},
    "paths": {"images": [i | {"file_name": "..\\images\\" + i["file_name"]} for i in IMAGES]},
    "an empty one too": {"annotations": [box(), box(bbox=[], segmentation=[])]},
    "uploads": {"images": [i | {"file_name": "images/0a1b2c3d-" + i["file_name"]} for i in IMAGES]},
    "entered twice": {"images": [*IMAGES, IMAGES[0] | {"id": 9}]},
}


@pytest.mark.parametrize("changes", SPELLINGS.values(), ids=SPELLINGS)
def test_coco_files_of_other_tools_give_the_same_findings(read, changes):
    assert read(**changes) == {"1.jpg": ULCER, "2.jpg": HEALTHY}


def test_a_photo_is_healthy_only_where_that_is_said(read):
    assert read(unmarked=False) == {"1.jpg": ULCER}
    assert read(unmarked=False, annotations=[]) == {}
    assert read(unmarked=False, **SPELLINGS["a ruler too"]) == {"1.jpg": ULCER}
    assert read(unmarked=False, **SPELLINGS["healthy boxed"])["2.jpg"] == HEALTHY


@pytest.mark.parametrize("other", ["periwound", "Healed ulcer", "wound ruler"])
def test_a_name_that_only_mentions_a_wound_is_none(read, other):
    both = {"categories": categories("ulcer", other), "annotations": [box(), OTHER]}
    assert read(unmarked=False, **both) == {"1.jpg": ULCER}
    with pytest.raises(UserError, match="--label"):
        read(categories=categories(other))


def test_a_turned_box_is_enclosed(read):
    turned = box(attributes={"rotation": 90, "occluded": False})
    assert read(annotations=[turned])["1.jpg"].boxes == (Box(5, 4, 8, 10),)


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
        ({"annotations": [box(bbox=None, segmentation={"counts": "0"})]}, "annotations.0.segm"),
        ({"annotations": [box(image_id=7)]}, "image_id 7"),
        ({"annotations": [box(category_id=7)]}, "category_id 7"),
        ({"images": [IMAGES[0], IMAGES[1] | {"id": 1}]}, "share the id 1"),
        ({"images": [{"id": 1, "file_name": "x.jpg"}]}, "Nothing in .* matches a photo"),
        ({"categories": categories("a", "b"), "annotations": [box(), OTHER]}, "a, b"),
        (
            {"categories": categories("stab_wound", "laceration"), "annotations": [box(), OTHER]},
            "laceration, stab_wound.*--label",
        ),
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
    with pytest.raises(UserError, match=r"coco\.json"):
        Labels(boxes=tmp_path / "coco.json").find(write(tmp_path, {"1.jpg": b""}), False)
