"""Read a sheet's cells as identifiers, dates, days and scales."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from ml_backend.errors import UserError
from ml_backend.measuring.units import plain_words, read_pixels_per_cm

BLANK = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "#n/a", "unknown"})
NO_NUMBER = BLANK | {"na", "nan", "nat", "none", "null"}
"""As a patient, these could be a name or initials."""

DAY_FIRST, MONTH_FIRST = "%d %m", "%m %d"
ORDERS = {DAY_FIRST: r"\bdd?\W?mm?\W?yy", MONTH_FIRST: r"\bmm?\W?dd?\W?yy"}
"""Each order of day and month, and how a header states it."""

DAY = re.compile(r"(?:d(?:ay)? ?)?([-+]?\d{1,4}(?:[.,]\d+)?)(?: ?d(?:ays?)?)?", re.IGNORECASE)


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


def date_orders(header: str, column: Iterable[str]) -> tuple[str, ...]:
    """The orders of day and month that the header or, failing that, the column allows."""
    orders = [order for order, stated in ORDERS.items() if re.search(stated, plain_words(header))]
    orders = orders or list(ORDERS)
    for cell in dict.fromkeys(column):
        if len(orders) == 1:
            break
        orders = [order for order in orders if _date(cell, order)] or orders
    return tuple(orders)


def may_be_swapped(column: Sequence[str]) -> bool:
    """Whether Excel may have swapped day and month: it leaves as text what it cannot read."""
    converted = [found for cell in column if (found := re.match(r"\d{4}-(\d\d)-(\d\d)", cell))]
    return (
        any(re.match(r"\d\d?\W\d\d?\W\d\d", cell) for cell in column)
        and all(int(found[2]) <= 12 for found in converted)
        and any(found[1] != found[2] for found in converted)
    )


@lru_cache(maxsize=4096)
def read_date(cell: str, orders: tuple[str, ...]) -> str | None:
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


def read_day(cell: str) -> float | None:
    """A study's day, from `3`, `0.5`, `D3` or `day 3`."""
    if cell.casefold() in NO_NUMBER:
        return None
    if not (found := DAY.fullmatch(cell)):
        raise BadCell(f"the day {cell!r} is not a number of days. Write it as 3.")
    day = float(found[1].replace(",", "."))
    return int(day) if day.is_integer() else day


def read_scale(cell: str, header: str) -> float | None:
    """The scale in pixels per cm. A unit in the cell comes before one in the header."""
    try:
        return None if cell.casefold() in NO_NUMBER else read_pixels_per_cm(cell, header)
    except UserError as error:
        raise BadCell(str(error)) from error


def unguarded(cell: str) -> str:
    """The cell without the mark that keeps text from being a formula in the sheets we write."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)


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
