"""What a worker is asked to do, and what it answers. Redis sees neither."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from label_config.configs import TaskName
from label_config.shapes import Size
from ml_backend.models.recipes import Recipe

JOBS = "/jobs"
"""Where the backend answers workers."""
PROTOCOL = 1
"""Raised when a worker and a backend could misread each other, or make other features."""
LOSSES = "losses"
"""Among the trained weights that answer a `Teaching`."""


class Greeting(BaseModel):
    """What the backend tells a worker that starts."""

    protocol: int
    workspace: str
    task: TaskName
    model: str


class Item(BaseModel):
    photo: str
    size: Size
    """Of the review copy."""
    labels: list[bytes] = []
    """Encoded, at any size: those that reviewers have rejected, or the one to learn."""
    corrected: bool = False


class Proposing(BaseModel):
    kind: Literal["propose"] = "propose"
    model: str
    items: list[Item]


class Teaching(BaseModel):
    kind: Literal["train"] = "train"
    model: str
    items: list[Item]
    recipe: Recipe
    seed: int
    epochs: int | None


class Pick(BaseModel, frozen=True):
    """A proposal that is not yet in the ledger."""

    photo: str
    label: bytes | None
    """Encoded. None for the bare photo."""
    score: FiniteFloat = 0.0
    damaged: bool = False
    """The photo's files cannot be read."""


type Order = Annotated[Proposing | Teaching, Field(discriminator="kind")]
ORDER = TypeAdapter[Proposing | Teaching](Order)
PICKS = TypeAdapter(list[Pick])
