"""The frozen encoder: the first nine blocks of DINOv2-small."""

import os
from functools import cache
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ml_backend.errors import UserError
from ml_backend.models.device import best_device, fast_dtype
from ml_backend.photos.reading import Pixels

ARCHITECTURE = "vit_small_patch14_reg4_dinov2"
REPOSITORY = f"timm/{ARCHITECTURE}.lvd142m"
WEIGHTS = "model.safetensors"
FOLDER_VARIABLE = "WOUND_ROUNDS_ENCODER"
BLOCKS = (3, 6, 9)
CHANNELS = 384 * len(BLOCKS)
PATCH = 14


def weights_file() -> Path:
    """The encoder's weights, from the user's folder, the cache or, once, Hugging Face."""
    advice = (
        f"Save https://huggingface.co/{REPOSITORY}/resolve/main/{WEIGHTS} in a folder "
        f"and set {FOLDER_VARIABLE} to that folder."
    )
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (path := Path(folder) / WEIGHTS).is_file():
            raise UserError(f"The encoder is not at {path}. {advice}")
        return path
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, WEIGHTS), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, WEIGHTS))
    except Exception as error:  # The hub client raises its HTTP library's errors as well.
        cause = type(error).__name__
        raise UserError(f"The encoder could not be downloaded ({cause}). {advice}") from error


@cache
def _network() -> torch.nn.Module:
    import timm  # Two seconds that a round on cached features need not spend.

    path = weights_file()
    with torch.device("meta"):
        network = timm.create_model(ARCHITECTURE, dynamic_img_size=True)
    try:
        network.load_state_dict(load_file(path), assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise UserError(
            f"{path} is not a whole copy of {REPOSITORY}. Download it again."
        ) from error
    network.prune_intermediate_layers([block - 1 for block in BLOCKS])  # type: ignore[operator]
    return network.eval().requires_grad_(False).to(best_device(), fast_dtype())


def encode(pixels: Pixels) -> Tensor:
    """Features (rows x columns x CHANNELS, float32) of a picture whose sides divide by PATCH."""
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    batch = ((torch.from_numpy(pixels) / 255 - mean) / deviation).permute(2, 0, 1)[None]
    layers = _network().forward_intermediates(  # type: ignore[operator]
        batch.to(best_device(), fast_dtype()),
        indices=[block - 1 for block in BLOCKS],
        output_fmt="NLC",
        intermediates_only=True,
    )
    tokens = torch.cat([torch.layer_norm(layer[0].float(), [384]) for layer in layers], 1)
    return tokens.reshape(pixels.shape[0] // PATCH, -1, CHANNELS).cpu()
