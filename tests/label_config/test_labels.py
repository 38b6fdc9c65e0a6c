import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from label_config.annotations import read_markup
from label_config.labels import Finding, decode_label, encode_label
from label_config.layout import Layout
from label_config.marks import Reading
from label_config.results import read_box, read_finding, write_label
from label_config.rle import ResultError
from label_config.shapes import Box
from label_config.vocabulary import UnclearClasses, folder_says_ulcer, names_a_wound, names_health
from ml_backend.models.metrics import dice
from round_manager.samples import draw_sample
from strategies import masks

SIZE = (640, 427)
boxes = st.builds(
    Box, st.floats(-50, 600), st.floats(-50, 400), st.floats(60, 300), st.floats(60, 300)
)
findings = st.lists(boxes, max_size=4).map(lambda each: Finding.of(SIZE, bool(each), each))


def layout(*controls, labels=()):
    tags = "".join(
        f'<{tag} name="c{n}" toName="i">{"".join(f"<{kid} value={v!r}/>" for v in values)}</{tag}>'
        for n, (tag, *values) in enumerate(controls)
        for kid in ["Choice" if tag == "Choices" else "Label"]
    )
    return Layout.parse(f'<View><Image name="i" value="$x"/>{tags}</View>').for_wounds(labels)


def read(theirs, results, outlined):
    reading, markup = Reading(theirs.classes, outlined), read_markup(results, theirs.healthy)
    return reading.label(markup, SIZE) if reading.sense(markup).labelled else None


@given(masks())
def test_a_stored_mask_comes_back(mask):
    assert np.array_equal(decode_label(encode_label(mask)), mask)


@given(findings)
def test_a_finding_comes_back_from_the_ledger_and_from_label_studio(finding):
    assert decode_label(encode_label(finding)) == finding
    assert read_finding(write_label(finding), SIZE) == finding
    theirs = layout(("Rectangle",), ("Labels", "DFU"), ("Choices", "Normal", "Ulcer"))
    assert read(theirs, theirs.write(finding), False) == finding


@given(boxes, boxes)
def test_iou_is_a_symmetric_share(one, other):
    assert 0 <= one.iou(other) == pytest.approx(other.iou(one)) and one.iou(one) == pytest.approx(1)


@pytest.mark.parametrize(
    ("finding", "cause"),
    [
        (Finding(SIZE, False, (Box(1, 1, 9, 9),)), "healthy but has a box"),
        (Finding(SIZE, True), "no box"),
    ],
)
def test_a_contradiction_is_refused(finding, cause):
    with pytest.raises(ResultError, match=cause):
        read_finding(write_label(finding), SIZE)
    with pytest.raises(ResultError, match="one diagnosis"):
        read_finding(write_label(finding)[1:], SIZE)


def test_a_turned_box_is_enclosed():
    box = read_box(
        {"value": {"x": 50, "y": 10, "width": 20, "height": 10, "rotation": 90}}, (100, 200)
    )
    assert box.iou(Box(30, 20, 20, 20)) == pytest.approx(1)


@pytest.mark.parametrize("control", ["BrushLabels", "PolygonLabels"])
def test_a_mask_comes_back_from_another_projects_controls(control):
    mask, theirs = draw_sample(5, SIZE, wounds=2)[1], layout((control, "ruler", "Wound bed"))
    results = theirs.write(mask)
    assert [r["value"][control.lower()] for r in results] == [["Wound bed"]] * 2
    assert dice(read(theirs, results, True), mask) > 0.98
    rulers = [{**r, "value": {**r["value"], control.lower(): ["ruler"]}} for r in results]
    assert read(theirs, rulers, True) is None


@pytest.mark.parametrize("labels", [("periwound", "slough"), ("slough", "granulation")])
def test_unclear_labels_must_be_named(labels):
    with pytest.raises(UnclearClasses, match="--label"):
        layout(("BrushLabels", *labels))
    assert layout(("BrushLabels", *labels), labels=labels[1:]).controls[0].labels == [labels[1]]


def test_class_names_are_not_misread():
    assert all(map(names_health, ["Healthy", "normal_skin", "No wound", "non-ulcer"]))
    assert not any(map(names_health, ["non-healing ulcer", "unhealthy", "abnormal skin", "notes"]))
    assert names_a_wound("non-healing ulcer") and not names_a_wound("no_ulcer")


def test_folders_share_the_words_for_healthy_but_a_number_or_an_answer_is_no_class():
    for name in ("Healthy feet", "no-wound", "NonUlcer", "normal_skin"):
        assert names_health(name) and folder_says_ulcer(name) is False
    assert not names_health("No. 3")
    assert [folder_says_ulcer(name) for name in ("No 3", "healed", "none")] == [None] * 3
