"""The rows of the ledger."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from pydantic import BaseModel

from label_config.shapes import Size
from ml_backend.models.recipes import PAPER_EPOCHS, Recipe


class Settings(BaseModel):
    id: str
    """Marks this workspace's projects in Label Studio."""
    base: str
    """The version of the model that every retrain starts from."""
    task: str = "wound"
    recipe: Recipe = Recipe.FAST
    epochs: int = PAPER_EPOCHS
    reviewers: int = 1
    seed: int = 0


class Kind(StrEnum):
    """Why a proposal exists."""

    REVIEW = "review"
    BOX = "box"
    HELD = "held"
    """Not shown in this round: the model has nothing new to offer."""
    UNSEEN = "unseen"
    SECOND_OPINION = "second opinion"
    SETTLE = "settle"
    REOPENED = "reopened"
    IMPORTED = "imported"


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    DISCARDED = "discarded"
    VOID = "void"
    """Given too fast, or on a mask that does not fit the photo."""


class Method(StrEnum):
    """Where a verdict's mask came from."""

    AS_PROPOSED = "as proposed"
    BOXED = "boxed"
    PAINTED = "painted"
    IMPORTED = "imported"


@dataclass(frozen=True)
class PhotoRow:
    id: str
    """The hash of the original file."""
    name: str
    width: int
    height: int
    excluded: str | None = None
    arbiter: str | None = None
    reopened_after: int = 0
    """Accepts of proposals up to this id no longer count."""

    @property
    def size(self) -> Size:
        return self.width, self.height


@dataclass(frozen=True)
class RoundRow:
    number: int
    model: str
    opened_at: str
    trained_on: str = ""
    """A hash of the base and the masks that the last retrain used."""
    training: int = 0
    validation: int = 0
    f1: float | None = None
    iou: float | None = None
    note: str = ""
    collected_to: str | None = None
    """Label Studio's time, up to which this round's verdicts are in the ledger."""


@dataclass(frozen=True)
class ProposalRow:
    photo: str
    round: int
    mask: str
    kind: Kind
    score: float = 0.0
    task: int | None = None
    id: int = 0


@dataclass(frozen=True)
class VerdictRow:
    proposal: int
    reviewer: str
    outcome: Outcome
    mask: str
    at: str
    method: Method = Method.AS_PROPOSED
    clicks: int = 0
    seconds: float = 0.0


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
