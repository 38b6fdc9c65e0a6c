"""Train the decoder on encoded views, with and without prompts."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from label_config.shapes import (
    Box,
    Click,
    Mask,
    Prompt,
    bounding_box,
    corrective_click,
    region_masks,
)
from ml_backend.models.device import best_device, mixed_precision
from ml_backend.progress import Track
from ml_backend.starter.augmentation import distance_from, noise
from ml_backend.starter.decoder import Decoder, draw_prompt
from ml_backend.starter.views import CLOSE_UP, DETAIL, View

SIDE = CLOSE_UP * DETAIL


@dataclass(frozen=True)
class Lesson:
    view: View
    target: Tensor
    rim: Tensor | None = None
    """A wider outline that is also right when a box asks for it."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
    prompted: float
    """The share of crops that come with a box or a click."""
    from_scratch: bool = False
    steady: bool = False
    """The rate neither warms up nor decays."""

    def rate_at(self, step: int) -> float:
        done = (step + 1) / self.steps
        return self.rate * (1 if self.steady else min(done * 20, 1, (1.01 - done) * 1.5))


@dataclass
class _Crop:
    features: Tensor
    colours: Tensor
    target: Tensor
    prompt: Prompt
    unsure: Tensor
    """True where either answer is right."""


def train(
    decoder: Decoder,
    draw: Callable[[Generator], Lesson],
    schedule: Schedule,
    seed: int,
    track: Track,
) -> list[float]:
    """Train in place on lessons from `draw`, and return each step's loss."""
    rng = np.random.default_rng(seed)
    decoder.train(schedule.from_scratch)  # A retrain keeps the base's batch-norm statistics.
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=0.05, fused=True)
    losses = []
    for step in track(range(schedule.steps), "Training"):
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        crops = [_crop(rng, draw(rng), schedule) for _ in range(schedule.batch)]
        if schedule.from_scratch:
            _add_clicks(rng, decoder, [c for c in crops if c.prompt.box and rng.random() < 0.5])
        logits = _forward(decoder, crops)
        loss = _loss(logits, crops)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
    decoder.eval()
    return losses


def _forward(decoder: Decoder, crops: list[_Crop]) -> Tensor:
    rows = [(crop.features, crop.colours, draw_prompt(crop.prompt, (SIDE, SIDE))) for crop in crops]
    inputs = zip(*rows, strict=True)
    with mixed_precision():
        logits: Tensor = decoder(*(torch.stack(part).to(best_device()) for part in inputs))
    return logits


def _loss(logits: Tensor, crops: list[_Crop]) -> Tensor:
    """Cross-entropy plus Dice per crop, so that a small wound counts as much as a large one."""
    targets = torch.stack([crop.target for crop in crops]).to(logits.device)
    logits = logits.masked_fill(torch.stack([crop.unsure for crop in crops]).to(logits.device), -20)
    chances = logits.sigmoid()
    dice = (2 * (chances * targets).sum((1, 2)) + 16) / ((chances + targets).sum((1, 2)) + 16)
    return 2 * functional.binary_cross_entropy_with_logits(logits, targets) + 1 - dice.mean()


def _crop(rng: Generator, lesson: Lesson, schedule: Schedule) -> _Crop:
    view = lesson.view
    room = np.array(view.codes.shape[:2]) - CLOSE_UP
    corner = rng.integers(room + 1)
    if room.any() and rng.random() < 0.7 and len(on := lesson.target[::2, ::2].nonzero()):
        spot = on[rng.integers(len(on))].numpy() * 2 // DETAIL
        corner = np.clip(spot - rng.integers(3, CLOSE_UP - 3, 2), 0, room)
    tokens = tuple(slice(start, start + CLOSE_UP) for start in corner)
    pixels = tuple(slice(start * DETAIL, start * DETAIL + SIDE) for start in corner)
    # A different gain on each channel keeps the decoder from learning views by heart.
    gains = torch.from_numpy(1 + 0.15 * rng.standard_normal(len(view.scales), np.float32))
    features = view.codes[tokens] * (view.scales * gains)
    target = lesson.target[pixels] / 255
    crop = _Crop(features, view.colours[pixels], target, Prompt(), torch.zeros_like(target).bool())
    if rng.random() < schedule.prompted:
        if lesson.rim is not None and rng.random() < 0.6:
            _add_prompt(rng, crop, lesson.rim[pixels] / 255, widen=False)
        else:
            _add_prompt(rng, crop, crop.target, widen=schedule.from_scratch and rng.random() < 0.3)
    elif lesson.rim is not None:
        crop.unsure = (lesson.rim[pixels] > 0) & (target == 0)
    return crop


def _add_prompt(rng: Generator, crop: _Crop, target: Tensor, *, widen: bool) -> None:
    """Ask for one wound of the crop, as a reviewer would, and make it the only target."""
    wounds = region_masks(target.numpy() > 0.5, min_area=24, most=3)
    if not wounds:
        return
    wound = wounds[0 if rng.random() < 0.7 else rng.integers(len(wounds))]
    if widen:
        wound = _with_neighbouring_tissue(rng, crop, wound)
        target = torch.from_numpy(wound).float()
    near = cv2.dilate(wound.astype(np.uint8), np.ones((3, 3), np.uint8))
    crop.target = target * torch.from_numpy(near)
    if not widen and rng.random() < 0.1:
        y, x = rng.choice(np.argwhere(wound))
        crop.prompt = Prompt(clicks=[Click(x + 0.5, y + 0.5, adds=True)])
        return
    box = bounding_box(wound)
    error = rng.normal(0, rng.uniform(0.015, 0.05), 4) + rng.choice([0, 0, 0, 0.05])
    left, right, top, bottom = error * [box.width, box.width, box.height, box.height]
    width, height = box.width + left + right, box.height + top + bottom
    crop.prompt = Prompt(Box(box.x - left, box.y - top, width, height))


def _with_neighbouring_tissue(rng: Generator, crop: _Crop, wound: Mask) -> Mask:
    """The wound and whatever resembles a spot beside it: clinics differ on where a wound ends."""
    distance = distance_from(wound) / np.sqrt(wound.sum() / np.pi)
    beside = np.argwhere((distance > 0.1) & (distance < 0.4))
    if not len(beside):
        return wound
    row, column = rng.choice(beside) // DETAIL
    features = functional.normalize(crop.features - crop.features.mean((0, 1)), dim=2)
    similarity = cv2.resize((features @ features[row, column]).numpy(), (SIDE, SIDE))
    pull = similarity + 0.03 * noise(rng, wound.shape, 12) - distance * rng.uniform(0.1, 0.4)
    wider = region_masks(wound | (pull > rng.uniform(-0.1, 0.15)), most=1)[0]
    closed = cv2.morphologyEx(wider.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    return np.asarray(closed > 0)


def _add_clicks(rng: Generator, decoder: Decoder, crops: list[_Crop]) -> None:
    """Add one or two clicks where the decoder gets each boxed crop wrong."""
    if not crops:
        return
    training = decoder.training
    with torch.no_grad():
        masks = (_forward(decoder.eval(), crops) > 0).cpu().numpy()
    decoder.train(training)
    for crop, mask in zip(crops, masks, strict=True):
        wanted, clicks = crop.target.numpy() > 0.5, []
        for _ in range(rng.integers(1, 3)):
            if click := corrective_click(mask, wanted):
                clicks.append(click)
                mended = Box(click.x - 14, click.y - 14, 28, 28).slices
                mask[mended] = wanted[mended]
        crop.prompt = Prompt(crop.prompt.box, clicks)
