"""The home page, in Chromium and over HTTP."""

import io
import json
import shutil
import zipfile

import httpx
import numpy as np
import pytest

from ml_backend.photos.pictures import read_mask
from person import Person
from round_manager.workspace.locks import Locks
from running import eventually, some_photos

TAG = "<img src=x onerror=alert(1)> Łapa.jpg"
PAGE = {"Wound-Rounds-Page": "1"}


def download(page, button):
    with page.expect_download() as started:
        page.click(button)
    return started.value.path().read_bytes()


def drop(page, path):
    place = {
        "x": 200,
        "y": 200,
        "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1},
    }
    browser = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, **place})


def test_from_an_empty_workspace_to_an_export_with_no_command(
    start_up, open_page, samples, tmp_path
):
    up = start_up()
    reviewer = open_page(up)
    page = reviewer.page
    reviewer.says("There are no photos to review")
    page.click("#export")
    reviewer.says("No photo is finished yet")

    ward = some_photos(samples, tmp_path / "ward", 2)
    (ward / ".DS_Store").write_bytes(b"\0")
    drop(page, ward)
    reviewer.says("Photos: 2 added.")
    shutil.copy(samples / "photos/drawn-02.jpg", tmp_path / TAG)
    (tmp_path / "notes.txt").write_text("Left paw")
    (tmp_path / "empty.jpg").touch()
    files = [tmp_path / name for name in (TAG, "notes.txt", "empty.jpg", "ward/drawn-00.jpg")]
    page.set_input_files("#files", files)
    for words in ("1 added, 1 here already, 2 skipped", "notes.txt is not", "ward/drawn-00.jpg."):
        reviewer.says(words)
    reviewer.says("3 photos are waiting for you")
    page.click("#next")
    reviewer.says("Nothing has been accepted or discarded")

    page.click("#review")
    accepted = {}
    for key in "aad":
        name = reviewer.wait_for_photo()["name"]
        assert reviewer.text("name") == name
        accepted[name] = reviewer.mask()
        reviewer.answer(key)
    reviewer.says("2 of 3 photos finished")
    assert accepted.keys() == {TAG, "ward/drawn-00.jpg", "ward/drawn-01.jpg"}
    with Locks(up.root).hold("sync"):  # So that the round cannot be over too soon.
        page.click("#next")
        reviewer.says("The next round is on its way")
    page.get_by_text("1 photo is waiting for you").wait_for(timeout=300_000)
    reviewer.says("Round 1: 2 of 3")

    up.stop()
    reviewer.says("does not answer")
    up = start_up(port=up.port)
    page.locator("#trouble").wait_for(state="hidden")
    page.select_option("#state", "finished")
    reviewer.says("2 photos")
    page.wait_for_function("document.querySelector('#gallery img').naturalWidth === 480")
    reopened, kept, _ = accepted
    page.get_by_label(f"Reopen {reopened}").click()
    reviewer.says("2 photos are waiting for you")

    with zipfile.ZipFile(io.BytesIO(download(page, "#export"))) as archive:
        archive.extractall(tmp_path / "out")
    (record,) = json.loads((tmp_path / "out/manifest.json").read_text())["photos"]
    assert record["name"] == kept
    assert np.array_equal(read_mask(tmp_path / "out" / record["mask"]), accepted[kept])
    assert b"Wound Rounds report" in download(page, "#report")
    assert "round-manager" not in page.inner_text("body") and not reviewer.errors
    eventually(lambda: not list(up.root.glob(".*-draft-*")))


def test_the_pages_need_a_login_and_some_the_owners(shared_up):
    photo = shared_up.tasks()[0]["data"]["photo"]
    open_to_all = ["overview", "photos", f"photos/{photo}/picture"]
    owners = ["invitation", "report", "export?form=png", "choices", "sheet", "markers"]
    for path in open_to_all + owners:
        assert httpx.get(f"{shared_up.url}/review/api/{path}", headers=PAGE).status_code == 401
    assert "login" in httpx.get(f"{shared_up.url}/review/home").headers["Location"]

    web, claim = Person.at(shared_up, "nurse").web, {**PAGE, "Wound-Rounds-Owner": "True"}
    assert all(web.get(f"/review/api/{path}", headers=PAGE).is_success for path in open_to_all)
    answers = [web.get(f"/review/api/{path}", headers=claim) for path in owners]
    answers.append(web.put("/review/api/judge", json={"reviewer": "a@b.org"}, headers=claim))
    assert all("Only the owner" in answer.json()["error"] for answer in answers)
    # A form on another site can send no header of its own.
    assert web.post("/review/api/rounds").status_code == 403
    assert web.post("/review/api/%2E%2E/webhook", headers=PAGE).status_code == 404
    assert web.get("/review/static/%2E%2E/views.py").is_client_error


def test_a_bad_step_is_refused_in_words(shared_up):
    task, web = shared_up.tasks()[0], Person.at(shared_up, "nurse").web
    path = "/review/api/photos/{photo}/proposals/{proposal}/steps".format(**task["data"])
    good = {"results": [], "gestures": [], "step": {"action": "paint", "points": [[1e9, -1e9]]}}
    assert web.post(path, json=good, headers=PAGE).is_success
    for address, change, words in [
        (path, {"step": {"action": "flip", "points": []}}, "no step"),
        (path, {"step": {"action": "paint", "points": [[1, 1]] * 20_001}}, "at most 20000"),
        (path, {"results": [{"value": {"rle": [1, 2]}}]}, "cut short"),
        (path.replace(task["data"]["photo"], "gone"), {}, "no longer in the workspace"),
    ]:
        assert words in web.post(address, json=good | change, headers=PAGE).json()["error"]


@pytest.mark.slow
def test_the_gallery_filters_by_patient_until_the_review_is_blind(start_up, samples, tmp_path):
    photos = some_photos(samples, tmp_path / "photos", 3)
    (sheet := tmp_path / "sheet.csv").write_text("file,patient\ndrawn-00.jpg,Rex\ndrawn-02.jpg,Tom")
    up = start_up(photos)
    up.run("add", photos, "--sheet", sheet)

    def gallery(**filters):
        web = Person.at(up, f"nurse-{up.port}").web
        return web.get("/review/api/photos", params=filters, headers=PAGE).json()

    assert gallery()["patients"] == ["Rex", "Tom"]
    assert [each["name"] for each in gallery(patient="Tom", state="open")["photos"]] == [
        "drawn-02.jpg"
    ]
    assert gallery(patient="Tom", state="finished")["count"] == 0

    up.stop()
    up = start_up("--blind", samples / "photos")
    tasks = up.tasks()
    assert len(tasks) == gallery()["count"] == 8
    for words in ("drawn", "Rex"):
        assert words not in json.dumps([tasks, gallery()])
    up.run("exclude", tasks[0]["data"]["name"])
    assert next(iter(up.status()["excluded"])).startswith("drawn-")
