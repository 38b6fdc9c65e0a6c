"""Real Chromium against the real Label Studio."""

import io
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from label_config.edits import Action
from label_config.results import read_wounds
from label_config.shapes import Box, bounding_box, deepest, depths, region_masks, union
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import encode_jpeg, encode_mask, read_mask, read_photo
from round_manager.samples import draw_sample
from round_manager.workspace.folder import Workspace
from running import eventually, exported, some_photos

STOCK = "window.Htx?.annotationStore?.selected"
PRESS_ONCE_DRAWN = """void new MutationObserver((_, observer) => {
  if (!rounds.dataset.proposal) return;
  observer.disconnect();
  dispatchEvent(new KeyboardEvent('keydown', {key: 'a'}));
}).observe(rounds, {attributes: true})"""


def middle_of(mask):
    click = deepest(depths(mask), adds=False)
    return int(click.x), int(click.y)


def colour_at(page, point):
    """What the reviewer's eyes get, whatever the page's elements say."""
    picture = Image.open(io.BytesIO(page.page.screenshot())).convert("RGB")
    return np.array(picture.getpixel(page.on_screen(point)), int)


def test_a_whole_round_by_keyboard_and_mouse(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 5))
    page, accepted = open_page(up), {}

    first = page.wait_for_photo()["name"]
    page.says("1 of 5")
    accepted[first] = page.mask()
    pixels, (x, y) = read_photo(samples / "photos" / first)[0], (700, 560)
    assert np.abs(colour_at(page, (x, y)) - pixels[y, x]).max() < 25
    outlined, bare = page.page.screenshot(), colour_at(page, inside := middle_of(page.mask()))
    page.press("h")
    assert page.page.screenshot() != outlined and (colour_at(page, inside) == bare).all()
    page.press("h")
    page.press("f")
    assert colour_at(page, inside)[2] > bare[2] + 30
    page.answer("a")

    discarded = page.wait_for_photo()["name"]
    page.says("2 of 5")
    discarded_mask, under_pointer = page.mask(), page.on_screen((400, 200))
    page.page.mouse.move(*under_pointer)
    for _ in range(3):
        page.page.mouse.wheel(0, -120)
    page.page.wait_for_function("document.querySelector('.lsf-image img').width > 2000")
    assert page.on_screen((400, 200)) == pytest.approx(under_pointer, abs=3)
    page.answer("d")

    painted = page.wait_for_photo()["name"]
    before, (x, y) = page.mask(), middle_of(page.mask())
    page.press("p")
    page.drag((60, 100), (160, 100))
    page.press("e")
    page.drag((x - 10, y), (x + 10, y))
    accepted[painted] = page.mask()
    assert accepted[painted][100, 110] and not before[100, 110]
    assert not accepted[painted][int(y), int(x)]
    page.answer("a")

    healed = page.wait_for_photo()["name"]
    page.press("n")
    assert page.text("words") == "no wound"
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
        page.answer("a" if name == unreviewed else "d")
    page.wait_until_idle()
    assert dice(second_round[discarded], discarded_mask) < 0.95
    accepted[unreviewed] = second_round[unreviewed]

    masks = exported(up, tmp_path / "out")
    assert masks.keys() == accepted.keys()
    for name, mask in accepted.items():
        assert np.array_equal(masks[name][0], mask), name
    methods = [masks[name][1]["method"] for name in (first, painted, healed)]
    assert methods == ["as proposed", "painted", "cleared"]
    assert masks[unreviewed][1]["model"] == status["model"]
    assert all(url.startswith((up.url, "data:", "blob:")) for url in page.requests)


