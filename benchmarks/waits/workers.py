"""New photos on one and on two one-thread workers, against processes that share nothing."""

import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from benchmarks.waits.bench import Bench, seconds, show
from ml_backend.photos.folders import find_photos
from ml_backend.progress import silently
from round_manager.jobs.dispatch import count_workers
from round_manager.rounds.sharing import picks_for
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos
from round_manager.workspace.photo_files import FEATURES
from running import COMMAND, Up, background, eventually, free_port
from servers import redis_server

PHOTOS = 300


def measure(bench: Bench) -> None:
    photos = find_photos(bench.photos(PHOTOS, [2]) / "photos")
    with Up(bench.workspace()) as up, patch.dict(os.environ, OMP_NUM_THREADS="1"):
        workspace = Workspace(up.root)
        with workspace.locks.hold("round"):  # As in a round, `up` then does no work of its own.
            add_photos(workspace, photos, silently, show)
            for name, job in {"independent processes": alone, "workers": on_workers}.items():
                one, two = (job(up, count) for count in (1, 2))
                show(f"{PHOTOS} new photos, {name}: {one:.1f} s, {two:.1f} s, {one / two:.2f}x")


def proposing(root: Path, part: slice = slice(None)) -> float:
    workspace = Workspace(root)
    base, photos = workspace.ledger.settings().base, workspace.ledger.due(0)[part]
    with closing(workspace.ledger):
        return seconds(partial(picks_for, workspace, base, photos, silently))


def alone(up: Up, count: int) -> float:
    """Each takes an equal share, and reads and writes the workspace itself."""
    with ProcessPoolExecutor(count, get_context("spawn")) as pool:
        for parts in ([slice(8)] * count, [slice(n, None, count) for n in range(count)]):
            shutil.rmtree(up.root / FEATURES, ignore_errors=True)
            times = list(pool.map(partial(proposing, up.root), parts))  # The first loads the model.
    return max(times)


def on_workers(up: Up, count: int) -> float:
    """They fetch the photos from the backend, and send it their features and proposals."""
    shutil.rmtree(up.root / FEATURES, ignore_errors=True)
    with ExitStack() as stack:
        redis = stack.enter_context(redis_server(up.root.parent, free_port()))
        stack.enter_context(patch.dict(os.environ, REDIS_URL=redis))
        for _ in range(count):
            command = [*COMMAND, "worker", "-w", up.root]
            stack.enter_context(background(command, up.root.with_suffix(".workers")))
        eventually(lambda: count_workers(Workspace(up.root)) == count)
        return proposing(up.root)
