"""Real Chromium against the real Label Studio."""

import json
import shutil
from dataclasses import astuple

import numpy as np
import pytest

from label_config.results import read_wounds
from label_config.shapes import Box, bounding_box, region_masks
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import encode_jpeg, encode_mask, read_mask
from round_manager.samples import draw_sample
from running import eventually


def some_photos(samples, folder, count):
    folder.mkdir()
    for path in sorted((samples / "photos").iterdir())[:count]:
        shutil.copy(path, folder)
    return folder


def exported(up, out):
    up.run("export", out)
    records = json.loads((out / "manifest.json").read_text())["photos"]
    return {r["photo"].removeprefix("photos/"): (read_mask(out / r["mask"]), r) for r in records}


def test_a_whole_round_by_keyboard_and_mouse(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 5))
    page, accepted = open_page(up), {}

    first = page.wait_for_photo()
    assert "follows its edge" in page.page.inner_text("body")
    picture = page.page.locator(".konvajs-content").first
    with_mask = picture.screenshot()
    page.press("h")
    assert picture.screenshot() != with_mask
    page.press("h")
    accepted[first["name"]] = page.mask()
    assert accepted[first["name"]].any()
    page.answer("a")

    discarded = page.wait_for_photo()["name"]
    discarded_mask = page.mask()
    page.answer("d")

    painted = page.wait_for_photo()["name"]
    before = page.mask()
    wound = bounding_box(region_masks(before)[0])
    middle = (wound.x + wound.width / 2, wound.y + wound.height / 2)
    page.press("4")
    page.drag((60, 100), (160, 100))
    page.press("e")
    page.drag((middle[0] - 10, middle[1]), (middle[0] + 10, middle[1]))
    accepted[painted] = page.mask()
    assert accepted[painted][100, 110] and not before[100, 110]
    assert not accepted[painted][int(middle[1]), int(middle[0])]
    page.answer("a")

    healed = page.wait_for_photo()["name"]
    page.press("n")
    accepted[healed] = np.zeros((600, 800), bool)
    page.answer("a")
    unreviewed = page.wait_for_photo()["name"]

    assert "Round 1 is open" in up.run("next").stdout
    status = up.status()
    assert (status["finished"], status["rounds"][1]["training"]) == (3, 3)
    assert status["model"] != status["rounds"][0]["model"]
    assert up.backend.post("/setup").json() == {"model_version": status["model"]}

    page.page.goto(f"{up.url}/review")
    second_round = {}
    for _ in range(2):
        name = page.wait_for_photo()["name"]
        second_round[name] = page.mask()
        assert status["model"] in page.page.evaluate("Htx.task.dataObj.source")
        page.answer("a" if name == unreviewed else "d")
    page.wait_until_idle()
    assert second_round[unreviewed].any()
    assert dice(second_round[discarded], discarded_mask) < 0.95
    accepted[unreviewed] = second_round[unreviewed]

    masks = exported(up, tmp_path / "out")
    assert masks.keys() == accepted.keys()
    for name, mask in accepted.items():
        assert np.array_equal(masks[name][0], mask), name
    assert masks[first["name"]][1]["method"] == "as proposed"
    assert masks[painted][1]["method"] == "painted"
    assert all(url.startswith((up.url, "data:", "blob:")) for url in page.requests)


def test_a_box_replaces_the_wrong_mask_and_keeps_the_rest(start_up, open_page, tmp_path):
    pixels, truth = draw_sample(3, (1000, 600), wounds=2)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "two.jpg").write_bytes(encode_jpeg(pixels))
    boxed, other = sorted(region_masks(truth), key=lambda wound: bounding_box(wound).x)
    box, far = bounding_box(boxed), bounding_box(other)
    # The photo opens with the left wound missed, a false blob over its corner, and a stray blob.
    wrong = other.copy()
    false_blob = Box(box.x - 8, box.y - 8, 30, 30)
    wrong[false_blob.slices] = wrong[40:80, 800:860] = True
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks" / "two.png").write_bytes(encode_mask(wrong))
    up = start_up(tmp_path / "photos")
    up.run("add", tmp_path / "photos", "--masks", tmp_path / "masks")
    up.run("reopen", "two.jpg")

    page = open_page(up)
    page.wait_for_photo()
    assert np.array_equal(page.mask(), wrong)
    hole = (far.x + far.width / 2, far.y + far.height / 2)
    page.press("e")
    page.drag(hole, (hole[0] + 10, hole[1]))
    page.press("4")
    page.drag((100, 540), (200, 540))
    edited = page.mask()
    page.press("1")
    page.box(box)
    page.press("3")
    page.click(830, 60)
    seen, results = page.mask(), page.results()
    page.answer("a")

    mask, _ = exported(up, tmp_path / "out")["two.jpg"]
    assert np.array_equal(mask, seen)
    assert dice(mask[box.grown(0.3).slices], boxed[box.grown(0.3).slices]) > 0.9
    assert not mask[int(false_blob.y) + 2, int(false_blob.x) + 2] and not mask[60, 830]
    assert mask[540, 150] and not mask[int(hole[1]), int(hole[0]) + 5]
    assert np.array_equal(mask[far.slices], edited[far.slices])
    lefts = sorted(r["value"]["x"] * 10 for r in results if r["type"] == "rectanglelabels")
    assert lefts == pytest.approx([box.x, far.x], abs=6)


