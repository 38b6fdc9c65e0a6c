"""Tell from a network's first batch norm how its training photos were scaled.

That layer stores the mean and variance of the first convolution's response. The convolution is
linear, so both can be predicted for any scale from a few statistics of photos. Brightness and
contrast differ between clinics, so each scale is judged on the pair that suits it best, and pays
for how unusual that pair is.
"""

from typing import NamedTuple

import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor

from ml_backend.unet.networks import WoundNet


class Scale(NamedTuple):
    """The network is fed (photo - mean) / deviation, for a photo in 0-1."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]


SCALES = {
    "0-1": Scale((0.0,) * 3, (1.0,) * 3),
    "0-255": Scale((0.0,) * 3, (1 / 255,) * 3),
    "imagenet": Scale(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
    "-1..1": Scale((0.5,) * 3, (0.5,) * 3),
}
SEMANTIC_SCALES = ("0-1", "0-255")
"""The semantic network centres its input itself."""

# Wound photos at 256 px. A pair is a usual value and its spread.
TINT = (1.14, 0.95, 0.91)
"""The mean of each colour, over the brightness."""
COLOUR_CORRELATION = ((1.0, 0.9, 0.82), (0.9, 1.0, 0.95), (0.82, 0.95, 1.0))
DECAY, DECAY_POWER = 0.009, 1.4
"""Pixels d apart correlate by exp(-DECAY * d ** DECAY_POWER), at the usual contrast."""
BRIGHTNESS, BRIGHTNESS_SPREAD = 0.43, 0.15
CONTRAST, LOG_CONTRAST_SPREAD = 0.57, 0.35
"""The standard deviation of pixels, over the brightness."""

MEAN_TOLERANCE = 0.25
"""In standard deviations of the response."""
LOG_VARIANCE_TOLERANCE = 0.4
WORST_MISFIT = 3.3
"""In spreads and tolerances, added as squares."""


def settle_scale(network: WoundNet) -> str | None:
    """The name of the scale that explains the stored statistics best, or None if none does."""
    if not network.encoder.stem_norm.state_dict()["running_mean"].any():
        return None  # It has never seen a photo.
    names = SEMANTIC_SCALES if network.semantic else SCALES
    misfits = {name: _misfit(network, SCALES[name]) for name in names}
    best = min(misfits, key=misfits.__getitem__)
    return best if misfits[best] <= WORST_MISFIT else None


def _misfit(network: WoundNet, scale: Scale) -> float:
    stored = network.encoder.stem_norm.state_dict()
    stored_mean, stored_variance = stored["running_mean"], stored["running_var"]
    photos = torch.cartesian_prod(torch.linspace(0.1, 0.85, 61), torch.logspace(-0.9, 0.2, 45))
    brightness, contrast = photos.T
    mean, variance = _stem_response(network, scale, brightness, contrast)

    # Pooling and the median keep the dead filters of a trained stem from counting.
    mean_error = ((mean - stored_mean).square().sum(1) / stored_variance.sum()).sqrt()
    variance_error = (variance / stored_variance).log().abs().nanmedian(1).values
    errors = [
        mean_error / MEAN_TOLERANCE,
        variance_error / LOG_VARIANCE_TOLERANCE,
        (brightness - BRIGHTNESS) / BRIGHTNESS_SPREAD,
        (contrast / CONTRAST).log() / LOG_CONTRAST_SPREAD,
    ]
    return float(torch.stack(errors).square().sum(0).sqrt().nan_to_num(torch.inf).min())


def _stem_response(
    network: WoundNet, scale: Scale, brightness: Tensor, contrast: Tensor
) -> tuple[Tensor, Tensor]:
    """Each filter's mean and variance (kinds x filters) on each kind of photo."""
    inner = network.normalisation
    colour = brightness[:, None] * torch.tensor(TINT)
    colour = (colour - torch.tensor(scale.mean)) / torch.tensor(scale.deviation)
    colour = (colour - inner.mean) / inner.deviation
    gain = 1 / (torch.tensor(scale.deviation) * inner.deviation)

    taps = torch.cartesian_prod(torch.arange(3.0), torch.arange(3.0))
    between_colours = torch.tensor(COLOUR_CORRELATION) * gain.outer(gain)
    # Contrast comes from large areas, such as a dark ground. It adds no fine detail.
    decay = DECAY * (CONTRAST / contrast[:, None, None]) ** 2
    between_taps = (-decay * torch.cdist(taps, taps) ** DECAY_POWER).exp()

    # The last row and column of the response overlap the zero padding. Where the input is nearly
    # constant, as in a photo divided by 255 twice, that step is most of the variance.
    overlaps = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]])
    edge = 2 / network.side
    share = torch.where(overlaps == 1, edge, 1 - edge).prod(1)
    on_photo = (taps + overlaps[:, None] < 3).all(2)
    kernels = network.encoder.stem.weight.detach().flatten(2) * on_photo[:, None, None]

    means = torch.einsum("ofct,kc->kfo", kernels, colour)
    mean = means @ share
    pairs = torch.einsum("o,ofcs,cd,ofdt->fst", share, kernels, between_colours, kernels)
    texture = torch.einsum("kst,fst->kf", between_taps, pairs)
    step = (means - mean[..., None]).square() @ share
    return mean, (brightness * contrast)[:, None] ** 2 * texture + step
