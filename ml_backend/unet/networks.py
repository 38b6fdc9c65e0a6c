"""The three U-Nets, layer for layer as their authors built them in Keras.

Layers are registered in the order in which they run, which is also the order of a Keras file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import timm
import torch
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoderBlock
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from ml_backend.errors import UserError

EPSILON = 1e-3
"""Of every batch norm: Keras's default, a hundred times PyTorch's."""
DECODER_CHANNELS = (256, 128, 64, 32, 16)
SEMANTIC_CLASSES = ("background", "body", "marker", "wound")


@dataclass(frozen=True)
class Architecture:
    backbone: str
    """timm's name for the encoder."""
    side: int
    drop_path: float = 0.0
    """How often the deepest block is skipped in training."""
    semantic: bool = False
    imagenet: str | None = None
    """timm's name for the encoder's ImageNet weights."""


ARCHITECTURES = {
    "unet-efficientnet": Architecture(
        "efficientnet_b3", 256, drop_path=0.2, imagenet="tf_efficientnet_b3.ns_jft_in1k"
    ),
    "unet-mobilenet": Architecture("mobilenetv2_100", 224, imagenet="mobilenetv2_100.ra_in1k"),
    "unet-semantic": Architecture("efficientnet_b3", 256, drop_path=0.2, semantic=True),
}


class Standardise(nn.Module):
    """(x - mean) / deviation for each colour. It changes nothing until it is filled."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3))
        self.register_buffer("deviation", torch.ones(3))

    def fill(self, mean: Sequence[float] | Tensor, deviation: Sequence[float] | Tensor) -> None:
        self.mean.copy_(torch.as_tensor(mean))
        self.deviation.copy_(torch.as_tensor(deviation))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean[:, None, None]) / self.deviation[:, None, None]


class Encoder(nn.Module):
    """A timm backbone, tapped after the expansion of each block that halves the picture."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.stem: nn.Conv2d = backbone.conv_stem
        self.stem_norm: nn.BatchNorm2d = backbone.bn1
        blocks = [block for stage in backbone.blocks for block in stage]
        self.blocks = nn.ModuleList(blocks)
        self.top = nn.Sequential(backbone.conv_head, backbone.bn2)
        self.channels: list[int] = [
            *(block.conv_pw.out_channels for block in blocks if _halves(block)),
            backbone.num_features,
        ]

    def forward(self, x: Tensor) -> list[Tensor]:
        skips = []
        x = self.stem_norm(self.stem(x))
        for block in self.blocks:
            if _halves(block):  # Such a block has no shortcut, so it is just its layers in turn.
                for layer in block.children():
                    x = layer(x)
                    if layer is block.bn1:
                        skips.append(x)
            else:
                x = block(x)
        return [*skips, self.top(x)]


class UpsamplingStage(nn.Module):
    """Double the picture by repeating pixels, join the skip, and convolve twice."""

    def __init__(self, inputs: int, skip: int, outputs: int) -> None:
        super().__init__()
        norm = {"type": "batchnorm", "eps": EPSILON}
        self.block = UnetDecoderBlock(inputs, skip, outputs, use_norm=norm)

    def forward(self, x: Tensor, skip: Tensor | None) -> Tensor:
        doubled: Tensor = self.block(x, 2 * x.shape[2], 2 * x.shape[3], skip)
        return doubled


class TransposedStage(nn.Module):
    """Double the picture by a transposed convolution, join the skip, and convolve.

    The last stage, the one with no skip, has no activations.
    """

    def __init__(self, inputs: int, skip: int, outputs: int) -> None:
        super().__init__()

        def normalised(convolution: nn.Module) -> nn.Module:
            activation = nn.ReLU(inplace=True) if skip else nn.Identity()
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs, EPSILON), activation)

        self.up = normalised(nn.ConvTranspose2d(inputs, outputs, 4, 2, padding=1, bias=False))
        self.mix = normalised(nn.Conv2d(outputs + skip, outputs, 3, padding=1, bias=False))

    def forward(self, x: Tensor, skip: Tensor | None) -> Tensor:
        x = self.up(x)
        mixed: Tensor = self.mix(x if skip is None else torch.cat([x, skip], 1))
        return mixed


class WoundNet(nn.Module):
    """Photos (N x 3 x side x side, RGB, 0-1) to wound logits (N x side x side).

    `scale` gives what the Keras model would be fed. `normalisation` stands for the rescaling and
    normalisation layers inside the semantic model, and changes nothing in the other two.
    """

    def __init__(self, architecture: Architecture, encoder: Encoder) -> None:
        super().__init__()
        self.side = architecture.side
        self.semantic = architecture.semantic
        self.scale = Standardise()
        self.normalisation = Standardise()
        self.encoder = encoder
        *skips, bottleneck = encoder.channels
        *between, last = DECODER_CHANNELS
        stage = TransposedStage if self.semantic else UpsamplingStage
        widths = zip([bottleneck, *between], [*skips[::-1], 0], DECODER_CHANNELS, strict=True)
        self.decoder = nn.ModuleList(stage(*channels) for channels in widths)
        self.head = (
            nn.Conv2d(last, len(SEMANTIC_CLASSES), 1)
            if self.semantic
            else nn.Conv2d(last, 1, 3, padding=1)
        )

    def features(self, x: Tensor) -> list[Tensor]:
        """Five maps, at 1/2, 1/4, 1/8, 1/16 and 1/32 of the side."""
        maps: list[Tensor] = self.encoder(self.normalisation(self.scale(x)))
        return maps

    def decode(self, features: list[Tensor]) -> Tensor:
        *skips, x = features
        for stage, skip in zip(self.decoder, [*skips[::-1], None], strict=True):
            x = stage(x, skip)
        scores: Tensor = self.head(x)
        wound = scores[:, -1]
        return wound - scores[:, :-1].logsumexp(1) if self.semantic else wound

    def forward(self, x: Tensor) -> Tensor:
        return self.decode(self.features(x))


def build(architecture: str, *, imagenet: bool = False) -> WoundNet:
    """A network in evaluation mode with random weights, or with an encoder trained on ImageNet."""
    if architecture not in ARCHITECTURES:
        raise UserError(f"{architecture} is not a U-Net. Choose from {', '.join(ARCHITECTURES)}.")
    design = ARCHITECTURES[architecture]
    backbone = timm.create_model(
        design.backbone,
        num_classes=0,
        pad_type="same",
        bn_eps=EPSILON,
        drop_path_rate=design.drop_path,
    )
    network = WoundNet(design, Encoder(backbone))
    if imagenet:
        if design.imagenet is None:
            raise UserError(f"{architecture} has no ImageNet weights. Choose another U-Net.")
        backbone.load_state_dict(_imagenet_weights(design.imagenet))
        network.scale.fill(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
    return network.eval()


def _imagenet_weights(name: str) -> dict[str, Tensor]:
    """timm's weights, with each batch norm's gain corrected for the larger epsilon."""
    try:
        trained = timm.create_model(name, pretrained=True, num_classes=0)
    except Exception as error:  # The hub client raises its HTTP library's errors as well.
        raise UserError(
            f"The ImageNet weights could not be downloaded ({type(error).__name__}). "
            f"Check that https://huggingface.co/timm/{name} can be reached, and try again."
        ) from error
    for norm in trained.modules():
        if isinstance(norm, nn.BatchNorm2d) and norm.running_var is not None:
            norm.weight.data *= (
                (norm.running_var + EPSILON) / (norm.running_var + norm.eps)
            ).sqrt()
    return trained.state_dict()


def _halves(block: Any) -> bool:
    return bool(block.conv_dw.stride[0] == 2)
