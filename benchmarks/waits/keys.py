"""From a key press to the next mask on 12 MP photos, against the first release in the same run."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.waits.bench import Bench, show
from review_page import PROPOSAL, ReviewPage
from running import Up, copy_database, program, released_code, run

PHOTOS, PRESSES = 300, 15
REGIONS = "window.Htx?.annotationStore?.selected?.regions"
IMAGE = "window.Htx?.annotationStore?.selected?.names.get('image')"
EDITOR_DRAWS = f"""{IMAGE}?.imageIsLoaded
  && {REGIONS}.every(r => (r.isReady ?? true) && (r.type !== 'brushregion' || r.imageData))"""
SCRIPT_DRAWS = f"{PROPOSAL} && {PROPOSAL} === String(Htx.task.dataObj.proposal)"


def measure(bench: Bench) -> None:
    folder, waits = bench.photos(PHOTOS, [12]) / "photos", {}
    versions = {
        "release": (released_code(bench.folder()), EDITOR_DRAWS),
        "now": ({}, SCRIPT_DRAWS),
    }
    with sync_playwright() as playwright:
        path = program("WOUND_ROUNDS_BROWSER", "chromium")
        browser = playwright.chromium.launch(executable_path=path)
        for name, (env, drawn) in versions.items():
            with start(bench, folder, env) as up:
                early = key_press(browser, up.url, up.access, "/review", "a", drawn)[1]
                if "All photos are prepared" in up.output:
                    show(f"{name}: the photos were prepared before the last press")
                up.prepared()
                late = key_press(browser, up.url, up.access, "/review", "a", drawn)[1]
                waits[name] = early, late
                if not env:
                    busy = key_press(browser, up.url, up.access, "/review", "a", drawn, paint)[1]
    old, new = waits.values()
    works = "while photos are added", "once they are", "while the learner trains on each"
    for work, was, now in zip(works, [*old, old[-1]], [*new, busy], strict=True):
        show(f"{work}: release {was:.2f} s, now {now:.2f} s, {was / now:.1f}x")


def paint(reviewer: ReviewPage) -> None:
    """Mend the mask, which keeps the learner as busy as it can be."""
    reviewer.press("p")
    reviewer.drag((300, 300), (400, 320))


def start(bench: Bench, folder: Path, env: dict[str, str]) -> Up:
    run("add", min(folder.iterdir()), "-w", root := bench.folder(), env=os.environ | env)
    copy_database(bench.migrated, root / "label-studio")
    shutil.copy(bench.migrated.root / "access.json", root)
    return Up(root, folder, env=env)


def key_press(
    browser: Browser,
    url: str,
    login: dict[str, str],
    start: str,
    key: str,
    drawn: str,
    mend: Callable[[ReviewPage], None] = lambda _: None,
) -> tuple[float, float]:
    """When the first photo was drawn, and the median wait for the next one's mask."""
    next_mask = f"""async last => {{
      const frame = () => new Promise(requestAnimationFrame);
      while (!({drawn} && Htx.task.id !== last)) await frame();
      await frame();
      await frame();
      return Htx.task.id;
    }}"""
    reviewer, waits = ReviewPage(browser, url), []
    page = reviewer.log_in(login["email"], login["password"], start=start).page
    page.wait_for_function("window.Htx?.task")
    task, shown = page.evaluate(next_mask), time.perf_counter()
    for _ in range(PRESSES):
        mend(reviewer)
        page.wait_for_timeout(1000)
        started = time.perf_counter()
        page.keyboard.press(key)
        task = page.evaluate(next_mask, task)
        waits.append(time.perf_counter() - started)
    page.context.close()
    return shown, median(waits)
