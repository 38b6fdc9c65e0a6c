"""What a command is told about its photos: a sheet, patterns for their names, and a scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from ml_backend.measuring.references import Reference
from ml_backend.progress import Say
from round_manager.sheets.details import Details
from round_manager.sheets.patterns import read_names
from round_manager.sheets.reader import read_sheet


@dataclass(frozen=True)
class Description:
    details: Mapping[str, Details] = field(default_factory=dict)
    """By the photos' names."""
    reference: Reference | None = None
    """What gives all of them their scale, if that was said."""


class Study(BaseModel):
    sheet: Path | None = None
    patterns: list[str] = []
    scale: str | None = None

    def __bool__(self) -> bool:
        return bool(self.sheet or self.patterns) or self.scale is not None

    def describe(self, photos: Mapping[str, Path | None], warn: Say) -> Description:
        """Read it all. The sheet wins over a pattern, and a later pattern over an earlier one.

        A photo has no path where its folder is not known.
        """
        reference = None if self.scale is None else Reference.parse(self.scale)
        details: dict[str, Details] = {}

        def take(found: Mapping[str, Details]) -> None:
            for name, new in found.items():
                details[name] = details.get(name, Details()).updated(new)

        for pattern in self.patterns:
            take(read_names(pattern, photos, warn))
        if details:
            warn(_reading(details))
        if self.sheet:
            take(read_sheet(self.sheet, photos, warn))
        return Description(details, reference)


def _reading(details: Mapping[str, Details]) -> str:
    """How names were read, by one of them."""
    name, first = next(iter(details.items()))
    facts = ", ".join(f"{key} {value!r}" for key, value in (first.given | first.other).items())
    patients = len({each.patient.casefold() for each in details.values() if each.patient})
    return f"Names read: {len(details)}, of {patients} patients. {name} has {facts}."
