"""Give each photo its details from a clinic's sheet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ml_backend.errors import UserError
from ml_backend.photos.names import match_names
from ml_backend.progress import Say, some_of
from round_manager.sheets.cells import (
    DAY,
    BadCell,
    date_orders,
    may_be_swapped,
    read_date,
    read_day,
    read_scale,
    read_text,
    unguarded,
    whole,
)
from round_manager.sheets.details import Details
from round_manager.sheets.headers import meaning_of
from round_manager.sheets.tables import MAX_TITLE_ROWS, Table, read_tables


@dataclass(frozen=True)
class _Row:
    place: str
    photo: str
    details: Callable[[], Details]
    """Not called for the rows of other photos, whose mistakes do not matter."""


def read_sheet(path: Path, names: Mapping[str, Path | None], warn: Say) -> dict[str, Details]:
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


def details_in(cells: Mapping[str, str], orders: tuple[str, ...], scale_header: str) -> Details:
    """Read one photo's cells, which go by their fields. Raises `BadCell`."""
    cells = defaultdict(str, cells)
    return Details(
        patient=read_text(cells["patient"]),
        wound=read_text(cells["wound"]),
        species=read_text(cells["species"]),
        date=read_date(cells["date"], orders),
        pixels_per_cm=read_scale(cells["scale"], scale_header),
        day=read_day(cells["day"]),
        group=read_text(cells["group"]),
    )


def _headless(path: Path, tables: Sequence[Table]) -> UserError:
    """Name the row that is most like a header, and what it lacks."""
    rows = [row for table in tables for row in islice(table.rows.values(), MAX_TITLE_ROWS + 1)]
    header = max(rows, key=lambda row: (len(_fields(row)), sum(map(bool, row))), default=[])
    found = ", ".join(repr(title[:40]) for title in header[:20] if title)
    lacking = "patient, wound, group, species, date, day or scale"
    if "photo" not in _fields(header):
        lacking = "photo, with the file names" + ("" if _fields(header) else f", and one {lacking}")
    has = f"has the headers {found}" if found else "is empty"
    return UserError(f"{path} {has}. It needs a column headed {lacking}.")


def _fields(row: Sequence[str]) -> set[str]:
    return {meaning[0] for title in row if (meaning := meaning_of(title))}


def _is_header(row: Sequence[str]) -> bool:
    return "photo" in (fields := _fields(row)) and len(fields) > 1


def _columns(where: str, table: Table) -> dict[str, int]:
    """The column of each field that has one."""
    meanings = [meaning_of(title) for title in table.header]
    columns: dict[str, int] = {}
    for meaning, index in sorted((each, i) for i, each in enumerate(meanings) if each):
        best = columns.setdefault(meaning[0], index)
        if best != index and meanings[best] == meaning:
            both = f"{table.header[best]!r} and {table.header[index]!r}"
            raise UserError(f"In {where}, both {both} give the {meaning[0]}. Rename one.")
    if (day := columns.get("day")) is not None:  # It may be that of the week, or of the month.
        cells = [row[day] for row in table.rows.values() if any(row[day : day + 1])]
        if "month" in map(str.casefold, table.header) or (
            cells and not any(map(DAY.fullmatch, cells))
        ):
            del columns["day"]
    return columns


def _rows(path: Path, table: Table, warn: Say) -> Iterator[_Row]:
    tab = f" (tab {table.tab!r})" if table.tab else ""
    where = f"{path}{tab}"
    if not table.header:
        if table.rows:
            warn(f"{where} has no header row with a photo column, and is not used.")
        return
    columns, width = _columns(where, table), len(table.header)
    others = {
        i: unguarded(t) for i, t in enumerate(table.header) if t and i not in columns.values()
    }
    titles = list(map(repr, others.values()))
    _summarise(warn, f"Columns of {where} that are only passed on to CSV files", titles)

    def cell(row: list[str], field: str) -> str:
        return unguarded(row[columns[field]]) if columns.get(field, len(row)) < len(row) else ""

    dates = [cell(row, "date") for row in table.rows.values()]
    orders = date_orders(cell(table.header, "date"), dates)
    if table.tab and may_be_swapped(dates):
        warn(
            f"{where} mixes date cells and text: Excel may have swapped day and month. Check them."
        )

    def details(row: list[str]) -> Details:
        if any(row[width:]):
            raise BadCell("there are more cells than headers. Quote cells that hold a separator.")
        cells = {field: cell(row, field) for field in columns}
        other = ((others[i], whole(unguarded(t))) for i, t in enumerate(row) if t and i in others)
        return replace(details_in(cells, orders, cell(table.header, "scale")), other=_joined(other))

    for number, row in table.rows.items():
        yield _Row(f"row {number}{tab}", whole(cell(row, "photo")), partial(details, row))


def _agreed(path: Path, name: str, rows: list[_Row]) -> Details:
    """One photo's rows as one. A blank cell agrees with any other."""
    others: list[tuple[str, str]] = []
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    for row in rows:
        try:
            details = row.details()
        except BadCell as error:
            raise UserError(f"In {path}, {row.place}: {error}") from error
        others += details.other.items()
        for field, value in details.given.items():
            first = places.setdefault(field, row.place)
            if values.setdefault(field, value) != value:
                clash = f"the {field.replace('_', ' ')} of {name} ({values[field]!r}, {value!r})"
                raise UserError(
                    f"In {path}, {first} and {row.place} disagree on {clash}. Keep one."
                )
    return Details(**values, other=_joined(others))


def _joined(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The text under each header, with a bar between cells that differ."""
    texts = defaultdict(list)
    for title, text in dict.fromkeys(cells):
        texts[title].append(text)
    return {title: " | ".join(each) for title, each in texts.items()}


def _summarise(warn: Say, what: str, items: Sequence[str]) -> None:
    if items:
        warn(f"{what}: {some_of(items)}.")
