"""Give each photo its patient, wound, species, date and scale from a clinic's sheet."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from ml_backend.errors import UserError
from ml_backend.photos.names import match_names
from ml_backend.progress import Say, some_of
from round_manager.sheets.cells import (
    BadCell,
    date_orders,
    may_be_swapped,
    read_date,
    read_scale,
    read_text,
    scale_unit,
    whole,
)
from round_manager.sheets.details import Details
from round_manager.sheets.tables import MAX_TITLE_ROWS, Table, read_tables

_ID = "(id|identifier|no|nr|num|number|code|ref)"
_PHOTO = "(photo|photograph|foto|image|img|picture)s?"
_PATIENT = "(patient|pat|pt|animal|pet|subject|participant)"
_WOUND = "(wound|ulcer|lesion)"
_VISIT = f"({_PHOTO}|visit|exam|examination|assessment|capture)"
HEADERS = {
    "photo": (f"({_PHOTO})?(file|path)(name|path)?s?", f"{_PHOTO}(name)?", _PHOTO + _ID),
    "patient": (_PATIENT + _ID, "mrn|pid", _PATIENT, f"case{_ID}?", f"{_PATIENT}name"),
    "wound": (_WOUND + _ID, f"{_WOUND}(name)?", f"({_WOUND}|body)(site|location)"),
    "species": (f"{_PATIENT}?species", "animaltype"),
    "date": (
        f"{_PHOTO}date|dateof{_PHOTO}|(date)?taken(on|at)?",
        "(date|datum|fecha)(time)?|timestamp",
        f"{_VISIT}date|dateof{_VISIT}",
    ),
    "scale": ("scale|calibration|pixel(size|spacing)",),
}
"""What may head each column, the best first, without spaces, punctuation and brackets."""


@dataclass(frozen=True)
class _Row:
    place: str
    photo: str
    details: Callable[[], Details]
    """Not called for the rows of other photos, whose mistakes do not matter."""


def read_sheet(path: Path, names: Mapping[str, Path], warn: Say) -> dict[str, Details]:
    """The details of each named photo that has a row in a CSV file or a workbook."""
    tables = read_tables(path, _is_header)
    if not any(table.header for table in tables):
        raise _headless(path, tables)
    rows = [row for table in tables for row in _rows(path, table, warn)]
    matched = match_names([row.photo for row in rows], names)
    if not matched:
        have = f"it has {some_of([row.photo for row in rows]) or 'none'}"
        fix = f"Give each photo's path, such as {next(iter(names), 'a/1.jpg')}; folders must agree."
        raise UserError(f"No row of {path} names one photo: {have}. {fix}")
    of_photo: dict[str, list[_Row]] = {}
    for index, name in matched.items():
        of_photo.setdefault(name, []).append(rows[index])
    found = {name: _agreed(path, name, of_photo[name]) for name in names if name in of_photo}

    unused = [f"{row.place} {row.photo!r}" for i, row in enumerate(rows) if i not in matched]
    _summarise(warn, f"Rows of {path} that match no photo, or could mean several", unused)
    _summarise(warn, f"Photos with no row in {path}", [n for n in names if n not in found])
    if any(details.patient for details in found.values()):
        nameless = [name for name, details in found.items() if not details.patient]
        _summarise(warn, f"Photos with no patient in {path}", nameless)
    return found


def _headless(path: Path, tables: Sequence[Table]) -> UserError:
    """Name the row that is most like a header, and what it lacks."""
    rows = [row for table in tables for row in islice(table.rows.values(), MAX_TITLE_ROWS + 1)]
    header = max(rows, key=lambda row: (len(_fields(row)), sum(map(bool, row))), default=[])
    found = ", ".join(repr(title[:40]) for title in header[:20] if title)
    lacking = "patient, wound, species, date or scale"
    if "photo" not in _fields(header):
        lacking = "photo, with the file names" + ("" if _fields(header) else f", and one {lacking}")
    has = f"has the headers {found}" if found else "is empty"
    return UserError(f"{path} {has}. It needs a column headed {lacking}.")


def _fields(row: Sequence[str]) -> set[str]:
    return {meaning[0] for title in row if (meaning := _meaning(title))}


def _is_header(row: Sequence[str]) -> bool:
    return "photo" in (fields := _fields(row)) and len(fields) > 1


def _meaning(title: str) -> tuple[str, int] | None:
    """The field that a column's title names, and the title's rank among that field's."""
    bare = re.sub(r"\(.*\)|\[.*\]|[dmy]{2}\W?[dmy\W]{4,}$|[\W_]", "", title[:80].casefold())
    for field, patterns in HEADERS.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, bare + "no" * ("#" in title)):
                return field, rank
    return ("scale", 0) if scale_unit(title[:80]) else None


def _columns(where: str, table: Table) -> dict[str, int]:
    """The column of each field that has one."""
    meanings = [_meaning(title) for title in table.header]
    columns: dict[str, int] = {}
    for meaning, index in sorted((each, i) for i, each in enumerate(meanings) if each):
        best = columns.setdefault(meaning[0], index)
        if best != index and meanings[best] == meaning:
            both = f"{table.header[best]!r} and {table.header[index]!r}"
            raise UserError(f"In {where}, both {both} give the {meaning[0]}. Rename one.")
    return columns


def _rows(path: Path, table: Table, warn: Say) -> Iterator[_Row]:
    tab = f" (tab {table.tab!r})" if table.tab else ""
    where = f"{path}{tab}"
    if not table.header:
        if table.rows:
            warn(f"{where} has no header row with a photo column, and is not used.")
        return
    columns, width = _columns(where, table), len(table.header)
    unused = [repr(t) for i, t in enumerate(table.header) if t and i not in columns.values()]
    _summarise(warn, f"Columns of {where} that are not used", unused)

    def cell(row: list[str], field: str) -> str:
        return row[columns[field]] if columns.get(field, len(row)) < len(row) else ""

    dates = [cell(row, "date") for row in table.rows.values()]
    orders = date_orders(cell(table.header, "date"), dates)
    if table.tab and may_be_swapped(dates):
        warn(
            f"{where} mixes date cells and text: Excel may have swapped day and month. Check them."
        )
    dated = cache(partial(read_date, orders=orders))

    def details(row: list[str]) -> Details:
        if any(row[width:]):
            raise BadCell("there are more cells than headers. Quote cells that hold a separator.")
        return Details(
            patient=read_text(cell(row, "patient")),
            wound=read_text(cell(row, "wound")),
            species=read_text(cell(row, "species")),
            date=dated(cell(row, "date")),
            pixels_per_cm=read_scale(cell(row, "scale"), cell(table.header, "scale")),
        )

    for number, row in table.rows.items():
        yield _Row(f"row {number}{tab}", whole(cell(row, "photo")), partial(details, row))


def _agreed(path: Path, name: str, rows: list[_Row]) -> Details:
    """One photo's rows as one. A blank cell agrees with any other."""
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    for row in rows:
        try:
            given = {key: value for key, value in vars(row.details()).items() if value}
        except BadCell as error:
            raise UserError(f"In {path}, {row.place}: {error}") from error
        for field, value in given.items():
            first = places.setdefault(field, row.place)
            if values.setdefault(field, value) != value:
                clash = f"the {field.replace('_', ' ')} of {name} ({values[field]!r}, {value!r})"
                raise UserError(
                    f"In {path}, {first} and {row.place} disagree on {clash}. Keep one."
                )
    return Details(**values)


def _summarise(warn: Say, what: str, items: Sequence[str]) -> None:
    if items:
        warn(f"{what}: {some_of(items)}.")
