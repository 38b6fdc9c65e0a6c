"""Read a CSV file or a workbook as rows of text below a header."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, product
from pathlib import Path

from ml_backend.errors import UserError

MAX_BYTES = 10 * 2**20
MAX_UNPACKED_BYTES = 100 * 2**20
MAX_CELLS = 2_000_000
MAX_TITLE_ROWS = 100
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = ",;\t|"

type IsHeader = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Table:
    tab: str
    """Empty for a CSV file."""
    header: list[str]
    """Empty if no row is a header."""
    rows: dict[int, list[str]]
    """Those that are not blank, by the number that a spreadsheet shows."""


def read_tables(path: Path, is_header: IsHeader) -> list[Table]:
    """A CSV file's table, or one for each tab of a workbook. The content tells which it is."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    _limit(path, len(content) > MAX_BYTES, f"{MAX_BYTES >> 20} MB")
    if content.startswith(WORKBOOK_SIGNATURES):
        return [_table(tab, rows, is_header) for tab, rows in _tabs(path, content)]
    return [_table("", _csv_rows(path, content, is_header), is_header)]


def _table(tab: str, rows: list[list[str]], is_header: IsHeader) -> Table:
    filled = {number: row for number, row in enumerate(rows, 1) if any(row)}
    top = next((n for n in islice(filled, MAX_TITLE_ROWS + 1) if is_header(filled[n])), None)
    if top is None:
        return Table(tab, [], filled)
    header = filled[top]
    return Table(tab, header, {n: row for n, row in filled.items() if n > top and row != header})


def _csv_rows(path: Path, content: bytes, is_header: IsHeader) -> list[list[str]]:
    """The rows, split by the separator that reveals a header. A `sep=` line is a title row."""
    import chardet

    rows: list[list[str]] = []
    try:
        found = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=ENCODINGS)
        text = content.decode(found["encoding"] or "utf-8")
        lines = list(islice(filter(str.strip, io.StringIO(text, newline="")), MAX_TITLE_ROWS + 1))
        separators = (
            each
            for line, each in product(lines, SEPARATORS)
            if is_header(next(csv.reader([line], delimiter=each)))
        )
        if not (separator := next(separators, None)):
            commonest = max(SEPARATORS, key="".join(lines).count)
            return list(csv.reader(lines, delimiter=commonest))
        cells = text.count(separator) + max(text.count("\n"), text.count("\r"))
        _limit_cells(path, cells)
        source = io.StringIO(text, newline="")
        for row in csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True):
            rows.append([cell.strip() for cell in row])
    except UnicodeError as error:
        raise UserError(f"{path} is not text. Save it as CSV UTF-8 or .xlsx.") from error
    except csv.Error as error:
        place = f"{path}, row {len(rows) + 1}"
        raise UserError(f"{place} is not CSV ({error}). Check its quotation marks.") from error
    return rows


def _tabs(path: Path, content: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """A merged cell gives its value to each row that it spans."""
    from python_calamine import CalamineError, MergedCellsNotSupported, load_workbook

    try:
        if content.startswith(b"PK"):
            _limit_archive(path, content)
        book, cells = load_workbook(io.BytesIO(content)), 0
        for name in book.sheet_names:
            try:
                tab = book.get_sheet_by_name(name, load_merged_cells=True)
                merged = tab.merged_cell_ranges
            except MergedCellsNotSupported:
                tab, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
            last_row, last_column = tab.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            _limit_cells(path, cells)
            values = tab.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [[str(getattr(cell, "value", cell)).strip() for cell in row] for row in values]
            for (top, left), (bottom, _) in merged:
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            yield name, rows
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
    ) as error:
        fix = "Save it again as .xlsx or CSV, with no password."
        raise UserError(f"{path} cannot be read as a workbook ({error}). {fix}") from error


def _limit_archive(path: Path, content: bytes) -> None:
    """Refuse a workbook that would fill the memory, as one cell in a far corner can."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        _limit(path, unpacked > MAX_UNPACKED_BYTES, f"{MAX_UNPACKED_BYTES >> 20} MB unpacked")
        for member in archive.infolist():
            with archive.open(member) as file:
                xml = file.read(member.file_size + 1)
            columns = set(re.findall(rb'<c r="([A-Z]{1,3})\d+"[^>/]*>', xml))
            rows = set(re.findall(rb'<c r="[A-Z]+(\d{1,9})"[^>/]*>', xml))
            widths = (reduce(lambda n, letter: n * 26 + letter - 64, each, 0) for each in columns)
            _limit_cells(path, max(widths, default=0) * max(map(int, rows), default=0))


def _limit_cells(path: Path, cells: int) -> None:
    _limit(path, cells > MAX_CELLS, f"{MAX_CELLS:,} cells, blank ones included")


def _limit(path: Path, passed: bool, limit: str) -> None:
    if passed:
        fix = "Copy the rows and columns about the photos to a new file."
        raise UserError(f"{path} is over the limit of {limit}. {fix}")
