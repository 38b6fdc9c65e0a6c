import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from ml_backend.errors import UserError
from round_manager.sheets.details import Details
from round_manager.sheets.reader import read_sheet
from round_manager.sheets.tables import MAX_BYTES, MAX_CELLS, MAX_UNPACKED_BYTES
from round_manager.sheets.writer import encode_sheet

NAMES = ["a/1.jpg", "paw é.jpg"]
HEADER = ["photo", "patient", "wound", "species", "date", "px per cm"]
CLEAN = """photo,patient,wound,species,date,px per cm
a/1.jpg,12,=1+1,dog,2027-01-31,42.5
paw é.jpg,Zoë,<b>,,2027-02-03,
"""
EXPECTED = {
    "a/1.jpg": Details("12", "=1+1", "dog", "2027-01-31", 42.5),
    "paw é.jpg": Details("Zoë", "<b>", None, "2027-02-03"),
}


@pytest.fixture
def warned():
    return []


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sheet"


@pytest.fixture
def read(path, warned):
    def details(content=None, names=NAMES):
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, {name: path.parent / name for name in names}, warned.append)

    return details


@pytest.fixture
def column(read):
    def details(header, *cells):
        names = [f"{index}.jpg" for index in range(len(cells))]
        rows = (f"{name};{cell}" for name, cell in zip(names, cells, strict=True))
        return list(read("\n".join([f"photo;{header}", *rows]), names).values())

    return details


def write_workbook(path, tabs):
    with xlsxwriter.Workbook(
        path, {"strings_to_formulas": False, "default_date_format": "d/m/yy"}
    ) as book:
        for name, rows in tabs.items():
            tab = book.add_worksheet(name)
            for number, row in enumerate(rows):
                tab.write_row(number, 1, row)


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";").replace("42.5", "42,5"),
    "quoted comma": CLEAN.replace("42.5", '"42,5"').replace(",", ", ", 5),
    "titles": "Photos; by patient, 2027\n\n,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "joined files": CLEAN + CLEAN,
    "short rows": CLEAN.replace(",\n", "\n"),
    "as typed": """"File Name";"PATIENT_ID";"Wound #";Species;"Date taken";"Scale\n(mm)"
C:\\Photos\\A\\1.JPG;12.0;=1+1; dog ;31.1.27;4,25 px/mm
PAW É;Zoë;<b>;n/a;3.2.27;-
""",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_csv_reads_the_same_however_it_was_saved(read, warned, content):
    assert (read(content), warned) == (EXPECTED, [])


def test_a_workbook_reads_the_same_from_each_of_its_tabs(read, warned, path):
    first = [["Wound clinic"], [], HEADER, ["1", 12, "=1+1", "dog", date(2027, 1, 31), 42.5]]
    second = [HEADER, ["paw é.jpg", "Zoë", "<b>", None, datetime(2027, 2, 3, 14, 30)]]
    write_workbook(path, {"Notes": [["text"]], "Jan": first, "Feb": second, "Empty": []})
    assert read() == EXPECTED
    assert len(warned) == 1 and "'Notes'" in warned[0]


def test_an_opendocument_sheet_reads_the_same(read, path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    lines = CLEAN.replace("<b>", "&lt;b&gt;").splitlines()
    rows = ("".join(map(cell.format, line.split(","))) for line in lines)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{body}</table:table>')
    assert read() == EXPECTED


def test_a_merged_cell_counts_for_each_of_its_rows(read, path):
    with xlsxwriter.Workbook(path) as book:
        tab = book.add_worksheet()
        tab.write_column(0, 0, ["photo", *NAMES])
        tab.write(0, 1, "patient")
        tab.merge_range("B2:B3", "007")
    assert read() == dict.fromkeys(NAMES, Details("007"))


def test_dates_that_excel_may_have_swapped_are_pointed_out(read, warned, path):
    rows = [["photo", "date"], [NAMES[0], "31/01/2027"], [NAMES[1], date(2027, 3, 2)]]
    write_workbook(path, {"A": rows})
    read()
    assert "swapped day and month" in warned[0]


@pytest.mark.parametrize(
    "cell",
    [
        *("2027-02-03", "2027/2/3", "20270203", "2027-02-03T23:30:00+01:00", "2027:02:03 10:11:12"),
        *("3 Feb 2027", "03-FEB-27", "February 3rd, 2027", "Wed, 3 February 2027", "03Feb2027"),
    ],
)
def test_a_date_that_has_one_meaning_needs_no_other(column, cell):
    assert column("date", cell) == [Details(date="2027-02-03")]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("date", ["03/02/2027", "31/01/2027"]),
        ("date", ["2/3/27 4:30 PM", "1/31/27"]),
        ("Date (DD.MM.YYYY)", ["3.2.2027"]),
        ("date mm/dd/yy", ["2/3/27"]),
    ],
)
def test_the_header_or_the_column_settles_day_and_month(column, header, cells):
    assert column(header, *cells)[0].date == "2027-02-03"


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("pixels_per_cm", "40"),
        ("Scale (px/mm)", "4,0"),
        ("mm per pixel", "0,25"),
        ("Pixel size [µm]", "250"),
        ("cm/px", "2.5E-02"),
        ("pixels per inch", "101.6"),
        ("scale", "4 Pixels per millimetre"),
        ("px/cm", ".25mm/px"),
    ],
)
def test_a_scale_has_its_unit_in_the_header_or_the_cell(column, header, cell):
    assert column(header, cell) == [Details(pixels_per_cm=40)]


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("date", ["1/1/2027", "03/02/2027"], "3 February or 2 March.*dd/mm/yyyy"),
        ("date", ["31/01/2027", "01/31/2027"], "unlike its column"),
        *(
            ("date", ["", cell], "not a date")
            for cell in ("30/02/2027", "Feb 2027", "46418", "3/2")
        ),
        ("scale", ["", "40"], "no known unit"),
        ("px/cm", ["", "2 cm"], "no known unit"),
        ("px/cm", ["", "1,250"], "thousands"),
        *(("px/cm", ["", cell], "above 0") for cell in ("0", "-4", "1e999", "1:10", "=1+1")),
        ("patient", ["", "1,23E+11"], "lost digits"),
        ("patient", ["", "#REF!"], "formula"),
        ("px/cm", ["", "42;5"], "more cells than headers"),
        ("patient", ["", '"open', "B"], "quotation marks"),
    ],
)
def test_a_faulty_cell_is_refused_by_its_row(column, header, cells, cause):
    with pytest.raises(UserError, match=f"row 3.*{cause}"):
        column(header, *cells)


