"""The two pretrained networks, and a photo's features from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from functools import cache, partial
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import resnet50, vgg

from label_config.shapes import Box
from ml_backend.models.device import best_device, fast_dtype, mixed_precision
from ml_backend.models.features import cached, imagenet_input, quantise
from ml_backend.models.hub import Pretrained
from ml_backend.mscnn.preprocessor import Preprocessor
from ml_backend.photos.pictures import Photo, Pixels, content_hash


class Features(NamedTuple):
    fine: Tensor
    """Photos x 512 x 28 x 28."""
    coarse: Tensor
    """Photos x channels x 14 x 14."""
    pooled: Tensor
    """Photos x values, averaged over the whole picture."""


class Extractor(nn.Module):
    files: Pretrained
    coarse_channels: int
    pooled_values: int
    origin: Tensor
    """A hash of the pretrained file, which names cached features. 0 once the layers are trained."""

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers
        self.register_buffer("origin", torch.tensor(0))

    def load_pretrained(self) -> None:
        path = self.files.folder() / self.files.files[0]
        try:
            stored = load_file(path)
            wanted = {name: stored[name] for name in self.layers.state_dict()}
            self.layers.load_state_dict(wanted, assign=True)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise self.files.damaged() from error
        self.origin = torch.tensor(int(content_hash(path)[:12], 16))


class ResNet(Extractor):
    files = Pretrained(
        "ResNet50",
        "timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "WOUND_ROUNDS_RESNET",
    )
    coarse_channels, pooled_values = 1024, 2048

    def __init__(self) -> None:
        super().__init__(nn.ModuleDict(list(resnet50().named_children())[:-2]))  # type: ignore[arg-type]

    def forward(self, pictures: Tensor) -> Features:
        *early, third, fourth = self.layers.children()
        coarse = third(fine := nn.Sequential(*early)(pictures))
        return Features(fine, coarse, fourth(coarse).float().mean((2, 3)))


class Vgg(Extractor):
    """Faster R-CNN's backbone: 13 convolutions and 4 poolings."""

    files = Pretrained(
        "VGG16",
        "timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "WOUND_ROUNDS_VGG",
    )
    coarse_channels, pooled_values = 512, 512

    def __init__(self) -> None:
        super().__init__(nn.ModuleDict({"features": vgg.make_layers(vgg.cfgs["D"][:-1])}))

    def forward(self, pictures: Tensor) -> Features:
        layers = list(self.layers.get_submodule("features").children())
        fine = nn.Sequential(*layers[:-7])(pictures)
        coarse = nn.Sequential(*layers[-7:])(fine)
        return Features(fine, coarse, coarse.float().mean((2, 3)))


def fuse(parts: Iterable[Features]) -> Features:
    """The last extractor's grids, and everyone's pooled values, standardised and joined."""
    each = list(parts)
    pooled = [nn.functional.layer_norm(part.pooled, part.pooled.shape[1:]) for part in each]
    return each[-1]._replace(pooled=torch.cat(pooled, 1))


def as_batch(pictures: Sequence[Pixels]) -> Tensor:
    batch = torch.cat([imagenet_input(picture) for picture in pictures])
    return batch.to(best_device(), memory_format=torch.channels_last)


def frozen_features(
    extractors: Mapping[str, Extractor], preprocessor: Preprocessor, photo: Photo
) -> tuple[Features, Box]:
    """The fused features, from the photo's cache if it has them, and their window."""
    preprocessed = cache(lambda: preprocessor(photo.pixels()))

    def make(extractor: Extractor) -> dict[str, Tensor]:
        picture, window = preprocessed()
        with torch.no_grad(), mixed_precision():
            fine, coarse, pooled = extractor(as_batch([picture]))
        kept = {"pooled": pooled.cpu(), "window": torch.tensor(astuple(window))}
        for name, grid in ("fine", fine), ("coarse", coarse):
            kept[name], kept[f"{name}_scales"] = quantise(grid[0].permute(1, 2, 0).float().cpu())
        return kept

    parts, steps = [], f"{preprocessor.grey:d}{preprocessor.denoise:d}"
    for extractor in extractors.values():
        origin = int(extractor.origin)
        file = f"mscnn-1-{origin:x}-{steps}.safetensors"
        kept = cached(photo.cache if origin else None, file, partial(make, extractor))
        grids = (kept[name] * kept[f"{name}_scales"] for name in ("fine", "coarse"))
        fine, coarse = (
            grid.permute(2, 0, 1)[None].to(best_device(), fast_dtype()) for grid in grids
        )
        parts.append(Features(fine, coarse, kept["pooled"].to(best_device())))
    return fuse(parts), Box(*kept["window"].tolist())
