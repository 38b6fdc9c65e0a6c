"""What frozen encoders share: their input, and a compact cache of their output."""

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from ml_backend.files import Cache
from ml_backend.photos.pictures import Pixels


def imagenet_input(pixels: Pixels) -> Tensor:
    """The picture as a standardised batch: 1 x 3 x height x width."""
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return ((torch.from_numpy(pixels) / 255 - mean) / deviation).permute(2, 0, 1)[None]


def quantise(features: Tensor) -> tuple[Tensor, Tensor]:
    """Codes (int8) and a scale for each channel, whose product is rows x columns x channels."""
    scales = features.abs().amax((0, 1)).clamp(min=1e-6) / 127
    return (features / scales).round().to(torch.int8).contiguous(), scales


def cached(
    cache: Cache | None, name: str, make: Callable[[], dict[str, Tensor]]
) -> dict[str, Tensor]:
    """The tensors from the photo's cache. What is damaged there is made anew."""
    if cache is None:
        return make()
    if tensors := unpack(cache.read(name)):
        return tensors
    body = save(tensors := make())
    cache.write(name, body + _checksum(body))
    return tensors


def unpack(content: bytes) -> dict[str, Tensor] | None:
    """The tensors of a cache's file, which ends in a checksum, if it is whole."""
    with suppress(SafetensorError):
        if content[-4:] == _checksum(body := content[:-4]):
            return load(body)
    return None


def are_finite(tensors: Mapping[str, Tensor]) -> bool:
    return all(each.isfinite().all() for each in tensors.values() if each.is_floating_point())


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
