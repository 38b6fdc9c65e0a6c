"""A stock EfficientNet-b3 U-Net, tuned as our own networks are: channels last, in bfloat16 where
the processor has it, and with the cores shared out among photos.
"""

import segmentation_models_pytorch as smp
import torch

from benchmarks.waits.bench import seconds
from ml_backend.models.device import fast_dtype, mixed_precision
from ml_backend.progress import silently
from ml_backend.threads import in_parallel

PASSES, BATCH = 24, 8
LAST = torch.channels_last


def forward_seconds() -> float:
    """One photo's share of a batch of forward passes at 512 px."""
    network = _network().eval().to(fast_dtype())
    photo = torch.rand(1, 3, 512, 512).to(fast_dtype(), memory_format=LAST)
    forward = torch.inference_mode()(network)

    def batch() -> None:
        list(in_parallel(forward, [photo] * PASSES, silently, ""))

    return min(seconds(batch) for _ in range(2)) / PASSES


def training_seconds() -> float:
    """One photo's share of the fastest training step at 256 px."""
    network, loss = _network(), smp.losses.DiceLoss("binary")
    optimiser = torch.optim.Adam(network.parameters(), 1e-5, fused=True)
    photos = torch.rand(BATCH, 3, 256, 256).to(memory_format=LAST)
    masks = torch.rand(BATCH, 1, 256, 256).round()

    def step() -> None:
        optimiser.zero_grad()
        with mixed_precision():
            logits = network(photos)
        loss(logits.float(), masks).backward()
        optimiser.step()

    return min(seconds(step) for _ in range(4)) / BATCH


def _network() -> torch.nn.Module:
    return smp.Unet("efficientnet-b3", encoder_weights=None).to(memory_format=LAST)
