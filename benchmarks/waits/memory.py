"""The memory of all of `up`'s processes: at the peak of a review and a round, and at rest."""

import threading
import time
from contextlib import suppress

import psutil

from benchmarks.waits.bench import Bench, show
from running import Up, eventually

PHOTOS, ANSWERS, REST_SECONDS = 20, 12, 15


def gigabytes(up: Up) -> float:
    """Pages that processes share are counted once."""
    total, top = 0, psutil.Process(up.process.pid)
    for process in (top, *top.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e9


def is_at_rest(up: Up) -> bool:
    processes = [top := psutil.Process(up.process.pid), *top.children()]
    before = sum(each.cpu_times().user for each in processes)
    time.sleep(REST_SECONDS)
    return sum(each.cpu_times().user for each in processes) - before < REST_SECONDS / 10


def measure(bench: Bench) -> None:
    readings, over = list[float](), threading.Event()
    with Up(bench.workspace(), bench.photos(PHOTOS, [12]) / "photos") as up:

        def watch() -> None:
            while not over.wait(0.3):
                readings.append(gigabytes(up))

        threading.Thread(target=watch).start()
        try:
            for task in up.prepared().tasks()[:ANSWERS]:
                box = {"type": "rectangle", "value": {"x": 20, "y": 20, "width": 50, "height": 50}}
                asked = {"tasks": [task], "params": {"context": {"result": [box]}}}
                (answer,) = up.backend.post("/predict", json=asked).json()["results"]
                up.answer(task, result=answer["result"] or None)
            up.backend.post("/pages/rounds").raise_for_status()
            eventually(lambda: "Round 1 is open" in up.output, 600)
            eventually(lambda: is_at_rest(up), 600)
        finally:
            over.set()
        show(f"at the peak: {max(readings):.2f} GB; at rest after a round: {gigabytes(up):.2f} GB")
