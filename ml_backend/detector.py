"""The default detector: the starter finds the ulcers, and a linear head weighs the diagnosis."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from label_config.labels import Finding
from label_config.results import MOST_WOUNDS
from label_config.shapes import (
    Box,
    Mask,
    bounding_box,
    empty_mask,
    region_boxes,
    resize_mask,
    size_of,
)
from ml_backend.models.card import Card
from ml_backend.models.cleanup import SPECK, sigmoid
from ml_backend.models.interface import Example, Floats, Proposal, Training, some_of_each
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Track
from ml_backend.starter.encoder import channels_of
from ml_backend.starter.model import Starter
from ml_backend.threads import in_parallel

HEAD = "diagnosis"
LEVEL = -1.0
OTHER_LEVELS = (2.0, -4.0)
MOST_WEIGHED = {False: 400, True: 400}
"""Photos for the head, by whether they show an ulcer."""
HEAD_DECAY = 0.01


class Detector:
    architecture = "starter-dfu"

    def __init__(self, starter: Starter, head: Tensor) -> None:
        self._starter, self._head = starter, head

    @classmethod
    def from_weights(cls, card: Card, weights: dict[str, Tensor]) -> Self:
        """Build the detector. The starter's weights have no head, so its outlines diagnose."""
        head, starter = weights.pop(HEAD, None), Starter.from_weights(card, weights)
        return cls(starter, torch.zeros(channels_of(starter.encoder) + 2) if head is None else head)

    def weights(self) -> dict[str, Tensor]:
        return {**self._starter.weights(), HEAD: self._head}

    def probabilities(self, photo: Photo) -> Floats:
        return self._starter.probabilities(photo)

    def outline(self, photo: Photo, box: Box) -> Mask:
        return self._starter.outline(photo, box)

    def propose(self, photo: Photo) -> Iterator[Proposal[Finding]]:
        logits, clues = self._look(photo)
        chance = float(_diagnosis(self._head, clues).sigmoid())
        healthy = Proposal(Finding(photo.size, ulcer=False), 1 - chance, [], chance)

        def ulcer(boxes: list[tuple[Box, float]]) -> Proposal[Finding]:
            finding = Finding.of(photo.size, True, (box for box, _ in boxes))
            return Proposal(finding, chance * math.prod(sure for _, sure in boxes), boxes, chance)

        if chance < 0.5:
            yield healthy
        yield ulcer(best := _boxes(logits, LEVEL))
        yield ulcer(best[:1])
        for level in OTHER_LEVELS:
            yield ulcer(_boxes(logits, level))
        yield healthy

    def fit(
        self, examples: Sequence[Example[Finding]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        """Train the decoder on its own outline in each box, and the head on the diagnoses."""
        findings, starter = [each.label() for each in examples], self._starter
        losses: list[float] = []
        if any(finding.boxes for finding in findings):
            outlined = [
                Example(each.photo, partial(self._outlines, each.photo, finding), each.corrected)
                for each, finding in zip(examples, findings, strict=True)
                if finding.located
            ]
            starter, losses = starter.fit(outlined, training, track)
        trained = type(self)(starter, self._head)
        if len({finding.ulcer for finding in findings}) == 2:
            some = some_of_each([each.ulcer for each in findings], MOST_WEIGHED, training.seed)
            clues = in_parallel(
                lambda i: trained._look(examples[i].photo)[1], some, track, "Weighing diagnoses"
            )
            ulcers = torch.tensor([float(findings[i].ulcer) for i in some])
            trained._head, head_losses = _fit_head(self._head, torch.stack(list(clues)), ulcers)
            losses = losses or head_losses
        return trained, losses

    def _look(self, photo: Photo) -> tuple[Floats, Tensor]:
        """The logits, and the head's input: their peak, a constant, and the pooled features."""
        whole = self._starter.view(photo)
        logits, pooled = self._starter.logits(photo, whole), self._starter.pooled(whole)
        return logits, torch.from_numpy(np.r_[logits.max() / 8, 1, pooled]).float()

    def _outlines(self, photo: Photo, finding: Finding) -> Mask:
        """A mask of the decoder's outline in each box, stretched to touch that box."""
        mask = empty_mask(photo.size)
        for box in finding.boxes:
            if (inside := mask[box.slices]).size:
                outline = self._starter.own_outline(photo, box)
                tight = outline[bounding_box(outline).slices]
                inside |= resize_mask(tight, size_of(inside)) if tight.size else True
        return mask


def _boxes(logits: Floats, level: float) -> list[tuple[Box, float]]:
    """The boxes above `level`, surest first, or failing any, one around the peak."""
    level = min(level, float(logits.max()) - 2)
    found = region_boxes(logits > level, SPECK * logits.size) or region_boxes(logits > level)[:1]
    boxes = [(box, float(sigmoid(logits[box.slices].max() / 2))) for box in found]
    return sorted(boxes, key=lambda each: -each[1])[:MOST_WOUNDS]


def _diagnosis(head: Tensor, clues: Tensor) -> Tensor:
    """The logit of ulcer. An untrained head leaves it to whether any pixel reaches `LEVEL`."""
    return (8 * clues[..., 0] - LEVEL) / 2 + clues @ head


def _fit_head(start: Tensor, clues: Tensor, ulcers: Tensor) -> tuple[Tensor, list[float]]:
    """Logistic regression that is held near the base's head, so a few photos cannot upset it."""
    head, losses = start.clone().requires_grad_(), []
    optimiser = torch.optim.LBFGS([head], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        errors = binary_cross_entropy_with_logits(_diagnosis(head, clues), ulcers, reduction="sum")
        total = (errors + HEAD_DECAY * (head - start).square().sum()) / len(ulcers)
        total.backward()
        losses.append(total.item())
        return total

    optimiser.step(loss)
    return head.detach(), losses
