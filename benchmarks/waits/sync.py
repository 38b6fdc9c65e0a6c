"""A sync with nothing to do, and one with a verdict to collect, at 300 and 30,000 photos."""

import os
import time
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

import psutil

from benchmarks.waits.bench import Bench, seconds, show
from desk import propose
from label_config.shapes import resize_mask
from ml_backend.photos.pictures import read_mask
from round_manager.studio.access import bind
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import PhotoRow
from running import Up, copy_database
from team import Team

SIZES, SIDE, REPEATS, IDLE_SECONDS = (300, 30_000), 512, 15, 30
OVERLAP = 7
"""Seconds after which a changed task is no longer read again."""


def measure(bench: Bench) -> None:
    for name, server in (("`up`", own_server), ("a stock server", stock_server)):
        few, many = (dict(server(bench, number)) for number in SIZES)
        for row in few:
            ratio = many[row] / few[row]
            show(f"{name}, {row}: {few[row]:.3f} at 300, {many[row]:.3f} at 30,000, {ratio:.2f}x")


def fill(bench: Bench, workspace: Workspace, number: int) -> None:
    """Every photo waits with a real mask. No sync reads a picture, so there are none."""
    masks = [read_mask(path) for path in sorted((bench.sets[0] / "masks").iterdir())]
    masks, ledger = [resize_mask(mask, (SIDE, SIDE)) for mask in masks], workspace.ledger
    with ledger.transaction():
        for index in range(number):
            ledger.add_photo(photo := PhotoRow(f"{index:032x}", f"{index}.jpg", SIDE, SIDE), b"")
            propose(ledger, photo.id, masks[index % len(masks)])


def syncs(workspace: Workspace, server: Up | Team):
    screen = StudioScreen(workspace, show)
    for _ in range(2):
        screen.sync()
        time.sleep(OVERLAP)
    screen.sync()
    yield "idle sync, s", median(seconds(screen.sync) for _ in range(REPEATS))
    project, waits = max(each["id"] for each in screen.client.projects("id")), []
    for _ in range(3):
        task = server.api.get(f"projects/{project}/next/").json()
        verdict = {"result": task["predictions"][0]["result"], "lead_time": 3}
        with workspace.locks.hold("sync"):  # Else `up` might collect it first.
            server.api.post(f"tasks/{task['id']}/annotations/", json=verdict).raise_for_status()
        waits.append(seconds(screen.sync))
    yield "sync after a verdict, s", median(waits)


def own_server(bench: Bench, number: int):
    fill(bench, workspace := Workspace(bench.workspace()), number)
    with Up(workspace.root) as up:
        yield from syncs(workspace, up)
        time.sleep(2 * OVERLAP)
        family = [parent := psutil.Process(up.process.pid), *parent.children(recursive=True)]
        before = sum(sum(each.cpu_times()[:2]) for each in family)
        time.sleep(IDLE_SECONDS)
        spent = sum(sum(each.cpu_times()[:2]) for each in family) - before
        yield "idle share of a core, all processes", spent / IDLE_SECONDS


def stock_server(bench: Bench, number: int):
    (home := bench.folder()).mkdir()
    copy_database(bench.migrated, home / "data")
    with Team.running(home, bench.migrated.access) as team, ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, team.env))
        addresses = "round_manager.studio.screen.photo_addresses"  # There is nothing to upload.
        stack.enter_context(patch(addresses, lambda *given, upload: dict.fromkeys(given[-1], "/")))
        fill(bench, workspace := create_workspace(bench.folder()), number)
        bind(workspace)
        yield from syncs(workspace, team)
