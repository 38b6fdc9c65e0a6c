"""What a clinic's sheet, or a photo's name, says about a photo."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Details:
    patient: str | None = None
    wound: str | None = None
    species: str | None = None
    date: str | None = None
    """As 2027-01-31."""
    pixels_per_cm: float | None = None
    """In the original photo."""
    day: float | None = None
    """Of the study."""
    group: str | None = None
    other: dict[str, str] = field(default_factory=dict)
    """The sheet's other cells, by their headers."""

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not blank, less the other cells."""
        return {k: v for k, v in vars(self).items() if v is not None and k != "other"}

    def updated(self, new: Details) -> Details:
        """These details with what `new` says. Its blanks change nothing."""
        return replace(self, **new.given, other=self.other | new.other)
