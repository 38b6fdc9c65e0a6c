"""The two ways to train the multi-scale CNN: the paper's recipe, and a fast one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from label_config.labels import Finding
from label_config.shapes import Box
from ml_backend.models.device import mixed_precision
from ml_backend.models.epochs import run_epochs
from ml_backend.models.interface import STEADY_SHARE, Example, Training, draw_examples
from ml_backend.mscnn.extractors import Extractor, Features, as_batch, frozen_features, fuse
from ml_backend.mscnn.heads import Heads, Target
from ml_backend.mscnn.preprocessor import Preprocessor, boxes_to_corners
from ml_backend.progress import Track

PAPER_EPOCHS = 35
PAPER_BATCH = 32
PAPER_RATE = 1e-4
PAPER_LEAST_RATE = 1e-5
PAPER_DECAY = 1e-5
AT_ONCE = 8
"""A batch goes through the network in parts of this size, which bounds the memory."""

FAST_BATCH = 4
FAST_RATE = 1e-3
FAST_EPOCHS = 15
FAST_STEPS = range(150, 801)


def train_as_published(
    extractors: Mapping[str, Extractor],
    heads: Heads,
    preprocessor: Preprocessor,
    examples: Sequence[Example[Finding]],
    training: Training,
    track: Track,
) -> list[float]:
    """Every layer, for whole epochs. Returns each epoch's mean loss."""
    network = nn.ModuleDict({**extractors, "heads": heads})
    optimiser = torch.optim.RMSprop(network.parameters(), alpha=0.9, eps=1e-7)  # As in Keras.
    preprocessed = lru_cache(maxsize=5000)(
        lambda index: preprocessor(examples[index].photo.pixels())
    )
    findings = [example.label() for example in examples]
    boxed = any(each.boxes for each in findings)

    def take_step(batch: list[int], rate: float) -> float:
        total = 0.0
        for start in range(0, len(batch), AT_ONCE):
            part = batch[start : start + AT_ONCE]
            pictures = as_batch([preprocessed(index)[0] for index in part])
            with mixed_precision():
                features = fuse(extractor(pictures) for extractor in extractors.values())
            targets = [target_of(findings[index], preprocessed(index)[1], boxed) for index in part]
            (loss := heads.loss(features, targets) * len(part) / len(batch)).backward()
            total += loss.item()
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        optimiser.zero_grad()
        return total

    def one_epoch(rng: np.random.Generator, losses: list[float]) -> Iterator[float]:
        order, starts = (
            rng.permutation(len(examples)).tolist(),
            range(0, len(examples), PAPER_BATCH),
        )
        for step, start in enumerate(starts, len(losses) * len(starts)):
            yield take_step(order[start : start + PAPER_BATCH], paper_rate(losses, step))

    for extractor in extractors.values():
        extractor.origin.zero_()
    return run_epochs(network, optimiser, one_epoch, PAPER_EPOCHS, training, track)


def paper_rate(losses: Sequence[float], step: int) -> float:
    """The rate at a step: a fifth after 5 epochs with no better loss, less Keras's decay."""
    optimiser = torch.optim.SGD([torch.zeros(1)], PAPER_RATE)
    plateau = ReduceLROnPlateau(optimiser, "min", 0.2, 4, threshold=0, min_lr=PAPER_LEAST_RATE)
    for loss in losses:
        plateau.step(loss)
    return float(optimiser.param_groups[0]["lr"]) / (1 + PAPER_DECAY * step)


def train_fast(
    extractors: Mapping[str, Extractor],
    heads: Heads,
    preprocessor: Preprocessor,
    examples: Sequence[Example[Finding]],
    training: Training,
    track: Track,
) -> list[float]:
    """The heads alone, for a bounded number of steps. Returns each step's loss."""
    steps = min(max(FAST_EPOCHS * len(examples) // FAST_BATCH, FAST_STEPS[0]), FAST_STEPS[-1])
    steps = training.steps or steps
    findings = [example.label() for example in examples]
    boxed = any(each.boxes for each in findings)

    @lru_cache(maxsize=800)
    def lesson(index: int) -> tuple[Features, Target]:
        features, window = frozen_features(extractors, preprocessor, examples[index].photo)
        return features, target_of(findings[index], window, boxed)

    optimiser = torch.optim.AdamW(heads.train().parameters(), weight_decay=0.05, fused=True)
    rng, losses = np.random.default_rng(training.seed), []
    torch.manual_seed(training.seed)
    for step in track(range(steps), "Training"):
        share = STEADY_SHARE if training.steps else min((step + 1) / 20, 1) * (1 - step / steps)
        optimiser.param_groups[0]["lr"] = FAST_RATE * share
        photos, targets = zip(*map(lesson, draw_examples(rng, examples, FAST_BATCH)), strict=True)
        batch = Features(*map(torch.cat, zip(*photos, strict=True)))
        (loss := heads.loss(batch, targets)).backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
    return losses


def target_of(finding: Finding, window: Box, boxed: bool) -> Target:
    """What to train on. In a set with no `boxed` photo, healthy ones teach nothing on boxes."""
    located = boxed and finding.located
    return Target(finding.ulcer, boxes_to_corners(finding.boxes, window) if located else None)
