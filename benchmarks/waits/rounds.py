"""`next`, from the command to the first photo, on 300 and 3,000 photos, and the paper's round."""

import shutil
import time

from benchmarks.waits.bench import ACCEPTED, Bench, show
from benchmarks.waits.yardsticks import training_seconds
from round_manager.workspace.folder import Workspace
from running import COMMAND, Up, background, eventually, run

SIZES, EPOCHS = (300, 3000), 100


def measure(bench: Bench) -> None:
    few, many = waits = [first_photo(bench, number) for number in SIZES]
    show(f"{SIZES[1]} photos take {many / few:.2f} times as long as {SIZES[0]}")
    step = training_seconds()
    for number, wait in zip(SIZES, waits, strict=True):
        paper = step * ACCEPTED * number * EPOCHS
        show(f"{number} photos: the paper's round comes to {paper:.0f} s, {paper / wait:.0f}x")


def first_photo(bench: Bench, number: int) -> float:
    folder, root = bench.photos(number, [2]), bench.workspace()
    run("add", folder / "photos", "-w", root)
    bench.accept_some(workspace := Workspace(root))
    with Up(root) as up:
        time.sleep(30)  # For the window to fill.
        closing, started = up.project(), time.perf_counter()
        with background([*COMMAND, "next", "-w", root], bench.folder()) as command:
            eventually(lambda: workspace.ledger.current_round().number or command.poll())
            eventually(lambda: up.project() != closing and offers_a_photo(up))
            wait = time.perf_counter() - started
            command.wait()
    shutil.rmtree(folder)
    shutil.rmtree(root)
    show(f"{number} photos: the first is offered after {wait:.1f} s")
    return wait


def offers_a_photo(up: Up) -> bool:
    return up.api.get(f"projects/{up.project()}/next/").is_success
