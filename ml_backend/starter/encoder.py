"""The frozen encoder: some of the blocks of DINOv2-small."""

import threading
from collections.abc import Callable
from functools import cache

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ml_backend.models.batches import batched
from ml_backend.models.card import Encoder
from ml_backend.models.device import best_device, fast_dtype
from ml_backend.models.features import imagenet_input
from ml_backend.models.hub import Pretrained
from ml_backend.photos.pictures import Pixels

ARCHITECTURE = "vit_small_patch14_reg4_dinov2"
BLOCK_CHANNELS = 384
PATCH = 14
_loading = threading.Lock()


def files_of(encoder: Encoder) -> Pretrained:
    return Pretrained("encoder", encoder.repository, encoder.revision, "WOUND_ROUNDS_ENCODER")


def channels_of(encoder: Encoder) -> int:
    return BLOCK_CHANNELS * len(encoder.blocks)


def encode(encoder: Encoder, pixels: Pixels) -> Tensor:
    """Features (rows x columns x channels, float32) of a picture whose sides divide by PATCH."""
    with _loading:
        run = _features(encoder)
    return run(imagenet_input(pixels))[0].unflatten(0, (pixels.shape[0] // PATCH, -1))


@cache
def _features(encoder: Encoder) -> Callable[[Tensor], Tensor]:
    network = _network(files_of(encoder))

    def run(pictures: Tensor) -> Tensor:
        layers = network.forward_intermediates(  # type: ignore[operator]
            pictures.to(best_device(), fast_dtype()),
            indices=[block - 1 for block in encoder.blocks],
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        return torch.cat([torch.layer_norm(x.float(), [BLOCK_CHANNELS]) for x in layers], 2).cpu()

    return batched(run)


@cache
def _network(files: Pretrained) -> torch.nn.Module:
    import timm  # Two seconds that a round on cached features need not spend.

    path = files.folder() / files.files[0]
    with torch.device("meta"):
        network = timm.create_model(ARCHITECTURE, dynamic_img_size=True)
    try:
        network.load_state_dict(load_file(path), assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise files.damaged() from error
    if best_device().type == "cpu" and fast_dtype() == torch.bfloat16:
        for block in network.blocks:  # type: ignore[union-attr]
            block.attn.fused_attn = False  # Plain products are a third quicker there.
    return network.eval().requires_grad_(False).to(best_device(), fast_dtype())