@pytest.mark.slow
def test_mending_by_touch(start_up, open_page, tmp_path):
    pixels, truth = draw_sample(3, (1000, 600), wounds=2)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "two.jpg").write_bytes(encode_jpeg(pixels))
    boxed, other = sorted(region_masks(truth), key=lambda wound: bounding_box(wound).x)
    box = bounding_box(boxed)
    # The photo opens with the left wound missed, a false blob over its corner, and a stray blob.
    wrong = other.copy()
    wrong[Box(box.x - 8, box.y - 8, 30, 30).slices] = wrong[40:60, 820:840] = True
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks" / "two.png").write_bytes(encode_mask(wrong))
    up = start_up(tmp_path / "photos")
    up.run("add", tmp_path / "photos", "--masks", tmp_path / "masks")
    up.run("reopen", "two.jpg")

    page = open_page(up, touch=True)
    page.wait_for_photo()
    assert np.array_equal(page.mask(), wrong)
    page.box(box.grown(0.4))
    page.box(box)
    page.click(830, 50)
    assert dice(mended := page.mask(), truth) > 0.9 and len(region_masks(mended)) == 2
    page.push("keep")
    assert dice(page.mask(), boxed) > 0.9
    page.push("undo")

    page.swipe([(380, 500), (420, 500)], [(200, 500), (600, 500)])
    eventually(lambda: page.on_screen((0, 0))[0] < -1000)
    assert np.array_equal(page.mask(), mended)
    page.page.set_viewport_size({"width": 1180, "height": 1000})  # Turning it shows the whole.
    eventually(lambda: page.frame_of(".lsf-image img").width == pytest.approx(1180, abs=2))
    page.push("erase")
    page.click(*middle_of(other))
    seen = page.mask()
    assert (seen <= mended).all() and (seen != mended).any()
    page.leave(lambda: page.push("accept", settle=False))
    assert np.array_equal(exported(up, tmp_path / "out")["two.jpg"][0], seen)


@pytest.mark.slow
def test_two_reviewers_disagree_until_a_third_settles(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 2), reviewers=2)
    judge = open_page(up, start="/review/home")
    judge.page.click("#invite")
    judge.says(link := up.run("invite").stdout.strip())
    one, other = (open_page(up, f"{name}@example.org", link) for name in ("one", "other"))

    agreed = one.wait_for_photo()["name"]
    one.answer("a")
    contested = one.wait_for_photo()["name"]
    proposed = one.mask()
    one.press("p")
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
    judge.page.select_option("#judge", up.access["email"])
    judge.page.click("#settle")
    judge.page.click("#review")
    assert up.access["email"] in judge.wait_for_photo()["note"]
    for page in (one, other):
        page.page.goto(f"{up.url}/review")
        page.wait_until_idle()
    judge.says("Blue: one@example.org · Pink: other@example.org")
    assert np.array_equal(judge.mask(), correction) and judge.path("rivals")
    judge.press("o")
    assert np.array_equal(judge.mask(), proposed)
    judge.answer("a")

    masks = exported(up, tmp_path / "out")
    assert sorted(masks[agreed][1]["accepted_by"]) == ["one@example.org", "other@example.org"]
    assert np.array_equal(masks[contested][0], proposed)
    assert masks[contested][1]["method"] == "as proposed"


@pytest.mark.slow
def test_an_edit_from_the_task_list_is_the_editors(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 2))
    page, seen = open_page(up, "other@example.org", up.run("invite").stdout.strip()), {}
    page.wait_for_photo()
    for task, accepted in zip(up.tasks(), (True, False), strict=True):
        up.answer(task, accepted)
        page.page.goto(f"{up.url}/projects/{up.project()}/data?task={task['id']}")
        page.wait_for_photo()
        page.press("p")
        page.drag((60, 100), (160, 100))
        seen[task["data"]["name"]] = page.mask()
        page.page.wait_for_timeout(600)
        page.page.keyboard.press("a")
        page.page.wait_for_url(lambda url: "task=" not in url)
    masks = exported(up, tmp_path / "out")
    for name, mask in seen.items():
        assert np.array_equal(masks[name][0], mask) and mask[100, 110]
        assert masks[name][1]["accepted_by"] == [masks[name][1]["made_by"]] == ["other@example.org"]


