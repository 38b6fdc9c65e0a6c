"""Train a U-Net from ImageNet weights, to stand in for a Deepskin checkpoint.

python benchmarks/stand_in.py SET OUT [--architecture NAME] [--steps N], where SET holds
photos/ and masks/.
"""

import logging
from pathlib import Path

import numpy as np
import torch
import typer

from ml_backend.datasets.sets import labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.models.card import Card
from ml_backend.models.device import mixed_precision
from ml_backend.models.store import save_model
from ml_backend.progress import on_terminal
from ml_backend.tasks import WOUND
from ml_backend.unet.model import UNet
from ml_backend.unet.networks import build
from ml_backend.unet.training import BATCH, flipped_batch, pairs_of, take_step

RATE = 1e-3


def main(folder: Path, out: Path, architecture: str = "unet-mobilenet", steps: int = 800) -> None:
    torch.manual_seed(0)
    model = UNet(architecture, build(architecture, imagenet=True))
    network, rng = model.network.train(), np.random.default_rng(0)
    torch.nn.init.constant_(network.head.bias, -3)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    with labelled_set(
        folder / "photos", Labels(folder / "masks"), WOUND, on_terminal, logging.warning
    ) as found:
        pairs = pairs_of(list(found.examples.values()), network.side)
        for _ in on_terminal(range(steps), "Training"):
            photos, masks = flipped_batch(
                rng, pairs, rng.choice(len(found.examples), BATCH).tolist()
            )
            with mixed_precision():
                logits = network(photos)
            take_step(optimiser, logits, masks)
            schedule.step()
    save_model(model, Card(terms=f"Those of {folder}.", training={"steps": steps}), out)


if __name__ == "__main__":
    typer.run(main)
