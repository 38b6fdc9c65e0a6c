"""One wound, as each tool writes it."""

import numpy as np
import pytest
from pycocotools import mask as runs

from label_config.marks import PartlyBoxed
from label_config.rle import mask_to_rle
from label_config.shapes import Box
from label_files import (
    BOX,
    CORNERS,
    ELSEWHERE,
    HEALTHY,
    PERCENT,
    POINTS,
    SIZE,
    ULCER,
    WOUND,
    areas,
    coco,
    read,
    region,
    write,
)
from ml_backend.datasets.sources import Labels, without_labels
from ml_backend.errors import UnreadablePhoto, UserError

PACKED = runs.encode(np.asfortranarray(WOUND, np.uint8))
EDGES = np.flatnonzero(np.diff(WOUND.T.ravel(), prepend=False))
BNDBOX = "<bndbox><xmin>51</xmin><ymin>41</ymin><xmax>90</xmax><ymax>70</ymax></bndbox>"
BRUSH = region("brushlabels", "Wound", format="rle", rle=mask_to_rle(WOUND))
RECTANGLE = region("rectanglelabels", "Wound", **PERCENT)


def segmented(segmentation):
    return {"labels/all.json": coco({"a.jpg": [{"segmentation": segmentation}]})}


def labelme(*shapes, **others):
    keys = ("label", "shape_type", "points")
    listed = [dict(zip(keys, each, strict=True)) for each in shapes]
    return {"labels/a.json": {"shapes": listed, "imageWidth": 160, "imageHeight": 120, **others}}


def voc(inner):
    return {"labels/a.xml": f"<annotation><object><name>ulcer</name>{inner}</object></annotation>"}


def tasks(*annotations):
    data = {"image": "/data/upload/3/0a1b2c3d-a.jpg"}
    listed = [each if isinstance(each, dict) else {"result": each} for each in annotations]
    return {"labels/tasks.json": [{"id": 1, "data": data, "annotations": listed}]}


def shares(values):
    return " ".join(f"{share:.6f}" for share in np.divide(values, SIZE).ravel())


OUTLINES = {
    "COCO polygon": segmented([np.ravel(CORNERS).tolist()]),
    "COCO packed runs": segmented({"size": [120, 160], "counts": PACKED["counts"].decode()}),
    "COCO runs": segmented(
        {"size": [120, 160], "counts": np.diff(EDGES, prepend=0, append=WOUND.size).tolist()}
    ),
    "YOLO": {"labels/a.txt": f"0 {shares(CORNERS)}\r\n", "labels/classes.txt": "wound\r\nruler"},
    "LabelMe": labelme(("wound", "polygon", CORNERS), ("ruler", "line", CORNERS[:2])),
    "VOC": voc(
        f"<polygon>{''.join(f'<pt><x>{x}</x><y>{y}</y></pt>' for x, y in CORNERS)}</polygon>"
    ),
    "Label Studio brush": tasks([BRUSH]),
    "Label Studio polygon": tasks([region("polygonlabels", "Wound", points=POINTS)]),
    "an outline and its box": tasks([BRUSH, RECTANGLE]),
    "ground truth": tasks(
        {"result": [BRUSH], "ground_truth": True}, {"result": [], "updated_at": "9"}
    ),
}
BOXES = {
    "COCO": {"labels/all.json": coco({"a.jpg": [{}]})},
    "YOLO": {"labels/a.txt": f"0 {shares([[70, 55], [40, 30]])}"},
    "YOLO with names": {
        "labels/a.txt": f"1 {shares([[70, 55], [40, 30]])}\n0 0.1 0.1 0.1 0.1\n",
        "data.yaml": "names: [ruler, ulcer]",
    },
    "VOC": voc(BNDBOX),
    "LabelMe": labelme(("wound", "rectangle", CORNERS[2::-2])),
    "Label Studio": tasks([RECTANGLE]),
}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {"photos/a.jpg": b"", "photos/b.jpg": b"", "labels/README.txt": "Hello"})


@pytest.mark.parametrize("files", OUTLINES.values(), ids=OUTLINES)
def test_an_outline_gives_the_mask_or_its_box(folder, files):
    labels, reading = read(write(folder, files), "labels")
    assert list(labels) == ["a.jpg"] and np.array_equal(labels["a.jpg"], WOUND)
    assert "1 with a wound; 0 with no wound" in reading and "b.jpg" in reading
    assert read(folder, "labels", outlined=False)[0] == {"a.jpg": ULCER}


@pytest.mark.parametrize("files", BOXES.values(), ids=BOXES)
def test_a_box_is_a_finding_and_never_a_mask(folder, files):
    assert read(write(folder, files), "labels", outlined=False)[0] == {"a.jpg": ULCER}
    label = read(folder, "labels")[0]["a.jpg"]
    assert not label.mask.any() and label.boxes[0].iou(Box(*BOX)) == pytest.approx(1, abs=1e-4)


