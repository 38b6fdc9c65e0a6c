"""The rows of the ledger."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from pydantic import BaseModel

from label_config.configs import TaskName
from label_config.edits import Gesture
from label_config.shapes import Size
from ml_backend.models.recipes import Recipe

SIMULATED = "simulated reviewer"


class Adopted(BaseModel):
    labels: list[str] = []
    """Those that mean a wound, where their names do not tell."""
    unmarked_is_healthy: bool = False
    collected_to: str | None = None


class Settings(BaseModel):
    id: str
    """Marks this workspace's projects in Label Studio."""
    base: str
    """The version of the model that every retrain starts from."""
    task: TaskName = TaskName.WOUND
    recipe: Recipe = Recipe.FAST
    epochs: int | None = None
    reviewers: int = 1
    seed: int = 0
    blind: bool = False
    """Reviewers see no file names."""
    adopted: dict[int, Adopted] = {}
    """Other people's projects that photos and labels come from."""
    labels: list[str] = []
    """Those that mean a wound in projects that are connected by hand."""
    adding: str | None = None
    """A folder whose photos `up` has not finished adding."""
    adding_with: str | None = None
    """What it was told about them: a `Study` as JSON."""
    scale: str | None = None
    """What gives new photos their scale, as `--scale` takes it."""


class Kind(StrEnum):
    """Why a proposal exists."""

    REVIEW = "review"
    REFRESHED = "refreshed"
    """Takes the place of a `REVIEW` that nobody has opened, in the same task."""
    SECOND_OPINION = "second opinion"
    SETTLE = "settle"
    REOPENED = "reopened"
    """Accepts of earlier proposals no longer count."""
    OUTLINED = "outlined"
    """From boxes that were imported."""
    IMPORTED = "imported"
    """A label from elsewhere, which needs no review."""
    UPLOADED = "uploaded"
    """What a reviewer saw who answered a photo's upload in Label Studio."""


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    DISCARDED = "discarded"
    VOID = "void"
    """Who answered, what they saw or what they meant is in doubt."""


class Method(StrEnum):
    """How a label was made."""

    AS_PROPOSED = "as proposed"
    CLICKED = "clicked"
    BOXED = "boxed"
    PAINTED = "painted"
    FLIPPED = "flipped"
    CLEARED = "cleared"
    IMPORTED = "imported"


class Decision(StrEnum):
    EXCLUDE = "exclude"
    INCLUDE = "include"
    WITHDRAW = "withdraw"
    """A verdict is taken back."""


@dataclass(frozen=True)
class PhotoRow:
    id: str
    """The hash of the original file."""
    name: str
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height


@dataclass(frozen=True)
class RoundRow:
    number: int
    model: str
    opened_at: str
    fallback: int | None = None
    """The round whose model a rollback returns to."""
    trained_on: str = ""
    """A hash of the base and the labels that the last retrain used."""
    training: int = 0
    validation: int = 0
    scored: int = 0
    """These three count photos, and are 0 unless the model was trained for this round."""
    figures: str = "{}"
    """That model's scores, as JSON."""
    note: str = ""


@dataclass(frozen=True)
class LabelRow:
    """A stored label with its provenance. Whatever shows or accepts it unchanged refers to it."""

    id: int
    digest: str
    """Equal labels have equal digests."""
    method: Method
    author: str | None
    """The person who made it. None for a model's own."""
    model: str | None
    """The model that drew it, or the label that it was mended from."""

    @property
    def corrected(self) -> bool:
        """Whether it holds something that the model did not know."""
        return self.method != Method.AS_PROPOSED


@dataclass(frozen=True)
class ProposalRow:
    id: int
    photo: str
    round: int
    kind: Kind
    label: LabelRow | None
    """None for a bare photo, which says nothing about a wound."""
    model: str | None
    """The label's model or, for a bare photo, the one that had nothing to offer."""
    score: float
    judge: str | None
    """The one reviewer who may answer a `SETTLE`."""


@dataclass(frozen=True)
class VerdictRow:
    proposal: int
    reviewer: str
    outcome: Outcome
    label: LabelRow | None
    """What was on screen. None for a void verdict, and for a bare photo that was discarded."""
    at: str
    seconds: float = 0.0
    gestures: tuple[Gesture, ...] = ()
    reason: str | None = None
    """Why it is void."""
    id: int = 0
    round: int = 0
    """The round that was open when the ledger took the verdict. The ledger sets these two."""


@dataclass(frozen=True)
class DecisionRow:
    photo: str
    round: int
    kind: Decision
    at: str
    reason: str | None
    """For an exclusion."""
    verdict: int | None
    """For a withdrawal."""


def blind_name(photo: str) -> str:
    """A name that says nothing of the photo with this id."""
    return f"photo-{photo[:8]}"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