@pytest.mark.slow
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

    slow = []
    page.page.route("**/local-files/**", lambda route: slow.append(route), times=1)
    page.page.reload()
    page.says("has not loaded")
    page.press("a")
    page.page.evaluate(PRESS_ONCE_DRAWN)
    slow[0].continue_()
    page.says("before you could see the photo")

    page.page.route("**/local-files/**", lambda route: route.abort())
    page.page.reload()
    page.says("has not loaded")
    page.press("a")
    page.page.wait_for_timeout(1000)
    assert sum(len(task["annotations"]) for task in up.tasks()) == 1

    # Without the page's script, a verdict that is too fast is caught when it is collected.
    hasty = next(task for task in up.tasks() if not task["annotations"])
    up.answer(hasty, seconds=0.08)
    again = eventually(lambda: up.tasks()[4:])
    assert [task["data"]["name"] for task in again] == [hasty["data"]["name"]]
    assert (up.status()["finished"], up.status()["waiting"]) == (1, 3)


@pytest.mark.slow
def test_a_round_of_foot_ulcers(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 4), task="dfu")
    page = open_page(up)

    name = page.wait_for_photo()["name"]
    page.says("not a diagnostic device")
    proposed = page.finding()
    page.click(60, 100)
    for key in ["2", "2", "f", "f", "3", "3", "2", "n", "Control+z"]:
        page.press(key)
        assert page.text("words") in ("ulcer", "healthy")
    assert page.finding() == proposed and len(proposed.boxes) == 1
    page.answer("a")

    flipped = page.wait_for_photo()["name"]
    page.click(*middle_of(page.mask()))
    page.page.wait_for_timeout(600)
    page.press("a")
    page.says("Nothing is marked")
    page.press("n")
    page.answer("a")

    redrawn = page.wait_for_photo()["name"]
    (box,) = page.finding().boxes
    page.box(box.padded(20))
    assert [each.x for each in page.finding().boxes] == [pytest.approx(box.x - 20, abs=2)]
    page.answer("a")

    # Without the page's script, a contradiction is caught when it is collected.
    (last,) = [task for task in up.tasks() if not task["annotations"]]
    choice, *boxes = last["predictions"][0]["result"]
    up.answer(last, result=[{**choice, "value": {"choices": ["healthy"]}}, *boxes])
    assert "Round 1 is open" in up.run("next").stdout
    page.page.goto(f"{up.url}/review")
    assert page.wait_for_photo()["name"] == last["data"]["name"]
    assert up.status()["model"].startswith("starter-dfu")

    records = {name: record for name, (_, record) in exported(up, tmp_path / "out").items()}
    assert {
        name: (r["diagnosis"], len(r["boxes"]), r["method"]) for name, r in records.items()
    } == {
        name: ("ulcer", 1, "as proposed"),
        flipped: ("healthy", 0, "flipped"),
        redrawn: ("ulcer", 1, "boxed"),
    }


@pytest.mark.slow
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
    page.page.wait_for_function(
        f"{STOCK}?.regions.length && {STOCK}.regions.every(r => r.isReady ?? true)"
    )
    page.page.wait_for_timeout(700)
    eventually(lambda: up.tasks()[-1]["data"].get("name") == "drawn-01.jpg")
    (wound,) = read_wounds(up.tasks()[-1]["predictions"][0]["result"], (800, 600))
    assert dice(wound.mask, read_mask(samples / "masks/drawn-01.png")) > 0.85

    # The upload was opened before its photo had a task of its own, and is answered after.
    page.press("4")
    page.page.wait_for_timeout(300)
    page.drag((60, 100), (160, 100))
    results = page.page.evaluate(f"{STOCK}.serializeAnnotation()")
    painted = union((each.mask for each in read_wounds(results, (800, 600))), (800, 600))
    for _ in range(2):
        page.press("Control+Enter")
        page.page.wait_for_timeout(300)
    mask, record = eventually(lambda: up.status()["finished"] and exported(up, tmp_path / "out"))[
        "drawn-01.jpg"
    ]
    assert np.array_equal(mask, painted) and mask[100, 110] and mask.sum() > wound.mask.sum()
    assert (record["method"], record["model"]) == ("painted", up.status()["model"])


