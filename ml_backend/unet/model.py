"""A U-Net behind the model interface."""

import copy
from collections.abc import Iterator, Sequence
from typing import Self

import cv2
import numpy as np
import torch
from torch import Tensor

from label_config.shapes import Box, Mask
from ml_backend.models import sam
from ml_backend.models.batches import batched
from ml_backend.models.card import Card
from ml_backend.models.cleanup import candidates, sigmoid
from ml_backend.models.device import best_device
from ml_backend.models.interface import Example, Floats, Proposal, Training
from ml_backend.models.recipes import Recipe
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Track
from ml_backend.unet.networks import WoundNet, build
from ml_backend.unet.training import as_input, train_as_published, train_fast


class UNet:
    def __init__(self, architecture: str, network: WoundNet) -> None:
        self.architecture = architecture
        self.network = network.eval().to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._forward = batched(self.network)

    @classmethod
    def from_weights(cls, card: Card, weights: dict[str, Tensor]) -> Self:
        network = build(card.architecture)
        network.load_state_dict(weights)
        return cls(card.architecture, network)

    def weights(self) -> dict[str, Tensor]:
        return dict(self.network.state_dict())

    def probabilities(self, photo: Photo) -> Floats:
        return cv2.resize(sigmoid(self._logits(photo)), photo.size)

    def propose(self, photo: Photo) -> Iterator[Proposal[Mask]]:
        return candidates(cv2.resize(self._logits(photo), photo.size))

    def outline(self, photo: Photo, box: Box) -> Mask:
        return sam.outline(photo, box)

    def fit(
        self, examples: Sequence[Example[Mask]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        network = copy.deepcopy(self.network)
        train = train_as_published if training.recipe == Recipe.PAPER else train_fast
        losses = train(network, examples, training, track)
        return type(self)(self.architecture, network), losses

    @torch.inference_mode()
    def _logits(self, photo: Photo) -> Floats:
        picture = as_input(photo.pixels(), self.network.side)[None].to(best_device())
        return np.asarray(self._forward(picture)[0].cpu().numpy(), np.float32)
