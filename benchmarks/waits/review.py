"""On 300 photos of 12 MP: the first start, a key press, and `next`, each against its yardstick."""

import time
from statistics import median

import segmentation_models_pytorch as smp
import torch
from playwright.sync_api import Browser, sync_playwright

from benchmarks.waits.bench import Bench, seconds, show, timed
from label_config.results import write_label
from ml_backend.photos.pictures import read_mask
from review_page import ANNOTATION, LOADED, ReviewPage
from round_manager.studio.access import Access
from running import Up, program
from team import Team

PRESSES, ACCEPTED, EPOCHS, BATCH = 10, 127, 100, 8
STOCK = """<View><Image name="image" value="$image" zoom="true"/>
<BrushLabels name="mask" toName="image"><Label value="wound"/></BrushLabels></View>"""
DRAWN = f"""async last => {{
  const frame = () => new Promise(requestAnimationFrame);
  const brushes = () => {ANNOTATION}.regions.filter(r => r.type === 'brushregion');
  while (!({LOADED} && Htx.task.id !== last && brushes().every(r => r.imageData))) await frame();
  await frame();
  await frame();
  return Htx.task.id;
}}"""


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
            stock = key_press(
                browser, team.url, access, f"/projects/{project}/data?labeling=1", "Control+Enter"
            )[1]
        started = time.perf_counter()
        with Up(bench.folder(), folder / "photos") as up:
            link, bench.migrated = time.perf_counter() - started, up
            shown, early = key_press(browser, up.url, up.access, "/review", "a")
            up.prepared()
            show(f"all 300 prepared: {time.perf_counter() - started:.0f} s")
            ours = key_press(browser, up.url, up.access, "/review", "a")[1]
            first = shown - started
            show(
                f"bare first start: {bare:.1f} s; up to its link: {link:.1f} s, {link / bare:.2f}x"
            )
            show(f"up to the first photo on screen: {first:.1f} s, {first / bare:.2f}x")
            show(f"key press, stock: {stock:.2f} s; ours: {ours:.2f} s, {stock / ours:.1f}x")
            show(f"key press while photos are being prepared: {early:.2f} s")
            wait, peak = next_round(up)
    paper = paper_seconds()
    show(
        f"next: {wait:.1f} s, {peak:.0f} MB; the paper's round: {paper:.0f} s, {paper / wait:.0f}x"
    )


def key_press(
    browser: Browser, url: str, login: dict[str, str], start: str, key: str
) -> tuple[float, float]:
    """When the first photo was drawn, and the median wait for the next one's mask."""
    page, waits = (
        ReviewPage(browser, url).log_in(login["email"], login["password"], start=start).page,
        [],
    )
    page.wait_for_function("window.Htx?.task")
    task, shown = page.evaluate(DRAWN), time.perf_counter()
    for _ in range(PRESSES):
        page.wait_for_timeout(1000)
        started = time.perf_counter()
        page.keyboard.press(key)
        task = page.evaluate(DRAWN, task)
        waits.append(time.perf_counter() - started)
    page.context.close()
    return shown, median(waits)


def next_round(up: Up) -> tuple[float, float]:
    """With 290 photos in play, of which 127 are accepted."""
    tasks = [task for task in up.tasks() if not task["annotations"]]
    tasks.sort(key=lambda task: -task["predictions"][0]["score"])
    wanted = ACCEPTED - up.status()["finished"]
    for task in tasks[-10:]:
        up.run("exclude", task["data"]["name"])
    for index, task in enumerate(tasks[:-10]):
        up.answer(task, accept=index < wanted)
    return timed("next", "-w", up.root)


def paper_seconds() -> float:
    """A stock U-Net's fastest training step, extrapolated to the paper's first round."""
    network = smp.Unet("efficientnet-b3", encoder_weights=None)
    optimiser, loss = torch.optim.Adam(network.parameters(), 1e-5), smp.losses.DiceLoss("binary")
    photos, masks = torch.rand(BATCH, 3, 256, 256), torch.rand(BATCH, 1, 256, 256).round()

    def step() -> None:
        optimiser.zero_grad()
        loss(network(photos), masks).backward()
        optimiser.step()

    return min(seconds(step) for _ in range(3)) / BATCH * ACCEPTED * EPOCHS