@pytest.mark.slow
def test_failures_are_told_and_mistakes_are_taken_back(start_up, open_page, samples, tmp_path):
    up = start_up(some_photos(samples, tmp_path / "photos", 5))
    page, held = open_page(up), []

    def refused(words):
        page.page.wait_for_timeout(600)
        page.page.keyboard.press("a")
        page.says(words)

    for key in "ad":
        up.run("exclude", page.wait_for_photo()["name"])
        page.answer(key)

    boxed, proposed = page.wait_for_photo()["name"], page.mask()
    page.page.route("**/steps", lambda route: held.append(route), times=1)
    page.page.keyboard.press("n")
    page.page.wait_for_function(
        "getComputedStyle(rounds.querySelector('#rounds-busy')).opacity > 0"
    )
    refused("still working")
    held[0].fulfill(status=500)
    page.says("That failed")
    page.page.mouse.move(*page.on_screen((60, 100)))
    page.page.mouse.down()
    page.page.mouse.move(*page.on_screen((160, 200)))
    page.press("a")  # With half a box drawn.
    page.press("Escape")
    page.page.mouse.up()
    assert page.data["name"] == boxed and np.array_equal(page.mask(), proposed)
    page.press("n")
    page.box(bounding_box(proposed))  # A change of mind, which takes "no wound" back.
    cookies, mended = page.page.context.cookies(), page.mask()
    page.page.context.clear_cookies()
    refused("Not saved. Your login has expired")
    page.page.context.add_cookies(cookies)
    page.answer("d")

    aside = page.wait_for_photo()["name"]
    page.press("x")
    page.page.keyboard.press("Escape")
    page.press("x")
    page.page.locator("#rounds-reason").press_sequentially("a dressing")
    page.leave(lambda: page.page.keyboard.press("Enter"))
    assert up.status()["excluded"][aside] == "a dressing"
    last = page.wait_for_photo()["name"]
    page.answer("a")

    page.says("Back to the last photo")
    page.page.keyboard.press("b")
    assert page.wait_for_photo()["name"] == last
    page.says("Accepted before")
    page.answer("b")
    page.says("Set aside (a dressing)")
    page.answer("b")
    assert page.wait_for_photo()["name"] == boxed and np.array_equal(page.mask(), mended)
    page.answer("a")
    for backs, key in ((2, "d"), (3, "a")):  # The trail has the latest answer last.
        page.says("Back to the last photo")
        page.page.click("#back")
        for _ in range(backs - 1):
            page.wait_for_photo()
            page.answer("b")
        assert page.wait_for_photo()["name"] == (last if key == "d" else aside)
        page.answer(key)

    page.says("Back to the last photo")
    page.page.click("#back")
    page.wait_for_photo()
    up.run("reopen", aside)
    refused("Not saved. No answer counts here, as the photo has been reopened")
    page.answer("ArrowRight")
    assert page.wait_for_photo()["name"] == aside
    page.answer("a")

    masks = exported(up, tmp_path / "out")
    assert {n: r["method"] for n, (_, r) in masks.items()} == {boxed: "boxed", aside: "as proposed"}
    assert np.array_equal(masks[boxed][0], mended)
    with closing(Workspace(up.root).ledger) as ledger:
        gestures = ledger.history(ledger.photo_at(boxed)).looks[-1].verdict.gestures
    assert [gesture.action for gesture in gestures] == [Action.CLEAR, Action.BOX]
