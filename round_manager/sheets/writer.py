"""CSV that a spreadsheet opens as it was written."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from round_manager.sheets.details import Details

SCALE = "px per cm"
TO_FILL_IN = ("photo", "patient", "wound", "group", "day", "date", "species", SCALE)


def encode_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """CSV in UTF-8, with the mark that Excel needs. What a row lacks is left empty."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(map(_cell, columns))
    table.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def encode_sheet(photos: Mapping[str, Details]) -> bytes:
    """A sheet to fill in, with a row for each name and what is known of it."""
    others = (title for each in photos.values() for title in each.other)
    rows = (
        {**each.other, **each.given, "photo": name, SCALE: each.pixels_per_cm}
        for name, each in photos.items()
    )
    return encode_csv(list(dict.fromkeys([*TO_FILL_IN, *others])), rows)


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " | ".join(value)
    if not isinstance(value, str) or re.fullmatch(r"-\d+(\.\d+)?", value):
        return value
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
