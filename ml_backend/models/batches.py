"""Join the photos that several threads are working on into one batch, which a GPU needs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import torch
from torch import Tensor

from ml_backend.models.device import best_device
from ml_backend.threads import MOST_AT_ONCE

BATCH = 16


def photos_at_once() -> int:
    """How many review copies to work on at a time."""
    return MOST_AT_ONCE if best_device().type == "cpu" else BATCH


def batched(network: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """The network as threads are to call it. On a CPU, each runs it for itself."""
    return network if best_device().type == "cpu" else Batcher(network)


class Batcher:
    def __init__(self, network: Callable[[Tensor], Tensor]) -> None:
        self._network, self._running = network, threading.Lock()
        self._waiting: dict[Future[Tensor], Tensor] = {}

    def __call__(self, picture: Tensor) -> Tensor:
        """The answer for a batch of one. Those of its shape that wait meanwhile go in with it."""
        self._waiting[mine := Future[Tensor]()] = picture
        with self._running:
            if not mine.done():
                alike = [
                    k for k, each in self._waiting.copy().items() if each.shape == picture.shape
                ]
                self._run({future: self._waiting.pop(future) for future in alike})
        return mine.result()

    def _run(self, batch: dict[Future[Tensor], Tensor]) -> None:
        try:
            answers = self._network(torch.cat(list(batch.values())))
            for future, answer in zip(batch, answers, strict=True):
                future.set_result(answer[None])
        except BaseException as error:
            for future in batch:
                future.set_exception(error)
