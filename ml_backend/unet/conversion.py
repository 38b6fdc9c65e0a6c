"""Turn a Keras file of one of the three U-Nets into a PyTorch network, with no TensorFlow.

Layers are paired by their order, as in Keras's own `load_weights`. Their names would not do:
they vary between releases, and those of unnamed layers with what else the author had built.
"""

from itertools import zip_longest
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ml_backend.errors import UserError
from ml_backend.unet.input_scale import SCALES, settle_scale
from ml_backend.unet.keras_file import Layer, open_layers, tensor_name
from ml_backend.unet.networks import Standardise, WoundNet, build

ROLES = {
    "weight": ("kernel", "depthwise_kernel", "gamma"),
    "bias": ("bias", "beta"),
    "running_mean": ("moving_mean",),
    "running_var": ("moving_variance",),
}
"""What Keras calls each tensor of a convolution or a batch norm."""
BY_STEM = {(3, 3, 3, 40): "unet-efficientnet", (3, 3, 3, 32): "unet-mobilenet"}
SMALLEST_DEVIATION = 1e-7
"""The floor in Keras's normalisation layer."""


class _Mismatch(Exception):
    """How the file differs from every network that can be built."""


def convert(path: Path) -> tuple[str, WoundNet]:
    """The architecture's name, and the network in evaluation mode with its input scale set."""
    try:
        with open_layers(path) as layers:
            architecture = _recognise(layers)
            network = build(architecture)
            if network.semantic:
                _fill_normalisation(network.normalisation, layers.pop(0))
            _fill_network(network, layers)
    except _Mismatch as error:
        raise UserError(
            f"{path} is not a U-Net that can be converted: {error}. "
            "Give a Deepskin or PetWound file (EfficientNet-b3 or MobileNet-v2)."
        ) from error
    if (scale := settle_scale(network)) is None:
        raise UserError(
            f"{path} has first batch-norm statistics that fit no known input scale "
            f"({', '.join(SCALES)}). Give a file that was trained on RGB photos at one of them."
        )
    network.scale.fill(*SCALES[scale])
    return architecture, network


def _recognise(layers: list[Layer]) -> str:
    """The first layer tells the three apart. Filling the network then checks all the others."""
    if not layers:
        raise _Mismatch("it holds no tensors")
    if "variance" in layers[0]:
        return "unet-semantic"
    first = max(layers[0].values(), key=lambda tensor: tensor.ndim)
    if first.shape not in BY_STEM:
        raise _Mismatch(f"it starts with {tensor_name(first)} of shape {first.shape}")
    return BY_STEM[first.shape]


def _fill_normalisation(normalisation: Standardise, layer: Layer) -> None:
    """Fill the input's normalisation. Keras first divides by 255, in a layer with no tensors."""
    mean = _take(layer, ("mean",), (3,), "normalisation.mean")
    variance = _take(layer, ("variance",), (3,), "normalisation.deviation")
    layer.pop("count", None)  # How many pixels gave those two. It takes no part in a prediction.
    _require_used(layer)
    normalisation.fill(255 * mean, 255 * variance.sqrt().clamp(min=SMALLEST_DEVIATION))


def _fill_network(network: WoundNet, layers: list[Layer]) -> None:
    modules = [pair for pair in network.named_modules() if list(pair[1].parameters(recurse=False))]
    for pair, layer in zip_longest(modules, layers):
        if pair is not None:
            name, module = pair
            _fill_module(name, module, layer or {})
        _require_used(layer)


def _fill_module(name: str, module: nn.Module, layer: Layer) -> None:
    # Keras's kernels are height x width x inputs x outputs, but x channels x 1 if depthwise.
    # Both libraries swap inputs and outputs in a transposed convolution.
    keras_axes = (2, 3, 0, 1) if getattr(module, "groups", 1) > 1 else (2, 3, 1, 0)
    for key, target in module.state_dict().items():
        if key != "num_batches_tracked":
            view = target.permute(keras_axes) if target.ndim == 4 else target
            view.copy_(_take(layer, ROLES[key], tuple(view.shape), f"{name}.{key}"))


def _take(layer: Layer, roles: tuple[str, ...], shape: tuple[int, ...], target: str) -> Tensor:
    """Remove from the layer, and read, the tensor that fills `target`."""
    role = next((role for role in roles if role in layer), None)
    if role is None:
        found = ", ".join(map(tensor_name, layer.values()))
        raise _Mismatch(f"nothing in it fills {target}" + (f" (it has {found})" if found else ""))
    tensor = layer.pop(role)
    if tensor.shape != shape:
        raise _Mismatch(
            f"{tensor_name(tensor)} has shape {tensor.shape}, but {target} needs {shape}"
        )
    values = np.asarray(tensor, np.float32)
    if not np.isfinite(values).all() or (role.endswith("variance") and values.min() < 0):
        raise _Mismatch(f"{tensor_name(tensor)} holds impossible values")
    return torch.from_numpy(values)


def _require_used(layer: Layer) -> None:
    if layer:
        raise _Mismatch(f"nothing uses {', '.join(map(tensor_name, layer.values()))}")
