"""The multi-scale CNN behind the model interface."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from label_config.labels import Finding
from label_config.shapes import Box, Mask, Size
from ml_backend.errors import UserError
from ml_backend.models import sam
from ml_backend.models.card import Card
from ml_backend.models.device import best_device
from ml_backend.models.interface import Example, Floats, Proposal, Training
from ml_backend.models.recipes import Recipe
from ml_backend.mscnn.extractors import Extractor, ResNet, Vgg, frozen_features
from ml_backend.mscnn.heads import Heads
from ml_backend.mscnn.preprocessor import Preprocessor, corners_to_boxes
from ml_backend.mscnn.training import train_as_published, train_fast
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Track

TERMS = (
    f"Those of the ImageNet backbones, {ResNet.files.repository} and {Vgg.files.repository} "
    "on huggingface.co, and of the photos that it is trained on."
)
EXTRACTORS: dict[str, dict[str, type[ResNet | Vgg]]] = {
    "mscnn": {"resnet": ResNet, "vgg": Vgg},
    "mscnn-resnet": {"resnet": ResNet},
    "mscnn-rcnn": {"vgg": Vgg},
}
SURE = 0.5
"""A box after the best one needs this score."""

Scored = Sequence[tuple[Box, float]]


@dataclass
class MultiScale:
    architecture: str
    extractors: dict[str, Extractor]
    heads: Heads
    preprocessor: Preprocessor = field(default_factory=Preprocessor)

    def __post_init__(self) -> None:
        self._network().eval().to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def from_backbones(cls, architecture: str) -> Self:
        """Pretrained extractors, under heads that know nothing yet."""
        extractors, heads = _blank(architecture)
        for extractor in extractors.values():
            extractor.load_pretrained()
        return cls(architecture, extractors, heads)

    @classmethod
    def from_weights(cls, card: Card, weights: dict[str, Tensor]) -> Self:
        extractors, heads = _blank(card.architecture)
        nn.ModuleDict({**extractors, "heads": heads}).load_state_dict(weights, assign=True)
        return cls(card.architecture, extractors, heads)

    def weights(self) -> dict[str, Tensor]:
        return dict(self._network().state_dict())

    def probabilities(self, photo: Photo) -> Floats:
        """The score of the best box over each pixel, times the chance of an ulcer."""
        chance, found = self._detect(photo)
        scores = np.zeros(photo.size[::-1], np.float32)
        for box, score in reversed(found):
            scores[box.slices] = chance * score
        return scores

    def propose(self, photo: Photo) -> Iterator[Proposal[Finding]]:
        """The likelier diagnosis, the other, then an ulcer with one box more or fewer."""
        chance, found = self._detect(photo)
        count = max(sum(score >= SURE for _, score in found), 1)
        healthy = Proposal(Finding(photo.size, ulcer=False), 1 - chance, [], chance)
        ulcer = _ulcer(photo.size, found[:count], chance)
        yield from (ulcer, healthy) if chance >= 0.5 else (healthy, ulcer)
        if len(found) > 1:
            yield _ulcer(photo.size, found[: count - 1 or 2], chance)

    def outline(self, photo: Photo, box: Box) -> Mask:
        return sam.outline(photo, box)

    def fit(
        self, examples: Sequence[Example[Finding]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        paper = training.recipe == Recipe.PAPER
        extractors = copy.deepcopy(self.extractors) if paper else self.extractors
        heads, train = copy.deepcopy(self.heads), train_as_published if paper else train_fast
        losses = train(extractors, heads, self.preprocessor, examples, training, track)
        return replace(self, extractors=extractors, heads=heads), losses

    def _network(self) -> nn.Module:
        return nn.ModuleDict({**self.extractors, "heads": self.heads})

    @torch.inference_mode()
    def _detect(self, photo: Photo) -> tuple[float, Scored]:
        """The chance of an ulcer, and boxes, best first. Failing any, the whole picture is one."""
        features, window = frozen_features(self.extractors, self.preprocessor, photo)
        chance, corners, scores = self.heads(features)
        found = zip(corners_to_boxes(corners, window), scores.tolist(), strict=True)
        usable = [(box, score) for box, score in found if min(box.width, box.height) >= 1]
        return chance, usable or [(window, 0.0)]


def _blank(architecture: str) -> tuple[dict[str, Extractor], Heads]:
    """Extractors that hold no values yet, and heads that are the same every time."""
    if architecture not in EXTRACTORS:
        raise UserError(f"{architecture} is not a model. Give one of: {', '.join(EXTRACTORS)}.")
    with torch.device("meta"):
        extractors: dict[str, Extractor] = {
            name: kind() for name, kind in EXTRACTORS[architecture].items()
        }
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return extractors, Heads(extractors)


def _ulcer(size: Size, found: Scored, chance: float) -> Proposal[Finding]:
    boxes = [(Finding.of(size, True, [box]).boxes[0], chance * score) for box, score in found]
    finding = Finding.of(size, True, (box for box, _ in boxes))
    return Proposal(finding, min(score for _, score in boxes), boxes, chance)
