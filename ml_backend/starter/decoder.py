"""The trained part: features, colours and optional prompts in, wound logits out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from label_config.shapes import Prompt, Size
from ml_backend.starter.views import DETAIL

WIDTH = 128


def draw_prompt(prompt: Prompt, size: Size) -> Tensor:
    """The prompt as three planes: the box, clicks that add, clicks that remove."""
    planes = torch.zeros(size[1], size[0], 3)
    xs, ys = torch.arange(size[0]) + 0.5, torch.arange(size[1])[:, None] + 0.5
    if box := prompt.box:
        across = (torch.minimum(xs - box.x, box.x + box.width - xs) + 0.5).clamp(0, 1)
        down = (torch.minimum(ys - box.y, box.y + box.height - ys) + 0.5).clamp(0, 1)
        planes[..., 0] = across * down
    for click in prompt.clicks:
        distance = ((xs - click.x) ** 2 + (ys - click.y) ** 2).sqrt()
        planes[..., 1 if click.adds else 2] += (1 - distance / 7).clamp(min=0)
    return planes


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, gap: int = 1) -> nn.Module:
    padding = gap * (kernel - 1) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, gap, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(maps: Tensor) -> Tensor:
    return functional.pixel_shuffle(maps, 2)


class Decoder(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
        self.project = nn.Conv2d(channels, WIDTH, 1)
        self.prompt = nn.Conv2d(3 * 16 + 4, WIDTH, 1, bias=False)
        self.context = nn.ModuleList(
            nn.Sequential(_layer(WIDTH, 64, gap=gap), nn.Conv2d(64, WIDTH, 3, padding=1))
            for gap in (1, 2, 4)
        )
        self.stem4 = _layer(6, 16, 4, stride=2)
        self.stem2 = _layer(16, 16, stride=2)
        self.up2 = _layer(WIDTH, 48 * 4, 1)
        self.mix2 = _layer(48 + 16, 48)
        self.up4 = _layer(48, 16 * 4, 1)
        self.mix4 = _layer(16 + 16, 16)
        self.head = nn.Conv2d(16, 4, 3, padding=1)
        nn.init.constant_(self.head.bias, -2)  # type: ignore[arg-type]

    def forward(self, features: Tensor, colours: Tensor, prompts: Tensor) -> Tensor:
        """Logits (batch x height x width) from channels-last inputs, laid out as in a `View`."""
        features = ((features - self.mean) / self.deviation).permute(0, 3, 1, 2)
        picture = torch.cat([colours / 64 - 2, prompts * 2], 3).permute(0, 3, 1, 2)
        tokens = self.project(features)
        tokens = tokens + self.prompt(self._read_prompts(tokens, prompts.permute(0, 3, 1, 2)))
        for block in self.context:
            tokens = tokens + block(tokens)
        fine = self.stem4(picture)
        maps = self.mix2(torch.cat([_doubled(self.up2(tokens)), self.stem2(fine)], 1))
        maps = self.mix4(torch.cat([_doubled(self.up4(maps)), fine], 1))
        return _doubled(self.head(maps))[:, 0].float()

    @staticmethod
    def _read_prompts(tokens: Tensor, prompts: Tensor) -> Tensor:
        """The prompts per token, and how much each token resembles what they point at."""
        box, adds, removes = functional.avg_pool2d(prompts, DETAIL).flatten(2).unbind(1)
        outside = (1 - box) * (box.amax(1, keepdim=True) > 0)
        weights = torch.stack([box, outside, adds, removes], 1)
        flat = functional.normalize(tokens.flatten(2), dim=1)
        similarity = functional.normalize(weights @ flat.mT, dim=2) @ flat
        layout = functional.pixel_unshuffle(functional.avg_pool2d(prompts, 2), DETAIL // 2)
        return torch.cat([layout, 4 * similarity.unflatten(2, tokens.shape[2:])], 1)
