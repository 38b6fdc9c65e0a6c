"""What `--scale` names: a marker, a ring or a fixed set-up, and finding it in a photo."""

import re
from dataclasses import dataclass
from pathlib import Path

from ml_backend.errors import UserError
from ml_backend.measuring.scales import Candidates, Scale, Source
from ml_backend.measuring.units import read_length, read_pixels_per_cm
from ml_backend.photos.pictures import read_photo

NONE = "none"
NAMES = {"marker|aruco": Source.MARKER, "ring|splint|sticker|coin": Source.RING}


@dataclass(frozen=True)
class Reference:
    source: Source | None = None
    """None for photos that have nothing to go by."""
    size: float = 0
    """A marker's side or a ring's outer diameter in mm, or a fixed set-up's pixels per cm."""

    @classmethod
    def parse(cls, text: str) -> Reference:
        """Read `marker:20mm`, `ring:16mm`, `42.5px/cm` or `none`."""
        text = text.strip()
        if text.casefold() == NONE:
            return cls()
        for names, source in NAMES.items():
            if found := re.fullmatch(rf"(?:{names})[\s:=]*(.+)", text, re.IGNORECASE):
                return cls(source, read_length(found[1]))
        if not re.match(r"[\d.,]+.*(px|pix)", text, re.IGNORECASE):
            forms = "marker:20mm, ring:16mm, 42.5px/cm or none"
            raise UserError(f"{text[:40]!r} is not a scale. Give your own size, as in {forms}.")
        return cls(Source.FIXED, read_pixels_per_cm(text))

    def __str__(self) -> str:
        if self.source == Source.FIXED:
            return f"{self.size:.10g}px/cm"
        return f"{self.source}:{self.size:.10g}mm" if self.source else NONE

    def find(self, photo: Path) -> Candidates:
        """Look for it in a photo's file. Raises `UnreadablePhoto`."""
        if self.source == Source.MARKER:
            from ml_backend.measuring.markers import find_markers  # SciPy is slow to import.

            return find_markers(read_photo(photo, full_size=True)[0], self.size)
        if self.source == Source.RING:
            from ml_backend.measuring.rings import find_rings

            return find_rings(*read_photo(photo), self.size)
        return Candidates((Scale.even(self.source, self.size),) if self.source else ())
