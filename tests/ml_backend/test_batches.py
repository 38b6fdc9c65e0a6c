"""Photos from several threads share a forward pass, as they do on a GPU."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from ml_backend.models.batches import Batcher


def test_each_thread_gets_its_own_answer_from_fewer_passes():
    sizes = []

    def network(batch):
        sizes.append(len(batch))
        time.sleep(0.05)
        return batch * 2

    pictures = [torch.full((1, 3, 2 + n % 2), float(n)) for n in range(32)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(Batcher(network), pictures))
    assert all(map(torch.equal, answers, (each * 2 for each in pictures), strict=True))
    assert sum(sizes) == 32 and max(sizes) > 1


def test_a_failed_pass_fails_its_callers_and_no_later_one():
    batcher = Batcher(torch.nn.Linear(2, 1))
    with pytest.raises(RuntimeError):
        batcher(torch.ones(1, 3))
    assert batcher(torch.ones(1, 2)).shape == (1, 1)
