"""Photos of chosen sizes, a stopwatch, and a Label Studio database that is migrated once."""

import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import count, zip_longest
from pathlib import Path

import psutil

from label_config.shapes import resize_mask
from ml_backend.photos.pictures import encode_jpeg, encode_mask, read_mask, read_photo, resize
from ml_backend.progress import silently
from ml_backend.threads import in_parallel
from round_manager.rounds.sharing import picks_for
from round_manager.rounds.window import store
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import Outcome, VerdictRow, now
from running import COMMAND, Up, copy_database

show = partial(print, flush=True)
ACCEPTED = 0.44
"""The share of photos, as in the paper's first round."""


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def timed(*arguments: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """A command's seconds, and its peak resident megabytes."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, env=env)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - started, peak / 2**20


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


class Bench:
    def __init__(self, sets: Sequence[Path], scratch: Path) -> None:
        self.sets, self._scratch, self._numbers = sets, scratch, count()
        mixed = zip_longest(*(sorted((each / "photos").iterdir()) for each in sets))
        self.sources = [path for row in mixed for path in row if path]

    def folder(self) -> Path:
        return self._scratch / str(next(self._numbers))

    def photos(self, number: int, megapixels: Sequence[float]) -> Path:
        """A new set, whose sizes go round. Beyond the sources, photos repeat with other bytes."""
        folder = self.folder()
        for name in ("photos", "masks"):
            (folder / name).mkdir(parents=True)

        def write(index: int) -> None:
            source = self.sources[index]
            pixels, (width, height) = read_photo(source, full_size=True)
            grow = math.sqrt(megapixels[index % len(megapixels)] * 1e6 / (width * height))
            size = round(width * grow), round(height * grow)
            mask = read_mask(source.parents[1] / "masks" / f"{source.stem}.png")
            photo, png = encode_jpeg(resize(pixels, size), 90), encode_mask(resize_mask(mask, size))
            for copy in range(index, number, len(self.sources)):
                (folder / f"photos/{copy:04}.jpg").write_bytes(photo + str(copy).encode())
                (folder / f"masks/{copy:04}.png").write_bytes(png)

        list(in_parallel(write, range(min(number, len(self.sources))), silently, ""))
        os.sync()
        return folder

    @cached_property
    def migrated(self) -> Up:
        with Up(self.folder(), self.sources[0]) as up:
            return up

    def workspace(self) -> Path:
        workspace = create_workspace(self.folder())
        copy_database(self.migrated, workspace.studio)
        shutil.copy(self.migrated.root / "access.json", workspace.root)
        return workspace.root

    def accept_some(self, workspace: Workspace) -> None:
        """Write accepts into the ledger. A repeated photo's features are links to the first's."""
        ledger, row, sources = workspace.ledger, workspace.ledger.current_round(), len(self.sources)
        photos = list(ledger.paths().values())
        photos = photos[: round(ACCEPTED * len(photos))]
        for start in range(0, len(photos), sources):
            part = photos[start : start + sources]
            for first, repeat in zip(photos, part if start else (), strict=False):
                folders = map(workspace.features, (first, repeat))
                shutil.copytree(*folders, copy_function=os.link, dirs_exist_ok=True)
            store(ledger, row, picks_for(workspace, row.model, part, silently))
        with ledger.transaction():
            for each in (ledger.history(photo).waiting for photo in photos):
                accept = VerdictRow(each.id, "a", Outcome.ACCEPTED, each.label, now())
                ledger.add_verdict(each.photo, accept)
