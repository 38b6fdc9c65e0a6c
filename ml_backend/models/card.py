"""What is recorded of a model, beside its weights."""

from typing import Any

from pydantic import BaseModel, Field

FORMAT = 2


class Encoder(BaseModel, frozen=True):
    """A frozen network from the hub, whose features a model's own weights were trained on."""

    repository: str
    revision: str
    blocks: tuple[int, ...]
    """Those whose output is used, counted from 1."""


class Card(BaseModel):
    format: int = FORMAT
    version: str = Field(default="", pattern=r"^[a-z-]+[0-9a-f]{12}$")
    """The architecture and a hash of the weights."""
    architecture: str = ""
    encoder: Encoder | None = None
    """None if the weights hold the whole network."""
    base: str | None = None
    """The version that this model was trained from."""
    terms: str
    training: dict[str, Any] = {}
