"""The two ways to train a U-Net: the paper's recipe, and a fast one."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import sigmoid_focal_loss

from label_config.shapes import Mask
from ml_backend.models.device import best_device, mixed_precision
from ml_backend.models.epochs import run_epochs
from ml_backend.models.interface import STEADY_SHARE, Example, Training, draw_examples
from ml_backend.photos.pictures import Pixels, resize
from ml_backend.progress import Track
from ml_backend.unet.networks import WoundNet

BATCH = 8
PAPER_EPOCHS = 100
PAPER_RATE = 1e-5
FAST_RATE = 3e-4
FAST_EPOCHS = 5
FAST_STEPS = range(12, 61)

Pairs = Callable[[int], Tensor]


def as_input(pixels: Pixels, side: int) -> Tensor:
    """The photo as the network's input: 3 x side x side, 0-1."""
    return torch.from_numpy(resize(pixels, (side, side))).permute(2, 0, 1) / 255


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    """Dice over the batch, plus binary focal loss."""
    chances = logits.sigmoid()
    dice = (2 * (chances * targets).sum() + 1e-5) / (chances.sum() + targets.sum() + 1e-5)
    return 1 - dice + sigmoid_focal_loss(logits, targets, alpha=0.25, gamma=2, reduction="mean")


def train_as_published(
    network: WoundNet, examples: Sequence[Example[Mask]], training: Training, track: Track
) -> list[float]:
    """Every layer, for whole epochs. Returns each epoch's mean loss."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.01  # Keras's default.
    optimiser = torch.optim.Adam(network.parameters(), PAPER_RATE, eps=1e-7)
    pairs = pairs_of(examples, network.side)

    def one_epoch(rng: np.random.Generator, _losses: list[float]) -> Iterator[float]:
        order = rng.permutation(len(examples)).tolist()
        for start in range(0, len(order), BATCH):
            photos, targets = flipped_batch(rng, pairs, order[start : start + BATCH])
            with mixed_precision():
                logits = network(photos)
            yield take_step(optimiser, logits, targets)

    return run_epochs(network, optimiser, one_epoch, PAPER_EPOCHS, training, track)


def train_fast(
    network: WoundNet, examples: Sequence[Example[Mask]], training: Training, track: Track
) -> list[float]:
    """The decoder alone, for a bounded number of steps. Returns each step's loss."""
    steps = min(max(FAST_EPOCHS * len(examples) // 4, FAST_STEPS[0]), FAST_STEPS[-1])
    steps = training.steps or steps
    optimiser = torch.optim.Adam([*network.decoder.parameters(), *network.head.parameters()])
    pairs, rng = pairs_of(examples, network.side), np.random.default_rng(training.seed)
    losses = []
    for step in track(range(steps), "Training"):
        share = STEADY_SHARE if training.steps else min((step + 1) / 4, 1) * (1 - step / steps)
        optimiser.param_groups[0]["lr"] = FAST_RATE * share
        photos, targets = flipped_batch(rng, pairs, draw_examples(rng, examples, 4))
        with mixed_precision():
            with torch.no_grad():
                features = network.features(photos)
            logits = network.decode(features)
        losses.append(take_step(optimiser, logits, targets))
    return losses


def pairs_of(examples: Sequence[Example[Mask]], side: int) -> Pairs:
    @lru_cache(maxsize=2000)
    def pair(index: int) -> Tensor:
        """4 x side x side bytes: the photo, then its mask."""
        layers = examples[index].photo.pixels(), examples[index].label().astype(np.uint8) * 255
        return torch.from_numpy(np.dstack([resize(x, (side, side)) for x in layers])).permute(
            2, 0, 1
        )

    return pair


def flipped_batch(
    rng: np.random.Generator, pairs: Pairs, indices: Sequence[int]
) -> tuple[Tensor, Tensor]:
    flipped = [pairs(i).flip([axis for axis in (1, 2) if rng.random() < 0.5]) for i in indices]
    batch = torch.stack(flipped).to(best_device()) / 255
    return batch[:, :3].contiguous(memory_format=torch.channels_last), batch[:, 3]


def take_step(optimiser: torch.optim.Optimizer, logits: Tensor, targets: Tensor) -> float:
    loss = loss_of(logits.float(), targets)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()
