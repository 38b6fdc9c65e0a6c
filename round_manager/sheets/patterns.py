"""Read details from file and folder names, by a pattern such as `Day {day}_{patient}-{wound}`."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath
from unicodedata import normalize

from ml_backend.errors import UserError
from ml_backend.photos.folders import SUFFIXES
from ml_backend.progress import Say, some_of
from round_manager.sheets.cells import BadCell, date_orders
from round_manager.sheets.details import Details
from round_manager.sheets.headers import meaning_of
from round_manager.sheets.reader import details_in

FIELDS = ("patient", "wound", "day", "date", "group", "species", "scale")
NUMBER = r"(?<!\d)\d+(?:\.\d+)?(?!\d)"
SHAPES = {
    "day": NUMBER,
    "scale": NUMBER,
    "date": r"(?<!\d)(?:\d{8}|\d{1,4}[-._ /](?:\d\d?|[a-z]{3,9})[-._ /]\d{1,4})(?!\d)",
}
"""What a field may hold. Any other takes as much of one file's or folder's name as it can."""
MOST_FIELDS = 8


def read_names(pattern: str, names: Collection[str], warn: Say) -> dict[str, Details]:
    """The details in each name whose end fits the pattern."""
    shape, titles = _compile(pattern)
    fits = ((name, shape.search(_bare(name))) for name in names)
    rows = {
        name: dict(zip(titles, map(str.strip, fit.groups()), strict=True))
        for name, fit in fits
        if fit
    }
    if not rows:
        such = next(iter(names), "a/1.jpg")
        fix = "It must spell out the whole of a file's name, with * for any part to pass over."
        raise UserError(f"No photo's name fits the pattern {pattern!r}. One is {such!r}. {fix}")
    if misfits := [name for name in names if name not in rows]:
        warn(f"Names that do not fit the pattern {pattern!r}: {some_of(misfits)}.")
    orders = date_orders(titles.get("date", ""), (row.get("date", "") for row in rows.values()))
    found = {}
    for name, row in rows.items():
        try:
            details = details_in(row, orders, titles.get("scale", ""))
        except BadCell as error:
            fix = " In a pattern, that is {date (dd/mm/yyyy)}." * ("head the column" in str(error))
            raise UserError(f"In the name {name}, {error}{fix}") from error
        found[name] = replace(details, other={k: v for k, v in row.items() if k not in FIELDS})
    return found


def _compile(pattern: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """The pattern as a regular expression, and each of its fields with its title, in order."""
    parts = re.split(r"(\{[^{}]*\}|\*+)", _bare(pattern.strip().replace("\\", "/")))
    words, slots, titles = parts[::2], parts[1::2], dict[str, str]()
    shape, loose = re.escape(words[0].lstrip("/")), False

    def refuse(cause: str) -> UserError:
        example = "'Day {day}_{patient}-{wound}'"
        return UserError(f"The pattern {pattern[:200]!r} {cause}. Write it like {example}.")

    if len(slots) > MOST_FIELDS or re.search("[{}]", "".join(words)):
        raise refuse(f"has an unpaired brace, or over {MOST_FIELDS} fields")
    for slot, before, after in zip(slots, words, words[1:], strict=False):
        title = slot.strip("{}* ")
        field = meaning[0] if (meaning := meaning_of(title)) and meaning[0] in FIELDS else title
        if field in titles:
            raise refuse(f"gives the {field} twice")
        if loose and not before and field not in SHAPES:
            raise refuse(f"does not say where {slot} starts")
        if field:
            titles[field] = title
        shape += f"({SHAPES.get(field, '[^/]+')})" if field else "[^/]*"
        shape, loose = shape + re.escape(after), field not in SHAPES
    if not titles.keys() & FIELDS:
        raise refuse(f"has none of the fields {', '.join(FIELDS)}")
    return re.compile(f"(?:^|/){shape}$", re.IGNORECASE), titles


def _bare(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return normalize("NFC", name.removesuffix(suffix) if suffix.lower() in SUFFIXES else name)
