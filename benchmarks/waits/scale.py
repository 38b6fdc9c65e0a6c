"""Every command and route on 30, 300 and 3,000 photos of 0.3 to 48 MP."""

import shutil
from collections import defaultdict
from functools import partial

from benchmarks.waits.bench import Bench, megabytes, seconds, show, timed
from round_manager.workspace.folder import Workspace
from running import Up, eventually

SIZES = (30, 300, 3000)
MEGAPIXELS = [0.3] * 22 + [2] * 5 + [12] * 2 + [48]


def measure(bench: Bench) -> None:
    table = defaultdict(list)
    for number in SIZES:
        for name, cell in one_size(bench, number):
            table[name].append(cell)
            show(f"{number} photos, {name}: {cell}")
    for name, cells in table.items():
        show(f"| {name} | {' | '.join(cells)} |")


def one_size(bench: Bench, number: int):
    folder, root = bench.photos(number, MEGAPIXELS), bench.workspace()
    photos, sheet = folder / "photos", folder / "sheet.csv"
    sheet.write_text("photo,patient\n" + "".join(f"{n:04}.jpg,P{n // 3}\n" for n in range(number)))

    def command(name: str, *arguments: object, where: bool = True) -> tuple[str, str]:
        wait, peak = timed(*name.split(), *arguments, *(["-w", root] * where))
        return f"`{name}`", f"{wait:.1f} s, {peak:.0f} MB"

    yield command("--help", where=False)
    yield command("add", photos, "--sheet", sheet)
    bench.accept_some(Workspace(root))
    with Up(root) as up:
        eventually(up.tasks)
        task = up.api.get("tasks/", params={"project": up.project(), "page_size": 1}).json()[
            "tasks"
        ][0]
        calls = {
            "/health": partial(up.backend.get, "/health"),
            "/setup": partial(up.backend.post, "/setup"),
            "/predict": partial(up.backend.post, "/predict", json={"tasks": [task]}),
            "/webhook": partial(up.backend.post, "/webhook", json={"action": "TASKS_CREATED"}),
        }
        for route, call in calls.items():
            yield f"`{route}`", f"{1000 * min(seconds(call) for _ in range(5)):.0f} ms"
        yield command("status")
        yield command("next")
        yield command("export", folder / "png")
        yield command("export --format coco", folder / "coco")
        yield command("report")
        yield command("invite")
        yield command("exclude", "0001.jpg")
        yield command("reopen", "0001.jpg")
        yield command("settle", up.access["email"])
        yield command("remove", "--patient", "P2")
        if number < SIZES[-1]:
            yield command("rollback")
    yield (
        "Disk a photo, less the original",
        f"{(megabytes(root) - megabytes(root / 'originals')) / number:.1f} MB",
    )
    if number == SIZES[0]:
        labelled = (photos, "--masks", folder / "masks")
        yield command("predict", photos, "--out", folder / "predicted", where=False)
        yield command("evaluate", *labelled, where=False)
        yield command("train", *labelled, "--out", folder / "model", where=False)
    shutil.rmtree(folder)
    shutil.rmtree(root)
