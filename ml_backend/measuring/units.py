"""Read lengths and scales as people write them, and write sizes so that small ones show."""

import math
import re

from ml_backend.errors import UserError

CENTIMETRES = {"cm": 1, "centi": 1, "mm": 0.1, "milli": 0.1, "um": 1e-4, "micro": 1e-4, "in": 2.54}
SHORTEST, LONGEST = 0.5, 1000
"""The limits of a length that gives a scale, in mm."""
_NUMBER = r"(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(\D*)"
_LENGTH = r"(cm|mm|um|in(?=ch|\b)|centi(?=m)|milli(?=m)|micro(?=[mn]))[a-z]*"
_PIXELS = r"(?:px|pix|pixels?)"
_PIXELS_PER_LENGTH = re.compile(rf"\b{_PIXELS} ?(?:/|per) ?{_LENGTH}")
_LENGTH_PER_PIXEL = re.compile(
    rf"\b{_LENGTH} ?(?:/|per) ?{_PIXELS}\b|\bpixel (?:size|spacing)\W+(?:in )?{_LENGTH}"
)


def plain_words(text: str) -> str:
    """The text in lower case, with single spaces for underscores and `u` for micro."""
    return re.sub(r"[\s_]+", " ", text.casefold()).replace("\N{GREEK SMALL LETTER MU}", "u")


def scale_unit(text: str) -> tuple[float, int] | None:
    """The unit's length in cm, and 1 for pixels per length or -1 for length per pixel."""
    for pattern, power in ((_PIXELS_PER_LENGTH, 1), (_LENGTH_PER_PIXEL, -1)):
        if found := pattern.search(plain_words(text)):
            return CENTIMETRES[found[found.lastindex or 0]], power
    return None


def read_pixels_per_cm(text: str, header: str = "") -> float:
    """A scale such as `4.25 px/mm`, in pixels per cm. A `header` may give the unit instead."""
    found = re.fullmatch(_NUMBER, text)
    if not found or not 1e-9 < (number := float(found[1].replace(",", "."))) < 1e9:
        raise UserError(f"the scale {text!r} is not a number above 0. Write it as 42.5 px/cm.")
    if not (unit := scale_unit(found[2] or header)):
        raise UserError(f"the scale {text!r} has no known unit. Add px/cm, px/mm or mm/px.")
    if unit == (1, 1) and re.fullmatch(r"[1-9],\d{3}", found[1]):
        raise UserError(f"the comma in the scale {text!r} could mark thousands. Write it without.")
    return float(f"{number ** unit[1] / unit[0]:.10g}")


def read_length(text: str) -> float:
    """A length such as `2 cm`, in mm. It must have its unit."""
    found = re.fullmatch(_NUMBER, text.strip())
    if not found or not (unit := re.fullmatch(_LENGTH, plain_words(found[2]))):
        raise UserError(f"{text[:40]!r} is not a length with its unit. Write it as 20mm or 2cm.")
    length = round(float(found[1].replace(",", ".")) * CENTIMETRES[unit[1]] * 10, 6)
    if not SHORTEST <= length <= LONGEST:
        raise UserError(f"{text[:40]!r} is not from {SHORTEST} to {LONGEST} mm. Check its unit.")
    return length


def three_figures(value: float, like: float | None = None) -> str:
    """A number to three figures or to the unit, whichever is finer, or with `like`'s decimals."""
    size = abs(like or value)
    decimals = max(0, 2 - math.floor(math.log10(size))) if size else 0
    return f"{value:,.{decimals}f}"


def area_unit(largest: float) -> tuple[str, int]:
    """The unit that suits areas of up to `largest` mm², and its size in mm²."""
    return ("mm²", 1) if largest < 200 else ("cm²", 100)


def area_words(area: float, largest: float | None = None) -> str:
    """An area in mm² as text, in the unit that suits it or the `largest` of its series."""
    name, size = area_unit(area if largest is None else largest)
    return f"{three_figures(area / size)} {name}"