def test_a_boxed_wound_beside_an_outlined_one_is_kept(folder):
    brush = region("brushlabels", "Wound", format="rle", rle=mask_to_rle(ELSEWHERE))
    label = read(write(folder, tasks([brush, RECTANGLE])), "labels")[0]["a.jpg"]
    assert isinstance(label, PartlyBoxed) and np.array_equal(label.mask, ELSEWHERE) and label.boxes
    assert len(read(folder, "labels", outlined=False)[0]["a.jpg"].boxes) == 2


@pytest.mark.parametrize(
    "files", [{"labels/a.txt": ""}, {"labels/a.xml": "<annotation/>"}, labelme(), tasks([])]
)
def test_no_mark_is_healthy_only_with_the_option(folder, files):
    labels, reading = read(write(folder, files), "labels", outlined=False)
    assert not labels and "--unmarked-is-healthy" in reading
    assert read(folder, "labels", False, unmarked_is_healthy=True)[0]["a.jpg"] == HEALTHY


@pytest.mark.parametrize("files", [tasks(), tasks({"result": [], "was_cancelled": True})])
def test_a_task_that_nobody_finished_is_never_healthy(folder, files):
    assert not read(write(folder, files), "labels", unmarked_is_healthy=True)[0]


def test_a_choice_says_healthy_only_of_the_wound(folder):
    assert areas(write(folder, tasks([region("choices", "Healthy")])), "labels") == {"a.jpg": 0}
    assert not areas(write(folder, tasks([region("choices", "No")])), "labels")


def test_tissue_classes_are_asked_about(folder):
    tissues = ("Granulation", "Slough", "Necrosis", "Periwound")
    write(
        folder,
        labelme(
            *((name, "polygon", np.add(CORNERS, [n, 0]).tolist()) for n, name in enumerate(tissues))
        ),
    )
    with pytest.raises(UserError, match=r"Granulation, Necrosis, Periwound, Slough.*--label"):
        read(folder, "labels")
    labels, reading = read(folder, "labels", named=["granulation", "slough", "necrosis"])
    assert labels["a.jpg"].sum() == 42 * 30 and "Dropped: Periwound" in reading


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"labels/a.txt": "0 70 55 40 30"}, "shares from 0 to 1"),
        ({"labels/a.xml": "<annotation><object>"}, "not VOC"),
        (labelme(("wound", "point", CORNERS[:1])), "a point"),
        (labelme(("wound", "polygon", CORNERS), imageWidth=80), "80x120"),
        (labelme(("wound", "polygon", [[1e9, 0], *CORNERS])), "far off"),
        (segmented({"size": [120, 160], "counts": [5, 5]}), "do not add up"),
        (segmented({"size": [160, 120], "counts": "0"}), "120x160"),
    ],
)
def test_a_faulty_label_is_named(folder, files, cause):
    with pytest.raises(UnreadablePhoto, match=rf"a\.jpg.*{cause}"):
        read(write(folder, files), "labels")


def test_labels_beside_their_photos_are_read_or_pointed_out(folder):
    write(folder, {"photos/a.json": OUTLINES["LabelMe"]["labels/a.json"]})
    assert areas(folder, "photos") == areas(folder, "photos/a.json") == {"a.jpg": 1200}
    assert "--masks" in without_labels(folder / "photos", True).reading
    with pytest.raises(UserError, match="holds no labels"):
        read(folder, "labels")
    with pytest.raises(UserError, match="not both"):
        Labels(folder, folder).find(folder / "photos", True)


def test_class_folders_label_only_what_they_name_plainly(tmp_path):
    ulcers = ["ulcer", "train/Ulcers/p1", "DFU/Patches/Abnormal(Ulcer)", "1_foot_ulcer"]
    healthy = ["HEALTHY", "DFU/Patches/Normal(Healthy skin)", "non-ulcer", "ulcer clinic/normal"]
    neither = [".", "DFU/TestSet", "unhealthy", "ulcer/healthy", "Ulcer(healed)", "normal light"]
    write(tmp_path, {f"{folder}/ulcer.jpg": b"" for folder in ulcers + healthy + neither})
    for labels in (Labels(), Labels(boxes=tmp_path)):
        readers = labels.find(tmp_path, False).readers
        found = {name.rpartition("/")[0]: reader(SIZE).ulcer for name, reader in readers.items()}
        assert found == dict.fromkeys(ulcers, True) | dict.fromkeys(healthy, False)
    assert "--boxes" in without_labels(tmp_path, False).reading
    with pytest.raises(UserError, match="need labels"):
        Labels().find(tmp_path, True)
