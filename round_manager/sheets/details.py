"""What a clinic's sheet says about a photo."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Details:
    patient: str | None = None
    wound: str | None = None
    species: str | None = None
    date: str | None = None
    """As 2027-01-31."""
    pixels_per_cm: float | None = None
    """In the original photo."""
