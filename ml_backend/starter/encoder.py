"""The frozen encoder: the first nine blocks of DINOv2-small."""

import threading
from functools import cache

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ml_backend.models.device import best_device, fast_dtype
from ml_backend.models.features import imagenet_input
from ml_backend.models.hub import Pretrained
from ml_backend.photos.pictures import Pixels

ARCHITECTURE = "vit_small_patch14_reg4_dinov2"
ENCODER = Pretrained("encoder", f"timm/{ARCHITECTURE}.lvd142m", "WOUND_ROUNDS_ENCODER")
BLOCKS = (3, 6, 9)
CHANNELS = 384 * len(BLOCKS)
PATCH = 14
_loading = threading.Lock()


@cache
def _network() -> torch.nn.Module:
    import timm  # Two seconds that a round on cached features need not spend.

    path = ENCODER.folder() / ENCODER.files[0]
    with torch.device("meta"):
        network = timm.create_model(ARCHITECTURE, dynamic_img_size=True)
    try:
        network.load_state_dict(load_file(path), assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise ENCODER.damaged() from error
    network.prune_intermediate_layers([block - 1 for block in BLOCKS])  # type: ignore[operator]
    if best_device().type == "cpu" and fast_dtype() == torch.bfloat16:
        for block in network.blocks:  # type: ignore[union-attr]
            block.attn.fused_attn = False  # Plain products are a third quicker there.
    return network.eval().requires_grad_(False).to(best_device(), fast_dtype())


def encode(pixels: Pixels) -> Tensor:
    """Features (rows x columns x CHANNELS, float32) of a picture whose sides divide by PATCH."""
    with _loading:
        network = _network()
    layers = network.forward_intermediates(  # type: ignore[operator]
        imagenet_input(pixels).to(best_device(), fast_dtype()),
        indices=[block - 1 for block in BLOCKS],
        output_fmt="NLC",
        intermediates_only=True,
    )
    tokens = torch.cat([torch.layer_norm(layer[0].float(), [384]) for layer in layers], 1)
    return tokens.reshape(pixels.shape[0] // PATCH, -1, CHANNELS).cpu()
