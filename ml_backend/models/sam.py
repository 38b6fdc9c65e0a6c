"""SAM 2.1 tiny, which outlines whatever a box or clicks point at."""

import threading
from dataclasses import astuple
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from label_config.shapes import Box, Mask, Prompt
from ml_backend.models.cleanup import boxed_mask
from ml_backend.models.device import best_device, mixed_precision
from ml_backend.models.features import cached, imagenet_input, quantise
from ml_backend.models.hub import Pretrained
from ml_backend.models.interface import Floats
from ml_backend.photos.pictures import Photo, resize

SAM = Pretrained(
    "box model",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "WOUND_ROUNDS_SAM",
    ("config.json", "model.safetensors"),
)
SIDE = 1024
SURE = 4
"""The logit that a given mask counts for."""
EMBEDDING = "sam-1.safetensors"
_one_at_a_time = threading.Lock()


def embedding(photo: Photo) -> dict[str, Tensor]:
    """The photo's embedding, from its cache if it is there. This is the slow half."""

    @torch.inference_mode()
    def embed() -> dict[str, Tensor]:
        batch = imagenet_input(resize(photo.pixels(), (SIDE, SIDE))).to(best_device())
        with mixed_precision():
            levels = _network().get_image_embeddings(batch)
        tensors: dict[str, Tensor] = {}
        for index, level in enumerate(levels):
            codes, scales = quantise(level[0].permute(1, 2, 0).float().cpu())
            tensors |= {f"codes{index}": codes, f"scales{index}": scales}
        return tensors

    return cached(photo.cache, EMBEDDING, embed)


def warm_up() -> None:
    """Load the network before the first box needs it."""
    with _one_at_a_time:
        _network()


def outline(photo: Photo, box: Box) -> Mask:
    return boxed_mask(box_logits(photo, box), box)


def box_logits(photo: Photo, box: Box) -> Floats:
    return _decode(photo, Prompt(box), None, several=False)[0]


def ambiguous_logits(photo: Photo, prompt: Prompt, near: Mask | None = None) -> list[Floats]:
    """Three readings of a prompt. `near` is a mask that they are to start from."""
    return _decode(photo, prompt, near, several=True)


@torch.inference_mode()
def _decode(photo: Photo, prompt: Prompt, near: Mask | None, several: bool) -> list[Floats]:
    scale, inputs = torch.tensor([SIDE / photo.size[0], SIDE / photo.size[1]]), {}
    if prompt.box:
        corners = torch.tensor(astuple(prompt.box)).reshape(2, 2).cumsum(0) * scale
        inputs["input_boxes"] = corners.reshape(1, 1, 4)
    if prompt.clicks:
        inputs["input_points"] = torch.tensor([[[(c.x, c.y) for c in prompt.clicks]]]) * scale
        inputs["input_labels"] = torch.tensor([[[int(c.adds) for c in prompt.clicks]]])
    if near is not None:
        share = cv2.resize(near.astype(np.float32), (SIDE // 4,) * 2, interpolation=cv2.INTER_AREA)
        inputs["input_masks"] = torch.from_numpy(SURE * (2 * share - 1))[None, None]
    inputs = {name: tensor.to(best_device()) for name, tensor in inputs.items()}
    with _one_at_a_time:
        answer = _network()(image_embeddings=_levels(photo), multimask_output=several, **inputs)
    return [cv2.resize(each, photo.size) for each in answer.pred_masks[0, 0].cpu().numpy()]


@lru_cache(maxsize=1)
def _levels(photo: Photo) -> list[Tensor]:
    stored = embedding(photo)
    levels = (stored[f"codes{index}"] * stored[f"scales{index}"] for index in range(3))
    return [level.permute(2, 0, 1)[None].to(best_device()) for level in levels]


@cache
def _network() -> Any:
    from transformers import Sam2Model, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    folder = SAM.folder()
    try:
        return Sam2Model.from_pretrained(folder).eval().to(best_device())
    except (OSError, ValueError, SafetensorError) as error:
        raise SAM.damaged() from error
