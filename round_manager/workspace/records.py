"""The rows of the ledger."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from pydantic import BaseModel

from label_config.configs import Task
from label_config.shapes import Size
from ml_backend.models.recipes import Recipe

SIMULATED = "simulated reviewer"


class Adopted(BaseModel):
    labels: list[str] = []
    """Those that mean a wound, where their names do not tell."""
    collected_to: str | None = None


class Settings(BaseModel):
    id: str
    """Marks this workspace's projects in Label Studio."""
    base: str
    """The version of the model that every retrain starts from."""
    task: Task = Task.WOUND
    recipe: Recipe = Recipe.FAST
    epochs: int | None = None
    reviewers: int = 1
    seed: int = 0
    adopted: dict[int, Adopted] = {}
    """Other people's projects that photos and labels come from."""
    adding: str | None = None
    """A folder whose photos `up` has not finished adding."""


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
    OUTLINED = "outlined"
    """From boxes that were imported."""


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    DISCARDED = "discarded"
    VOID = "void"
    """Given too fast, or on a label that contradicts itself or does not fit the photo."""


class Method(StrEnum):
    """Where a verdict's label came from."""

    AS_PROPOSED = "as proposed"
    BOXED = "boxed"
    PAINTED = "painted"
    FLIPPED = "flipped"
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
    """A hash of the base and the labels that the last retrain used."""
    training: int = 0
    validation: int = 0
    figures: str = "{}"
    """The retrain's scores on held-out labels, as JSON."""
    note: str = ""
    collected_to: str | None = None
    """Label Studio's time, up to which this round's verdicts are in the ledger."""


@dataclass(frozen=True)
class ProposalRow:
    photo: str
    round: int
    label: str
    kind: Kind
    score: float = 0.0
    task: int | None = None
    id: int = 0


@dataclass(frozen=True)
class VerdictRow:
    proposal: int
    reviewer: str
    outcome: Outcome
    label: str
    at: str
    method: Method = Method.AS_PROPOSED
    clicks: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class SourceRow:
    """A task of an adopted project."""

    task: int
    project: int
    photo: str
    stamp: str
    """Names the annotation that was last imported, if any."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
