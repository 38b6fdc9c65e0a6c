"""Read a sheet's cells as identifiers, dates and scales."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime

from ml_backend.errors import UserError

BLANK = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "#n/a", "unknown"})
NO_NUMBER = BLANK | {"na", "nan", "nat", "none", "null"}
"""As a patient, these could be a name or initials."""

DAY_FIRST, MONTH_FIRST = "%d %m", "%m %d"
ORDERS = {DAY_FIRST: r"\bdd?\W?mm?\W?yy", MONTH_FIRST: r"\bmm?\W?dd?\W?yy"}
"""Each order of day and month, and how a header states it."""

CENTIMETRES = {"cm": 1, "centi": 1, "mm": 0.1, "milli": 0.1, "um": 1e-4, "micro": 1e-4, "in": 2.54}
_LENGTH = r"(cm|mm|um|in(?=ch|\b)|centi(?=m)|milli(?=m)|micro(?=[mn]))[a-z]*"
_PIXELS = r"(?:px|pix|pixels?)"
_PIXELS_PER_LENGTH = re.compile(rf"\b{_PIXELS} ?(?:/|per) ?{_LENGTH}")
_LENGTH_PER_PIXEL = re.compile(
    rf"\b{_LENGTH} ?(?:/|per) ?{_PIXELS}\b|\bpixel (?:size|spacing)\W+(?:in )?{_LENGTH}"
)


class BadCell(UserError):
    """A cell that cannot be read. The message lacks its place."""


def whole(cell: str) -> str:
    """The cell without the `.0` that spreadsheets add to a whole number."""
    return cell[:-2] if re.fullmatch(r"\d+[.,]0", cell) else cell


def read_text(cell: str) -> str | None:
    if re.fullmatch(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!)", cell):
        raise BadCell(f"{cell} is a formula that failed. Type the value.")
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", cell):
        raise BadCell(f"{cell} has lost digits. Format the column as text and type it again.")
    return None if cell.casefold() in BLANK else whole(cell)


def date_orders(header: str, column: Iterable[str]) -> list[str]:
    """The orders of day and month that the header or, failing that, the column allows."""
    orders = [order for order, stated in ORDERS.items() if re.search(stated, _words(header))]
    orders = orders or list(ORDERS)
    for cell in dict.fromkeys(column):
        if len(orders) == 1:
            break
        orders = [order for order in orders if _date(cell, order)] or orders
    return orders


def may_be_swapped(column: Sequence[str]) -> bool:
    """Whether Excel may have swapped day and month: it leaves as text what it cannot read."""
    converted = [found for cell in column if (found := re.match(r"\d{4}-(\d\d)-(\d\d)", cell))]
    return (
        any(re.match(r"\d\d?\W\d\d?\W\d\d", cell) for cell in column)
        and all(int(found[2]) <= 12 for found in converted)
        and any(found[1] != found[2] for found in converted)
    )


def read_date(cell: str, orders: Iterable[str]) -> str | None:
    """The date in a cell, as 2027-01-31."""
    if cell.casefold() in NO_NUMBER:
        return None
    readings = sorted({day for order in orders if (day := _date(cell, order))})
    if len(readings) == 1:
        return readings[0].isoformat()
    fix = "Write dates as 2027-01-31"
    if readings:
        either = " or ".join(f"{day.day} {day:%B}" for day in readings)
        headers = "'date (dd/mm/yyyy)' or 'date (mm/dd/yyyy)'"
        raise BadCell(f"the date {cell!r} could be {either}. {fix}, or head the column {headers}.")
    if any(_date(cell, order) for order in ORDERS):
        raise BadCell(f"the date {cell!r} orders day and month unlike its column. {fix}.")
    raise BadCell(f"{cell!r} is not a date. {fix}.")


def scale_unit(text: str) -> tuple[float, int] | None:
    """The unit's length in cm, and 1 for pixels per length or -1 for length per pixel."""
    for pattern, power in ((_PIXELS_PER_LENGTH, 1), (_LENGTH_PER_PIXEL, -1)):
        if found := pattern.search(_words(text)):
            return CENTIMETRES[found[found.lastindex or 0]], power
    return None


def read_scale(cell: str, header: str) -> float | None:
    """The scale in pixels per cm. A unit in the cell comes before one in the header."""
    if cell.casefold() in NO_NUMBER:
        return None
    found = re.fullmatch(r"(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(\D*)", cell)
    if not found or not 0 < (number := float(found[1].replace(",", "."))) < math.inf:
        raise BadCell(f"the scale {cell!r} is not a number above 0. Write it as 42.5 px/cm.")
    if not (unit := scale_unit(found[2] or header)):
        raise BadCell(f"the scale {cell!r} has no known unit. Add px/cm, px/mm or mm/px.")
    if unit == (1, 1) and re.fullmatch(r"[1-9],\d{3}", found[1]):
        raise BadCell(f"the comma in the scale {cell!r} could mark thousands. Write it without.")
    return float(f"{number ** unit[1] / unit[0]:.10g}")


def _date(cell: str, order: str) -> date | None:
    untimed = re.sub(r"(?<=\d)(t|,? +(at +)?)\d\d?:\d\d.*", "", whole(cell).casefold())
    bare = re.sub(
        r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b", "", untimed
    )
    bare = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", bare)
    parts = [part if part.isdigit() else part[:3] for part in re.findall(r"\d+|[^\W\d_]+", bare)]
    starts = [order] if "".join(parts).isdigit() else ["%d %b", "%b %d"]
    forms = ["%Y %m %d", "%Y %b %d", *(f"{start} %{year}" for start in starts for year in "Yy")]
    for form in forms if len(parts) == 3 else ():
        with suppress(ValueError):
            if (day := datetime.strptime(" ".join(parts), form).date()).year > 1900:
                return day
    return None


def _words(text: str) -> str:
    return re.sub(r"[\s_]+", " ", text.casefold()).replace("\N{GREEK SMALL LETTER MU}", "u")
