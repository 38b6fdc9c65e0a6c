"""The starter finds wounds in the whole photo, then outlines each one in a close-up."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Self

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from label_config.shapes import Box, Mask, Prompt, region_boxes
from ml_backend.errors import UserError
from ml_backend.models import sam
from ml_backend.models.card import Card, Encoder
from ml_backend.models.cleanup import SPECK, boxed_mask, candidates, sigmoid
from ml_backend.models.device import best_device, mixed_precision
from ml_backend.models.interface import (
    STEADY_SHARE,
    Example,
    Floats,
    Proposal,
    Training,
    draw_examples,
    some_of_each,
)
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Track
from ml_backend.starter.completion import lift
from ml_backend.starter.decoder import Decoder, draw_prompt
from ml_backend.starter.encoder import channels_of
from ml_backend.starter.training import Lesson, Schedule, train
from ml_backend.starter.views import GLANCE, SEARCH, View, close_up_window, photo_view

RETRAIN = Schedule(steps=200, batch=8, rate=1e-3, prompted=0.25)
SHORT_RUN = replace(RETRAIN, rate=STEADY_SHARE * RETRAIN.rate, prompted=0, steady=True)
STEPS_A_PHOTO = 25
"""A handful of photos is learnt in fewer steps."""
MOST_CLOSE_UP = {True: 150, False: 48}
"""Photos, by whether they were corrected. Encoding close-ups is most of a large retrain's time."""
CLOSE_UPS = 3
CLOSE_UP_WEIGHT = 0.75
SMALL_BOX = 1 / 8
OWN_SHARE, SURE = 0.4, 6
"""The decoder's say beside SAM's in a larger box, and the logit that either counts for at most."""
BACKGROUND = -12.0


