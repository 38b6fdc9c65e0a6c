"""Work on several photos at once. Decoding and networks both release the interpreter's lock."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import cv2

from ml_backend.progress import Track

MOST_AT_ONCE = 4
"""Each holds a decoded photo, so this bounds the memory."""


def in_parallel[Item, Answer](
    job: Callable[[Item], Answer],
    items: Sequence[Item],
    track: Track,
    step: str,
    most: int = MOST_AT_ONCE,
) -> Iterator[Answer]:
    """The answers in order. A model's threads are shared out, which beats taking photos in turn."""
    torch = sys.modules.get("torch")
    cores = torch.get_num_threads() if torch else int(os.environ.get("OMP_NUM_THREADS", 0))
    cores = cores or cv2.getNumberOfCPUs()
    width = min(cores, most, len(items))
    if width < 2:
        yield from map(job, track(items, step))
        return

    def share_threads() -> None:
        if torch:
            torch.get_num_threads()  # A thread's first call would undo the next line.
            torch.set_num_threads(cores // width)

    pool = ThreadPoolExecutor(width, initializer=share_threads)
    running: deque[Future[Answer]] = deque()
    try:
        for item in track(items, step):
            running.append(pool.submit(job, item))
            if len(running) > 2 * width:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        if torch:
            torch.set_num_threads(cores)
