"""Where the decoder is in doubt, extend a wound over the tissue that resembles it.

In an unfamiliar clinic the decoder finds the most typical part of a large or pale wound, and
hesitates over the rest. After a retrain it is sure, and this changes little.
"""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from label_config.shapes import size_of
from ml_backend.models.cleanup import sigmoid
from ml_backend.models.interface import Floats

DOUBTFUL = -3, 2
"""Logits between these are in doubt."""
SURE, UNSURE = 0.15, 0.6
"""The area in doubt as a share of the wound's, where the lift starts and where it is full."""
ALIKE = 0.4
"""The least resemblance that counts, as a share of that among the wound's own tokens."""
LIFT = 6
TOKENS = 20
"""A wound of fewer tokens is mostly edge, so its lift is smaller."""


def lift(logits: Floats, features: Tensor) -> Floats:
    """What to add to a view's logits. `features` are its standardised rows x columns x channels."""
    doubt = np.count_nonzero((logits > DOUBTFUL[0]) & (logits < DOUBTFUL[1]))
    doubt_share = doubt / (np.count_nonzero(logits > 0) or 1)
    grid = features.shape[1], features.shape[0]
    wound = torch.from_numpy(cv2.resize(sigmoid(logits), grid, interpolation=cv2.INTER_AREA))
    if (size := float(wound.sum())) < TOKENS / 5 or doubt_share <= SURE:
        return np.zeros_like(logits)
    tokens = normalize(features - features.mean((0, 1)), dim=2)
    resemblance = tokens @ normalize(wound.flatten() @ tokens.flatten(0, 1), dim=0)
    own = ((wound * resemblance).sum() / size).clamp(min=1e-3)
    alike = ((resemblance / own - ALIKE) / (1 - ALIKE)).clamp(0, 1)
    strength = LIFT * min((doubt_share - SURE) / (UNSURE - SURE), 1) * min(size / TOKENS, 1)
    return np.asarray(cv2.resize(strength * alike.numpy(), size_of(logits)), np.float32)
