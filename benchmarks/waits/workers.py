"""A round of new photos on one and on two one-thread workers, and the review's waits meanwhile."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.waits.bench import Bench, seconds, show, timed
from ml_backend.photos.folders import find_photos
from ml_backend.progress import silently
from round_manager.jobs.request import Request
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos
from running import COMMAND, Up, background, eventually, free_port, program

PHOTOS = 48


def measure(bench: Bench) -> None:
    photos, port = bench.photos(PHOTOS, [2]) / "photos", free_port()
    redis = [program("WOUND_ROUNDS_REDIS", "redis-server"), "--bind", "127.0.0.1", "--save", ""]
    env = {**os.environ, "REDIS_URL": f"redis://127.0.0.1:{port}", "OMP_NUM_THREADS": "1"}
    with background([*redis, "--port", port], bench.folder()):
        one, two = (new_photos(bench, photos, workers, env) for workers in (1, 2))
        show(f"{PHOTOS} new photos, one worker: {one:.1f} s; two: {two:.1f} s, {one / two:.2f}x")
        during_a_round(bench, env)


def start_workers(stack: ExitStack, root: Path, count: int, env: dict[str, str]) -> None:
    log = root.with_suffix(".workers")
    for _ in range(count):
        stack.enter_context(background([*COMMAND, "worker", "-w", root], log, env=env))
    eventually(lambda: log.read_text().count("Working for") == count)


def new_photos(bench: Bench, photos: Path, workers: int, env: dict[str, str]) -> float:
    """From the command to the open round. One discard closes the round, so nothing is trained."""
    with Up(bench.workspace(), bench.sources[-1]) as up, ExitStack() as stack:
        up.answer(up.prepared().tasks()[0], accept=False)
        start_workers(stack, up.root, workers, env)
        workspace = Workspace(up.root)
        with workspace.locks.hold("proposing"):  # Else `up` would propose for them itself.
            add_photos(workspace, find_photos(photos), silently, show)
            return timed("next", "-w", up.root, env=env)[0]


def during_a_round(bench: Bench, env: dict[str, str]) -> None:
    with Up(bench.workspace(), bench.photos(40, [2]) / "photos") as up, ExitStack() as stack:
        tasks = up.prepared().tasks()
        start_workers(stack, up.root, 2, env)
        fresh = {"tasks": [{"data": {"photo": tasks[0]["data"]["photo"]}}]}

        def probe() -> tuple[float, float]:
            time.sleep(1)
            return seconds(lambda: up.answer(tasks.pop())), seconds(
                lambda: up.backend.post("/predict", json=fresh).raise_for_status()
            )

        idle, busy = [probe() for _ in range(8)], []
        up.run("status")
        timed("next", "--detach", "-w", up.root, env=env)
        while Request.read(Workspace(up.root)).state == "waiting" and len(tasks) > 8:
            busy.append(probe())
    for column, name in enumerate(("a verdict", "/predict")):
        before, during = ([row[column] for row in rows] for rows in (idle, busy))
        show(f"{name}, idle: {median(before):.2f} s")
        show(f"{name}, in a round: {median(during):.2f} s, and {max(during):.2f} s at worst")
