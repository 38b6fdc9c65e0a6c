"""What the fused features feed: the diagnosis, and torchvision's Faster R-CNN for the boxes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from torchvision.ops import roi_align

from ml_backend.models.device import mixed_precision
from ml_backend.mscnn.extractors import Extractor, Features
from ml_backend.mscnn.preprocessor import SIDE

CHANNELS = 128
ROI_CELLS = 4
ROI_VALUES = 512
CONTEXT_WEIGHT = 1 / 8
"""Keeps the photo's 2048 values from drowning a region's 512."""
ANCHOR_SIDES = (14, 28, 56, 112)
ANCHOR_SHAPES = (0.5, 1.0, 2.0)


class Target(NamedTuple):
    ulcer: bool
    corners: Tensor | None
    """On the preprocessed picture. None teaches the diagnosis alone."""


class Heads(nn.Module):
    """Diagnoses, and finds regions on the last extractor's grids: VGG16's, if it is there."""

    def __init__(self, extractors: Mapping[str, Extractor]) -> None:
        super().__init__()
        *_, last = extractors.values()
        self.diagnosis = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(sum(each.pooled_values for each in extractors.values()), 2)
        )
        self.fine, self.coarse = _narrowed(512), _narrowed(last.coarse_channels)
        self.regions = RegionProposalNetwork(
            AnchorGenerator((ANCHOR_SIDES,), (ANCHOR_SHAPES,)),
            _RegionScores(CHANNELS, len(ANCHOR_SIDES) * len(ANCHOR_SHAPES)),
            fg_iou_thresh=0.7,
            bg_iou_thresh=0.3,
            batch_size_per_image=128,
            positive_fraction=0.5,
            pre_nms_top_n={"training": 200, "testing": 200},
            post_nms_top_n={"training": 48, "testing": 48},
            nms_thresh=0.7,
        )
        context = extractors["resnet"].pooled_values if "resnet" in extractors else 0
        predictor = FastRCNNPredictor(ROI_VALUES // 2, num_classes=2)
        # Until it has seen boxes, the detector finds none.
        predictor.cls_score.bias.data = torch.tensor([2.0, -2.0])
        self.boxes = RoIHeads(
            _Fusion(context),
            nn.ReLU(),
            predictor,
            fg_iou_thresh=0.5,
            bg_iou_thresh=0.5,
            batch_size_per_image=32,
            positive_fraction=0.25,
            bbox_reg_weights=None,
            score_thresh=0.05,
            nms_thresh=0.2,
            detections_per_img=10,
        )

    def loss(self, features: Features, targets: Sequence[Target]) -> Tensor:
        logits = self.diagnosis(features.pooled)
        truth = torch.tensor([int(target.ulcer) for target in targets], device=logits.device)
        loss = functional.cross_entropy(logits, truth)
        located = {n: t.corners for n, t in enumerate(targets) if t.corners is not None}
        if not located:
            return loss
        some = Features(*(part[list(located)] for part in features))
        boxes = [corners.to(logits.device) for corners in located.values()]
        wanted = [{"boxes": each, "labels": truth.new_ones(len(each))} for each in boxes]
        return sum(self._detect(some, wanted)[1].values(), loss)

    def forward(self, features: Features) -> tuple[float, Tensor, Tensor]:
        """For one photo: the chance of an ulcer, and corners with their scores, best first."""
        (found,), _ = self._detect(features, None)
        chance = self.diagnosis(features.pooled).softmax(1)[0, 1]
        return float(chance), found["boxes"], found["scores"]

    def _detect(
        self, features: Features, wanted: list[dict[str, Tensor]] | None
    ) -> tuple[list[dict[str, Tensor]], dict[str, Tensor]]:
        with mixed_precision():
            fine, coarse = self.fine(features.fine), self.coarse(features.coarse)
        grid = (fine + functional.interpolate(coarse, scale_factor=2)).relu().float()
        sizes = [(SIDE, SIDE)] * len(grid)
        pictures = ImageList(grid.new_empty(len(grid), 0, SIDE, SIDE), sizes)
        regions, region_losses = self.regions(pictures, {"grid": grid}, wanted)
        found, box_losses = self.boxes((grid, features.pooled), regions, sizes, wanted)
        return found, region_losses | box_losses


def _narrowed(channels: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(channels, CHANNELS, 1), nn.GroupNorm(8, CHANNELS))


class _RegionScores(RPNHead):  # type: ignore[misc]
    """Scores regions in float32, as torchvision decodes boxes in the precision given."""

    def forward(self, grids: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        with mixed_precision():
            (scores,), (shifts,) = super().forward(grids)
        return [scores.float()], [shifts.float()]


class _Fusion(nn.Module):
    """A dense layer on each region's 512 values joined to the photo's 2048 from ResNet50.

    It is split in two, so that the photo's part is worked out once and not for every region.
    """

    def __init__(self, context_values: int) -> None:
        super().__init__()
        self.values = nn.Sequential(
            nn.Flatten(), nn.Linear(CHANNELS * ROI_CELLS**2, ROI_VALUES), nn.ReLU()
        )
        self.of_region = nn.Linear(ROI_VALUES, ROI_VALUES // 2)
        self.context_values = context_values
        if context_values:
            layer = nn.Linear(context_values, ROI_VALUES // 2, bias=False)
            self.of_photo = nn.Sequential(nn.Dropout(0.5), layer)

    def forward(
        self, features: tuple[Tensor, Tensor], regions: list[Tensor], _sizes: object
    ) -> Tensor:
        grid, pooled = features
        cells = roi_align(grid, regions, ROI_CELLS, grid.shape[-1] / SIDE, 1, aligned=True)
        with mixed_precision():
            joined = self.of_region(self.values(cells)).float()
        if not self.context_values:
            return joined
        counts = torch.tensor([len(each) for each in regions], device=grid.device)
        context = pooled[:, : self.context_values]
        return joined + self.of_photo(context).repeat_interleave(counts, 0) * CONTEXT_WEIGHT
