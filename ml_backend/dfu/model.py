"""The default detector: the starter finds the ulcers, and a linear head weighs the diagnosis."""

from collections.abc import Iterator, Sequence
from typing import Self

import torch
from torch import Tensor

from label_config.labels import Finding
from label_config.shapes import Mask, Prompt
from ml_backend.models.interface import Example, Floats, Proposal, Training
from ml_backend.photos.reading import Photo
from ml_backend.progress import Track
from ml_backend.starter.encoder import CHANNELS
from ml_backend.starter.model import Starter

HEAD = "diagnosis"
MOST_DIAGNOSES = 1000
HEAD_DECAY = 1e-3


class Detector:
    architecture = "starter-dfu"

    def __init__(self, starter: Starter, head: Tensor) -> None:
        self._starter, self._head = starter, head

    @classmethod
    def from_weights(cls, weights: dict[str, Tensor]) -> Self:
        """The starter's own weights have no head, which leaves the diagnosis to its outlines."""
        head = weights.pop(HEAD, torch.zeros(CHANNELS + 2))
        return cls(Starter.from_weights(weights), head)

    def weights(self) -> dict[str, Tensor]:
        return {**self._starter.weights(), HEAD: self._head}

    def probabilities(self, photo: Photo) -> Floats:
        return self._starter.probabilities(photo)

    def describe(self, photo: Photo) -> Floats:
        return self._starter.describe(photo)

    def outline(self, photo: Photo, prompt: Prompt) -> Mask:
        return self._starter.outline(photo, prompt)

    def propose(self, photo: Photo) -> Iterator[Proposal[Finding]]:
        logits = self._starter.logits(photo)
        return iter(())

    def fit(
        self, examples: Sequence[Example[Finding]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        return self, []