class Starter:
    architecture = "starter"

    def __init__(self, encoder: Encoder, decoder: Decoder) -> None:
        self.encoder = encoder
        self._decoder = decoder.eval().to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def from_weights(cls, card: Card, weights: dict[str, Tensor]) -> Self:
        if not card.encoder:
            raise UserError(f"The card of {card.version} names no encoder. Copy the model again.")
        decoder = Decoder(channels_of(card.encoder))
        decoder.load_state_dict(weights)
        return cls(card.encoder, decoder)

    def weights(self) -> dict[str, Tensor]:
        return dict(self._decoder.state_dict())

    def view(self, photo: Photo, part: Box | int = GLANCE) -> View:
        return photo_view(self.encoder, photo, part)

    def probabilities(self, photo: Photo) -> Floats:
        return sigmoid(self._logits(photo, self.view(photo)))

    def pooled(self, view: View) -> Floats:
        """A unit vector that is close to those of similar views."""
        return torch.nn.functional.normalize(self._standardised(view).mean((0, 1)), dim=0).numpy()

    def propose(self, photo: Photo) -> Iterator[Proposal[Mask]]:
        logits = self.logits(photo, whole := self.view(photo))
        if logits.max() <= 0:
            logits = self.logits(photo, whole := self.view(photo, SEARCH))
        inside = logits[whole.window.slices]
        inside += lift(inside, self._standardised(whole))
        return candidates(logits)

    def outline(self, photo: Photo, box: Box) -> Mask:
        """The decoder alone answers a small box, where SAM sees too few pixels."""
        logits = self._boxed_logits(photo, box)
        if max(box.width, box.height) > SMALL_BOX * max(photo.size):
            ours, sams = (each.clip(-SURE, SURE) for each in (logits, sam.box_logits(photo, box)))
            logits = OWN_SHARE * ours + (1 - OWN_SHARE) * sams
        return boxed_mask(logits, box)

    def own_outline(self, photo: Photo, box: Box) -> Mask:
        return boxed_mask(self._boxed_logits(photo, box), box)

    def fit(
        self, examples: Sequence[Example[Mask]], training: Training, track: Track
    ) -> tuple[Self, list[float]]:
        @lru_cache(maxsize=300)
        def whole(index: int) -> Lesson:
            view = self.view(examples[index].photo)
            return Lesson(view, view.target(examples[index].label()))

        @cache
        def close_ups(index: int) -> list[Lesson]:
            photo, mask = examples[index].photo, examples[index].label()
            views = (self.view(photo, w) for w in _windows(mask, whole(index).view.window))
            return [Lesson(view, view.target(mask)) for view in views]

        near = some_of_each([each.corrected for each in examples], MOST_CLOSE_UP, training.seed)
        seen_near = [examples[index] for index in near]

        def draw(rng: Generator) -> Lesson:
            if rng.random() < 0.5:
                return whole(*draw_examples(rng, examples, 1))
            index = near[draw_examples(rng, seen_near, 1)[0]]
            lessons = close_ups(index) or [whole(index)]
            return lessons[rng.integers(len(lessons))]

        decoder = copy.deepcopy(self._decoder)
        schedule = replace(RETRAIN, steps=min(RETRAIN.steps, STEPS_A_PHOTO * len(examples)))
        if training.steps:
            schedule = replace(SHORT_RUN, steps=training.steps)
        losses = train(decoder, draw, schedule, training.seed, track)
        return type(self)(self.encoder, decoder), losses

    def logits(self, photo: Photo, whole: View) -> Floats:
        """The logits of the whole photo and its close-ups, blended."""
        logits = self._logits(photo, whole)
        windows = _windows(logits > -1, whole.window)
        pull, weight = np.zeros(logits.shape, np.float32), np.zeros(logits.shape, np.float32)
        for window in windows:
            inside, trust = window.slices, _trust(window, whole.window)
            pull[inside] += (self._window_logits(self.view(photo, window)) - logits[inside]) * trust
            weight[inside] += trust
        for inside in (window.slices for window in windows):
            logits[inside] += CLOSE_UP_WEIGHT * pull[inside] / np.maximum(weight[inside], 1)
            pull[inside] = 0  # Windows may overlap.
        return logits

    def _standardised(self, view: View) -> Tensor:
        return (view.codes * view.scales - self._decoder.mean.cpu()) / self._decoder.deviation.cpu()

    def _boxed_logits(self, photo: Photo, box: Box) -> Floats:
        view = self.view(photo, close_up_window(box, self.view(photo).window))
        return self._logits(photo, view, Prompt(box))

    def _logits(self, photo: Photo, view: View, prompt: Prompt = Prompt()) -> Floats:
        logits = np.full(photo.size[::-1], BACKGROUND, np.float32)
        logits[view.window.slices] = self._window_logits(view, prompt)
        return logits

    @torch.inference_mode()
    def _window_logits(self, view: View, prompt: Prompt = Prompt()) -> Floats:
        inputs = view.codes * view.scales, view.colours, draw_prompt(view.inside(prompt), view.size)
        with mixed_precision():
            logits = self._decoder(*(part[None].to(best_device()) for part in inputs))[0]
        size = int(view.window.width), int(view.window.height)
        return np.asarray(cv2.resize(logits.cpu().numpy(), size), np.float32)


def _windows(mask: Mask, content: Box) -> list[Box]:
    wounds = region_boxes(mask, SPECK * mask.size / 2)[:CLOSE_UPS]
    return list(dict.fromkeys(close_up_window(wound, content) for wound in wounds))


def _trust(window: Box, content: Box) -> Floats:
    """A close-up's weight: 1 inside, fading to 0 at each edge that cuts through the photo."""

    def ramp(start: float, length: float, low: float, room: float) -> Floats:
        steps = (np.arange(int(length), dtype=np.float32) + 0.5) / (length / 8)
        rising = steps if start > low else np.ones_like(steps)
        falling = steps[::-1] if start + length < low + room else np.ones_like(steps)
        return np.asarray(np.minimum(np.minimum(rising, falling), 1), np.float32)

    down = ramp(window.y, window.height, content.y, content.height)
    return down[:, None] * ramp(window.x, window.width, content.x, content.width)