def test_two_reviewers_disagree_until_a_third_settles(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 2), reviewers=2)
    link = up.run("invite").stdout.strip()
    one, other = (open_page(up, f"{name}@example.org", link) for name in ("one", "other"))

    agreed = one.wait_for_photo()["name"]
    one.answer("a")
    contested = one.wait_for_photo()["name"]
    one.press("4")
    one.drag((60, 100), (160, 100))
    correction = one.mask()
    one.answer("a")
    assert up.status()["finished"] == 0

    for _ in range(2):
        other.wait_for_photo()
        other.answer("a")
    assert "Another reviewer" in other.wait_for_photo()["note"]
    assert np.array_equal(other.mask(), correction)
    other.answer("d")
    one.wait_until_idle()

    status = up.status()
    assert (status["finished"], status["disputed"]) == (1, [contested])
    assert status["agreement"] == {"masks": 2, "share": 0.5, "kappa": 0}
    up.run("settle", up.access["email"])
    judge = open_page(up)
    assert up.access["email"] in judge.wait_for_photo()["note"]
    for page in (one, other):
        page.page.goto(f"{up.url}/review")
        page.wait_until_idle()
    judge.answer("a")

    masks = exported(up, tmp_path / "out")
    assert sorted(masks[agreed][1]["accepted_by"]) == ["one@example.org", "other@example.org"]
    assert np.array_equal(masks[contested][0], correction)


def test_an_edit_from_the_task_list_is_the_editors(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 2))
    page, seen = open_page(up, "other@example.org", up.run("invite").stdout.strip()), {}
    page.wait_for_photo()
    for task, accepted in zip(up.tasks(), (True, False), strict=True):
        up.answer(task, accepted)
        page.page.goto(f"{up.url}/projects/{up.project()}/data?task={task['id']}")
        page.wait_for_photo()
        page.press("4")
        page.drag((60, 100), (160, 100))
        seen[task["data"]["name"]] = page.mask()
        with page.page.expect_response(lambda response: response.request.method == "PATCH"):
            page.press("a")
    masks = exported(up, tmp_path / "out")
    for name, mask in seen.items():
        assert np.array_equal(masks[name][0], mask) and mask[100, 110]
        assert masks[name][1]["accepted_by"] == [masks[name][1]["made_by"]] == ["other@example.org"]


def test_a_photo_that_nobody_saw_is_not_accepted(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 4))
    page = open_page(up)
    page.wait_for_photo()
    page.page.wait_for_timeout(700)
    for _ in range(40):  # Held down, so the key repeats.
        page.page.keyboard.down("a")
        page.page.wait_for_timeout(100)
    page.page.keyboard.up("a")
    assert up.status()["finished"] == 1

    page.page.route("**/local-files/**", lambda route: route.abort())
    page.page.reload()
    page.page.wait_for_function("window.Htx?.task")
    page.page.wait_for_timeout(2000)
    page.press("a")
    page.page.wait_for_timeout(1000)
    assert sum(len(task["annotations"]) for task in up.tasks()) == 1

    # Without the page's script, a verdict that is too fast is caught when it is collected.
    hasty = next(task for task in up.tasks() if not task["annotations"])
    up.answer(hasty, seconds=0.08)
    again = eventually(lambda: up.tasks()[4:])
    assert [task["data"]["name"] for task in again] == [hasty["data"]["name"]]
    assert (up.status()["finished"], up.status()["waiting"]) == (1, 3)


