import re
import subprocess
import sys

import pytest
from reporting import SIZE, Study, square

from label_config.labels import Finding
from label_config.shapes import Box
from ml_backend.errors import UserError
from round_manager.report.page import write_report
from round_manager.sheets.details import Details
from round_manager.workspace.records import SIMULATED

TAG = "<b>x<img src=y onerror=alert(1)>\"'.jpg"


def rows(page, section):
    part = page.partition(f'id="{section}"')[2].partition("</section>")[0]
    return [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in part.split("<tr>")[1:]]


def test_the_page_reads_in_a_browser_and_asks_for_nothing(browser, tmp_path):
    study = Study(tmp_path, [TAG, "=1+1.jpg", "c.jpg", "d.jpg"], reviewers=2)
    both, neither = {"<b>ann": True, "bo": True}, {"<b>ann": False, "bo": False}
    study.review(TAG, square(40), both)
    study.review("=1+1.jpg", square(5), neither)
    study.review("c.jpg", square(5), {"<b>ann": True, "bo": False}, seconds=8)
    study.retrain({"pooled_dice": 0.9, "pooled_iou": 0.8182})
    study.review("=1+1.jpg", square(20), both)
    for name, day in ((TAG, "2027-01-01"), ("=1+1.jpg", "2027-01-15")):
        study.describe(name, Details("<b>Rex</b>", "=1+1", date=day, pixels_per_cm=10))
    address, requests = write_report(study.workspace).as_uri(), []
    with browser.new_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.locator("b, script").count() == 0
        assert (
            page.evaluate("[...document.images].map(i => i.naturalWidth)") == [240] * 2 + [480] * 4
        )
        assert page.locator("#accepted figcaption").all_inner_texts() == [TAG, "=1+1.jpg"]
        assert page.locator("#hardest figcaption").all_inner_texts() == ["c.jpg", "=1+1.jpg"]
        assert page.inner_text("#healing h4") == "<b>Rex</b>, =1+1"
        assert page.locator("section").first.get_attribute("id") == "healing"
        assert page.locator("#training svg").count() == 1
        tables = [text.split("\t")[:7] for text in page.locator("#rounds tr").all_inner_texts()]
        assert tables[1:] == [
            ["0", "0", "0", "1 (25%)", "not scored", "not scored", "0"],
            ["1", "9", "1", "2 (50%)", "0.900", "0.818", "1"],
        ]
        text = page.inner_text("body")
    assert "<b>ann\t3\t0\t1\t0\t2.0 s\t14.0 s" in text
    assert "75% of the 4 proposals" in text and "kappa is 0.50" in text
    assert "scores on accepted masks are optimistic" in text
    assert "imulated" not in text and "diagnostic" not in text


@pytest.mark.parametrize("task", ["wound", "dfu"])
def test_the_page_fits_a_phone_and_a_sheet_of_a4(browser, task, tmp_path):
    study = Study(tmp_path, names := [f"{'long' * 10}{n}.jpg" for n in range(4)], task=task)
    for n, name in enumerate(names):
        mask = square(60 - 12 * n)
        study.review(name, Finding.of_mask(mask) if task == "dfu" else mask, {"a" * 40: True})
        study.describe(
            name, Details(name[:-5] + "pq"[n % 2], None, None, None, 10, n // 2 * 28, "$g" * 30)
        )
    confusion = {"true_ulcer": 4, "false_healthy": 3, "false_ulcer": 2, "true_healthy": 1}
    study.retrain({"f1": 0.5, "iou": None, "confusion": confusion})
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(write_report(study.workspace).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert min(page.eval_on_selector_all("svg text:not([transform*='-90'])", heights)) >= 12
        assert max(page.eval_on_selector_all("tr", heights)) < 130
        assert page.locator("#healing svg").count() == 4 and page.locator("#four-weeks").count()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 688, "height": 1000})  # A4 less its margins.
        assert page.evaluate("document.documentElement.scrollWidth") == 688


def test_ulcers_get_confusion_matrices_and_undefined_figures(tmp_path):
    study = Study(tmp_path, ["a.jpg", "b.jpg", "c.jpg"], task="dfu")
    ulcer, healthy = Finding(SIZE, True, (Box(5, 5, 30, 30),)), Finding(SIZE, False)
    study.review("a.jpg", ulcer, {SIMULATED: True}, seconds=0)
    for name in ("b.jpg", "c.jpg"):
        study.review(name, healthy, {SIMULATED: True}, edited=ulcer, seconds=0)
    confusion = {"true_ulcer": 4, "false_healthy": 3, "false_ulcer": 2, "true_healthy": 1}
    study.retrain({"f1": 0.5, "iou": None, "accuracy": 0.5, "mcc": None, "confusion": confusion})
    page = study.page()
    table = rows(page, "diagnosis")
    assert [row[1:] for row in table[1:3] + table[4:6]] == [
        *(["1", "2"], ["0", "0"], ["4", "3"], ["2", "1"])
    ]
    assert dict(zip(*table[6:], strict=True))["MCC"] == "undefined"
    assert rows(page, "rounds")[2][4:6] == ["0.500", "undefined"]
    assert rows(page, "reviewers")[1] == [SIMULATED, "1", "2", "0", "0", "not timed", "not timed"]
    assert "not a diagnostic device" in page and "Simulated results" in page


@pytest.mark.parametrize("task", ["wound", "dfu"])
def test_an_empty_workspace_has_a_report(task, tmp_path):
    page = Study(tmp_path, [], task=task).page()
    assert "0 of 0 photos" in page and "Agreement is undefined" in page


def test_only_an_earlier_report_is_overwritten(tmp_path):
    workspace, out = Study(tmp_path, []).workspace, tmp_path / "new/page.html"
    assert "ledger alone" in write_report(workspace, out).read_text("utf-8")
    assert "ledger alone" not in write_report(workspace, out, synced=True).read_text("utf-8")
    out.write_text("<html>mine")
    for taken in (out, out.parent):
        with pytest.raises(UserError, match="not a report"):
            write_report(workspace, taken)
    assert out.read_text() == "<html>mine"


def test_the_command_writes_a_private_file_without_torch(tmp_path):
    root = Study(tmp_path, ["a.jpg"]).workspace.root
    command = [sys.executable, "-X", "importtime", "-m", "round_manager", "report", "-w", root]
    done = subprocess.run(command, capture_output=True, text=True)
    assert str(root / "report.html") in done.stdout and "torch" not in done.stderr
    assert (root / "report.html").stat().st_mode & 0o077 == 0
