"""Long training in whole epochs, as both papers have it: seeded, saved and resumable."""

import io
import math
import time
from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.random import Generator

from ml_backend.files import write_atomically
from ml_backend.models.device import best_device
from ml_backend.models.interface import Training
from ml_backend.progress import Track


def run_epochs(
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    one_epoch: Callable[[Generator, list[float]], Iterable[float]],
    published: int,
    training: Training,
    track: Track,
) -> list[float]:
    """Each epoch's mean loss. `one_epoch` is given those so far, and yields its steps' losses."""
    last, losses = training.epochs or published, []
    if training.checkpoint and training.checkpoint.exists():
        saved = torch.load(training.checkpoint, map_location=best_device(), weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        losses = saved["losses"]
        training.say(f"Resuming after epoch {len(losses)} of {last}.")
    network.train()
    epochs, started = range(len(losses), last), time.monotonic()
    for epoch in track(epochs, "Training"):
        rng = np.random.default_rng([training.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        losses.append(float(np.mean(list(one_epoch(rng, losses)))))
        if training.checkpoint:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "losses": losses}, buffer := io.BytesIO())
            write_atomically(training.checkpoint, buffer.getvalue())
        if epoch == epochs[0]:
            minutes = math.ceil((time.monotonic() - started) * (len(epochs) - 1) / 60)
            resumes = " If it is stopped, the same command resumes." if training.checkpoint else ""
            training.say(f"The paper's recipe needs about {minutes} more min here.{resumes}")
    return losses