def test_what_is_left_out_is_named(read, warned):
    rows = "1.jpg,A,,\n2.jpg,B,,\n3.jpg,,,\ngone.jpg,C,,not a date\n"
    names = ["a/1.jpg", "b/1.jpg", "2.jpg", "3.jpg"]
    found = read("photo,patient id,patient name,date\n" + rows, names)
    assert found == {"2.jpg": Details("B"), "3.jpg": Details()}
    assert [line.rpartition(": ")[2] for line in warned] == [
        "'patient name'.",
        "row 2 '1.jpg', row 5 'gone.jpg'.",
        "a/1.jpg, b/1.jpg.",
        "3.jpg.",
    ]


@pytest.mark.parametrize(
    ("cell", "day"), [("0", 0), ("D3", 3), ("day 14", 14), ("0,5", 0.5), ("-1", -1)]
)
def test_a_day_may_stand_for_a_date(column, cell, day):
    assert column("Day", cell) == [Details(day=day)]


def test_a_day_that_is_no_number_is_refused_unless_none_is(column, read):
    with pytest.raises(UserError, match=r"row 3.*not a number of days"):
        column("day", "3", "week 2")
    assert column("day", "Monday") == [Details(other={"day": "Monday"})]
    assert read("photo,month,day\na/1.jpg,3,14\n")["a/1.jpg"].day is None


def test_other_columns_are_kept_and_never_refuse_a_sheet(read):
    rows = "photo,cohort,Weight (g),note\na/1.jpg,aged,31.0,#REF!\na/1.jpg,,31.0,wet\n"
    other = {"Weight (g)": "31", "note": "#REF! | wet"}
    assert read(rows) == {"a/1.jpg": Details(group="aged", other=other)}


def test_a_sheet_to_fill_in_reads_back_as_it_was(read):
    full = Details("-7", "=1+1", "dog", "2027-01-31", 42.5, -1, "@home", {"+x": "-3.5", "y": "-a"})
    photos = {"=1.jpg": full, "paw é.jpg": Details()}
    assert read(content := encode_sheet(photos), photos) == photos
    assert b",=" not in content and b",+" not in content and b",-a" not in content


def test_without_their_folder_photos_take_no_row_of_another(path):
    path.write_text("photo,patient\nC:/ward/bob/1.jpg,Bob\nC:/ward/ann/2.jpg,Ann\n")
    assert read_sheet(path, dict.fromkeys(["1.jpg", "ann/2.jpg"]), print).keys() == {"ann/2.jpg"}


def test_rows_of_one_photo_add_up_but_may_not_disagree(read):
    rows = "photo,patient,wound\na/1.jpg,A,\nA/1,,heel\n"
    assert read(rows) == {"a/1.jpg": Details("A", "heel")}
    with pytest.raises(UserError, match=r"row 2 and row 4 disagree on the patient of a/1\.jpg"):
        read(rows + "a/1.JPG,B,heel\n")


REFUSED = {
    "missing": (None, "cannot be read"),
    "empty": ("", "is empty"),
    "headless": ("a/1.jpg,12\n", "needs a column headed photo"),
    "other headers": ("index,Site\na/1.jpg,heel\n", "headers 'index', 'Site'. It needs .* photo"),
    "binary": (bytes(range(256)), "is not text"),
    "cut short": (b"PK\x03\x04" + bytes(40), "as a workbook"),
    "damaged xls": (b"\xd0\xcf\x11\xe0" + bytes(600), "as a workbook"),
    "other photos": ("photo,patient\nx.jpg,A\n", "No row"),
    "twin columns": ("photo,patient,Patient\n", "both 'patient' and 'Patient'"),
    "too long": (b"a" * (MAX_BYTES + 1), "limit of 10 MB"),
    "too many cells": (CLEAN + "," * MAX_CELLS, "cells"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_cannot_be_used_is_refused(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


def test_a_small_workbook_that_would_fill_the_memory_is_refused(read, path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write("XFD1048576", "stray")
    with pytest.raises(UserError, match="limit of 2,000,000 cells"):
        read()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_UNPACKED_BYTES + 1))
    with pytest.raises(UserError, match="MB unpacked"):
        read()
