"""On 300 photos of 12 MP: the first start and a key press, each against its yardstick."""

import time

from playwright.sync_api import sync_playwright

from benchmarks.waits.bench import Bench, show
from benchmarks.waits.keys import EDITOR_DRAWS, PRESSES, SCRIPT_DRAWS, key_press
from label_config.results import write_label
from ml_backend.photos.pictures import read_mask
from round_manager.studio.access import Access
from running import Up, program
from team import Team

STOCK = """<View><Image name="image" value="$image" zoom="true"/>
<BrushLabels name="mask" toName="image"><Label value="wound"/></BrushLabels></View>"""


def measure(bench: Bench) -> None:
    folder, access = bench.photos(300, [12]), Access().model_dump()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("WOUND_ROUNDS_BROWSER", "chromium")
        )
        (home := bench.folder()).mkdir()
        started = time.perf_counter()
        with Team.running(home, access) as team:
            bare, project = time.perf_counter() - started, team.project(STOCK)
            for task in team.upload(project, sorted((folder / "photos").iterdir())[: PRESSES + 1]):
                mask = read_mask(folder / "masks" / f"{task['data']['image'][-8:-4]}.png")
                result = [each for each in write_label(mask) if each["type"] == "brushlabels"]
                team.call(
                    "POST",
                    f"projects/{project}/import/predictions",
                    [{"task": task["id"], "result": result, "model_version": "m"}],
                )
            team.call("PATCH", f"projects/{project}/", {"model_version": "m"})
            stream = f"/projects/{project}/data?labeling=1"
            stock = key_press(browser, team.url, access, stream, "Control+Enter", EDITOR_DRAWS)[1]
        started = time.perf_counter()
        with Up(bench.folder(), folder / "photos") as up:
            link, bench.migrated = time.perf_counter() - started, up
            shown, early = key_press(browser, up.url, up.access, "/review", "a", SCRIPT_DRAWS)
            up.prepared()
            show(f"all 300 prepared: {time.perf_counter() - started:.0f} s")
            ours = key_press(browser, up.url, up.access, "/review", "a", SCRIPT_DRAWS)[1]
            first = shown - started
            show(
                f"bare first start: {bare:.1f} s; up to its link: {link:.1f} s, {link / bare:.2f}x"
            )
            show(f"up to the first photo on screen: {first:.1f} s, {first / bare:.2f}x")
            show(f"key press, stock: {stock:.2f} s; ours: {ours:.2f} s, {stock / ours:.1f}x")
            show(f"key press while photos are being prepared: {early:.2f} s")
