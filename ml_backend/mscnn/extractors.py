"""The two pretrained networks, and a photo's features from them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import cache, partial
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import resnet50, vgg

from label_config.shapes import Box
from ml_backend.models.device import best_device, mixed_precision
from ml_backend.models.features import cached, imagenet_input, quantise
from ml_backend.models.hub import Pretrained
from ml_backend.mscnn.preparation import Preparation
from ml_backend.photos.reading import Photo, Pixels, content_hash


class Features(NamedTuple):
    grid: Tensor
    """Photos x channels x 14 x 14."""
    pooled: Tensor
    """Photos x values, averaged over the whole picture."""


class Extractor(nn.Module):
    files: Pretrained
    grid_channels: int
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
    files = Pretrained("ResNet50", "timm/resnet50.a1_in1k", "WOUND_ROUNDS_RESNET")
    grid_channels, pooled_values = 1024, 2048

    def __init__(self) -> None:
        super().__init__(nn.ModuleDict(list(resnet50().named_children())[:-2]))  # type: ignore[arg-type]

    def forward(self, pictures: Tensor) -> Features:
        *stages, last = self.layers.children()
        grid = nn.Sequential(*stages)(pictures)
        return Features(grid.float(), last(grid).float().mean((2, 3)))


class Vgg(Extractor):
    """Faster R-CNN's backbone: 13 convolutions and 4 poolings."""

    files = Pretrained("VGG16", "timm/vgg16.tv_in1k", "WOUND_ROUNDS_VGG")
    grid_channels, pooled_values = 512, 512

    def __init__(self) -> None:
        super().__init__(nn.ModuleDict({"features": vgg.make_layers(vgg.cfgs["D"][:-1])}))

    def forward(self, pictures: Tensor) -> Features:
        grid = self.layers.get_submodule("features")(pictures).float()
        return Features(grid, grid.mean((2, 3)))


def as_batch(pictures: Sequence[Pixels]) -> Tensor:
    batch = torch.cat([imagenet_input(picture) for picture in pictures])
    return batch.to(best_device(), memory_format=torch.channels_last)


def frozen_features(
    extractors: Mapping[str, Extractor], preparation: Preparation, photo: Photo
) -> tuple[dict[str, Features], Box]:
    """Each extractor's features, from the photo's cache if they are there, and their window."""
    prepared = cache(lambda: preparation(photo.pixels()))

    def make(extractor: Extractor) -> dict[str, Tensor]:
        picture, window = prepared()
        with torch.no_grad(), mixed_precision():
            grid, pooled = extractor(as_batch([picture]))
        codes, scales = quantise(grid[0].permute(1, 2, 0).cpu())
        place = torch.tensor(astuple(window))
        return {"codes": codes, "scales": scales, "pooled": pooled.cpu(), "window": place}

    features, steps = {}, f"{preparation.grey:d}{preparation.denoise:d}"
    for name, extractor in extractors.items():
        origin = int(extractor.origin)
        file = f"mscnn-1-{origin:x}-{steps}.safetensors"
        kept = cached(photo.cache if origin else None, file, partial(make, extractor))
        grid = (kept["codes"] * kept["scales"]).permute(2, 0, 1)[None]
        features[name] = Features(grid.to(best_device()), kept["pooled"].to(best_device()))
    return features, Box(*kept["window"].tolist())
