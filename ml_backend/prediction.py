"""One photo through a model: its mask, and what that measures."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from label_config.labels import as_mask, resize_label
from label_config.shapes import Mask, Size, size_of
from ml_backend.measuring.scales import Candidates
from ml_backend.measuring.sizes import Measurement, measure
from ml_backend.models.interface import Model, Proposal
from ml_backend.photos.outlines import outline_label, outline_scale
from ml_backend.photos.pictures import Photo, Pixels, read_as_reviewed
from ml_backend.tasks import Task


@dataclass(frozen=True)
class Prediction:
    """What a model proposes for a photo. Nobody has reviewed it."""

    task: Task[Any] = field(repr=False)
    pixels: Pixels = field(repr=False)
    """The photo as the model saw it, at up to 1280 px."""
    size: Size
    """The upright original's width and height."""
    proposal: Proposal[Any] = field(repr=False)
    candidates: Candidates = field(repr=False)

    @classmethod
    def of(
        cls, task: Task[Any], model: Model[Any], path: Path, candidates: Candidates
    ) -> Prediction:
        pixels, size = read_as_reviewed(path)
        proposal = next(model.propose(Photo(size_of(pixels), lambda: pixels)))
        return cls(task, pixels, size, proposal, candidates)

    @cached_property
    def _label(self) -> Any:
        return resize_label(self.proposal.label, self.size)

    @property
    def mask(self) -> Mask:
        """Height x width of the upright original, true on the wound."""
        return as_mask(self._label)

    @property
    def diagnosis(self) -> str | None:
        return self.task.diagnosis(self.proposal.label)

    @cached_property
    def measurement(self) -> Measurement:
        return measure(self._label, self.size, self.candidates, self.task.is_located(self._label))

    def outlined(self) -> Image.Image:
        """The photo at up to 1280 px, with the wound in blue and what gave the scale in green."""
        pixels, scale = self.pixels.copy(), self.measurement.scale
        outline_scale(pixels, scale.outline if scale else (), self.size)
        outline_label(pixels, self.proposal.label)
        return Image.fromarray(pixels)
