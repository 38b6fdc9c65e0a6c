"""Write a U-Net as ONNX, for a phone."""

import copy
import io
import warnings
from typing import Any

import torch

from ml_backend.errors import UserError
from ml_backend.models.interface import Model
from ml_backend.unet.model import UNet


def require_unet(model: Model[Any]) -> UNet:
    if not isinstance(model, UNet):
        raise UserError("--onnx needs a U-Net. Add --base deepskin-mobilenet, or another U-Net.")
    return model


def as_onnx(model: UNet) -> bytes:
    """ONNX from `photo` (1 x 3 x side x side, RGB, 0-1) to `probability` (1 x side x side)."""
    network = torch.nn.Sequential(copy.deepcopy(model.network), torch.nn.Sigmoid()).cpu().eval()
    example, buffer = torch.zeros(1, 3, model.network.side, model.network.side), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=["photo"],
            output_names=["probability"],
            opset_version=17,
            dynamo=False,
        )
    return buffer.getvalue()