def test_a_round_of_foot_ulcers(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 4), task="dfu")
    page, accepted = open_page(up), {}

    name = page.wait_for_photo()["name"]
    assert "not a diagnostic device" in page.page.inner_text("body")
    accepted[name] = page.finding()
    page.press("f")
    page.press("f")
    assert page.finding() == accepted[name] and len(accepted[name].boxes) == 1
    page.answer("a")

    flipped = page.wait_for_photo()["name"]
    page.press("f")
    page.drag((60, 100), (160, 200))
    page.press("a")  # Healthy, with a box.
    assert "Healthy cannot have a box" in page.page.inner_text("body")
    page.press("f")
    page.press("f")
    accepted[flipped] = page.finding()
    assert not accepted[flipped].ulcer
    page.answer("a")

    moved = page.wait_for_photo()["name"]
    (box,) = page.finding().boxes
    middle = (box.x + box.width / 2, box.y + box.height / 2)
    page.select(*middle)
    page.drag(middle, (middle[0] + 30, middle[1] + 20))
    accepted[moved] = page.finding()
    assert accepted[moved].boxes[0].x == pytest.approx(box.x + 30, abs=3)
    page.answer("a")

    # Without the page's script, a contradiction is caught when it is collected.
    (last,) = [task for task in up.tasks() if not task["annotations"]]
    choice, *boxes = last["predictions"][0]["result"]
    up.answer(last, result=[{**choice, "value": {"choices": ["healthy"]}}, *boxes])
    assert "Round 1 is open" in up.run("next").stdout
    page.page.goto(f"{up.url}/review")
    assert page.wait_for_photo()["name"] == last["data"]["name"]
    assert up.status()["model"].startswith("starter-dfu")

    up.run("export", tmp_path / "out")
    coco = json.loads((tmp_path / "out/annotations.json").read_text())
    assert len(coco["images"]) == len(accepted)
    for image in coco["images"]:
        finding = accepted[image["file_name"].removeprefix("photos/")]
        written = [each["bbox"] for each in coco["annotations"] if each["image_id"] == image["id"]]
        assert image["diagnosis"] == finding.diagnosis
        assert written == [pytest.approx(astuple(box), abs=0.5) for box in finding.boxes]


def test_a_tiny_mask_shows_and_an_upload_gets_a_proposal(start_up, open_page, samples, tmp_path):
    pixels, mask = draw_sample(0, (37, 53))
    (tiny := tmp_path / "tiny.jpg").write_bytes(encode_jpeg(pixels))
    (tmp_path / "tiny.png").write_bytes(encode_mask(mask))
    up = start_up(tiny)
    up.run("add", tiny, "--masks", tmp_path / "tiny.png")
    up.run("reopen", "tiny.jpg")
    page = open_page(up)
    page.wait_for_photo()
    assert mask.any() and np.array_equal(page.mask(), mask)
    page.upload(project := up.project(), samples / "photos/drawn-01.jpg")
    (upload,) = [task for task in up.tasks() if "name" not in task["data"]]
    page.page.goto(f"{up.url}/projects/{project}/data?task={upload['id']}")
    page.wait_for_regions()
    eventually(lambda: up.tasks()[-1]["data"].get("name") == "drawn-01.jpg")
    (wound,) = read_wounds(up.tasks()[-1]["predictions"][0]["result"], (800, 600))
    assert dice(wound.mask, read_mask(samples / "masks/drawn-01.png")) > 0.85

    # The upload was opened before its photo had a task of its own, and is answered after.
    page.press("4")
    page.drag((60, 100), (160, 100))
    painted = page.mask()
    for _ in range(2):
        page.press("a")
    mask, record = eventually(lambda: up.status()["finished"] and exported(up, tmp_path / "out"))[
        "drawn-01.jpg"
    ]
    assert np.array_equal(mask, painted) and mask[100, 110] and mask.sum() > wound.mask.sum()
    assert (record["method"], record["model"]) == ("painted", up.status()["model"])


def test_mistakes_on_screen_are_refused_and_each_method_is_named(
    start_up, open_page, samples, tmp_path
):
    up = start_up(some_photos(samples, tmp_path / "photos", 6))
    page, methods = open_page(up), {}

    def refused(words):
        page.press("a")
        page.page.get_by_text(words).first.wait_for()
        return page.data["name"] == name

    def accept(method):
        methods[name] = method, page.mask()
        page.answer("a")

    for key in "ad":
        up.run("exclude", page.wait_for_photo()["name"])
        page.answer(key)

    name = page.wait_for_photo()["name"]
    page.page.get_by_text("Task skipped").first.wait_for()
    page.press("h")
    assert refused("That was hidden")
    page.page.route("**/interactive-annotating*", lambda route: route.fulfill(json={}), times=1)
    page.box(Box(20, 40, 100, 100))
    assert refused("got no mask")
    page.press("3")
    for region in region_masks(page.mask()):
        page.click(*np.argwhere(region).mean(0)[::-1])
    assert refused("Nothing is marked")
    page.press("n")
    accept("cleared")

    name = page.wait_for_photo()["name"]
    wound = bounding_box(region_masks(page.mask())[0])
    page.press("n")
    page.box(wound)  # A change of mind, which takes "no wound" back.
    accept("boxed")

    name = page.wait_for_photo()["name"]
    page.box(bounding_box(wound := region_masks(page.mask())[0]))
    page.press("e")
    x, y = np.argwhere(wound).mean(0)[::-1]
    page.drag((x, y), (x + 10, y))
    accept("painted")

    page.wait_for_photo()
    masks = exported(up, tmp_path / "out")
    assert {n: record["method"] for n, (_, record) in masks.items()} == {
        n: m for n, (m, _) in methods.items()
    }
    assert all(np.array_equal(masks[n][0], mask) for n, (_, mask) in methods.items())
