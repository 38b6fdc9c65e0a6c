"""A model is an immutable folder: safetensors weights and a JSON card."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ml_backend.errors import UserError
from ml_backend.files import new_folder, write_atomically
from ml_backend.models.card import FORMAT, Card, Encoder
from ml_backend.models.interface import Model

if TYPE_CHECKING:
    from torch import Tensor

CARD = "card.json"
WEIGHTS = "weights.safetensors"
FORMAT_1_ENCODER = Encoder(
    repository="timm/vit_small_patch14_reg4_dinov2.lvd142m",
    revision="c04b5193082a8d5b0c4856c7937384a48136c5de",
    blocks=(3, 6, 9),
)
"""What every starter of format 1 was trained on. Its card does not say."""


def read_card(folder: Path) -> Card:
    try:
        card = Card.model_validate_json((folder / CARD).read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError(f"{folder / CARD} is missing or damaged. Copy the model again.") from error
    if card.format > FORMAT:
        raise UserError(f"{folder} comes from a newer Wound Rounds. Upgrade to use it.")
    if card.format == 1 and card.architecture.startswith("starter"):
        card.encoder = FORMAT_1_ENCODER
    return card


def read_weights(folder: Path) -> dict[str, Tensor]:
    """The model's weights, checked against the version on its card."""
    from safetensors.torch import load

    card = read_card(folder)
    content = (folder / WEIGHTS).read_bytes() if (folder / WEIGHTS).is_file() else b""
    if _version(card.architecture, content) != card.version:
        raise UserError(f"{folder / WEIGHTS} does not match its card. Copy the model again.")
    return load(content)


def save_model(model: Model[Any], card: Card, folder: Path, *, by_version: bool = False) -> Card:
    """Write the model as `folder`, or `by_version` as a subfolder of it. Returns the full card."""
    from safetensors.torch import save

    content = save({name: tensor.cpu().contiguous() for name, tensor in model.weights().items()})
    version = _version(model.architecture, content)
    card = card.model_copy(
        update={"format": FORMAT, "version": version, "architecture": model.architecture}
    )
    if not (by_version and (folder / version).exists()):
        with new_folder(folder / version if by_version else folder) as draft:
            write_atomically(draft / WEIGHTS, content)
            write_atomically(draft / CARD, card.model_dump_json(indent=2).encode() + b"\n")
    return card


def _version(architecture: str, content: bytes) -> str:
    return f"{architecture}-{hashlib.sha256(content).hexdigest()[:12]}"
