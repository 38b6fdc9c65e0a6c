"""What the round logic may ask of any model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from label_config.labels import Label
from label_config.shapes import Box, Mask
from ml_backend.models.card import Card
from ml_backend.models.recipes import Recipe
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Say, Track

if TYPE_CHECKING:
    from torch import Tensor

type Floats = NDArray[np.float32]
STEADY_SHARE = 0.3
"""The rate of a short run, as a share of a retrain's highest."""


@dataclass(frozen=True)
class Example[L: Label]:
    photo: Photo
    label: Callable[[], L]
    """Decodes the accepted label, at the photo's working size."""
    corrected: bool = False
    """A person made or mended the label, so it holds something that the model did not know."""


def draw_examples(
    rng: np.random.Generator, examples: Sequence[Example[Any]], count: int
) -> list[int]:
    """Indices at random, with corrected labels three times as likely as others."""
    weights = np.array([3.0 if example.corrected else 1.0 for example in examples])
    return rng.choice(len(examples), count, p=weights / weights.sum()).tolist()


def some_of_each(kinds: Sequence[bool], most: Mapping[bool, int], seed: int) -> list[int]:
    """Indices at random: for each kind in turn, up to its `most`."""
    order = np.random.default_rng(seed).permutation(len(kinds)).tolist()
    chosen = ([index for index in order if kinds[index] == kind][:n] for kind, n in most.items())
    return [index for indices in chosen for index in indices]


@dataclass(frozen=True)
class Training:
    recipe: Recipe = Recipe.FAST
    seed: int = 0
    epochs: int | None = None
    """For the paper's recipe, in place of its own number. The fast one has a budget of steps."""
    checkpoint: Path | None = None
    """Where a long run keeps its state, and resumes from."""
    say: Say = lambda _line: None
    steps: int | None = None
    """For the fast recipe, in place of its budget: one of many short runs, at a low steady rate."""


@dataclass(frozen=True)
class Proposal[L: Label]:
    label: L
    score: float
    """0-1: the higher, the likelier a reviewer is to accept the label."""
    boxes: Sequence[tuple[Box, float]]
    """The box of each wound in the label, and the model's confidence in it."""
    chance: float
    """The probability that the photo shows any wound."""


class Model[L: Label](Protocol):
    """Proposes, outlines and trains. Labels and probabilities come at the photo's working size."""

    architecture: str

    @classmethod
    def from_weights(cls, card: Card, weights: dict[str, Tensor]) -> Self:
        """Build the model from what `weights` returned."""

    def probabilities(self, photo: Photo) -> Floats:
        """Each pixel's probability of being wound, from one forward pass, before any clean-up."""

    def propose(self, photo: Photo) -> Iterator[Proposal[L]]:
        """The best proposal, then other candidates, each worked out only when it is asked for."""

    def outline(self, photo: Photo, box: Box) -> Mask:
        """The one wound that a box was drawn around."""

    def fit(
        self, examples: Sequence[Example[L]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        """A trained copy, and the loss at each step. This model stays as it is."""

    def weights(self) -> dict[str, Tensor]:
        """Everything that the architecture needs to build this model again."""
