import pytest

from ml_backend.errors import UserError
from round_manager.sheets.details import Details
from round_manager.sheets.patterns import read_names
from round_manager.sheets.study import Study

MOUSE = "Day 10_A8-1-L.jpg"


@pytest.mark.parametrize(
    ("pattern", "name", "details"),
    [
        ("Day {day}_{patient}-{wound}", MOUSE, Details("A8-1", "L", day=10)),
        ("day {day}_{animal}-*.JPG", f"2027/{MOUSE}", Details("A8-1", day=10)),
        ("{cohort}\\{patient}/d{day}", "aged/7/D0.5.tif", Details("7", day=0.5, group="aged")),
        ("{patient}{day}", "Rex14.png", Details("Rex", day=14)),
        ("{patient}_{date}_*", "A_B_20270131_x.jpg", Details("A_B", date="2027-01-31")),
        ("{date (dd/mm/yyyy)}", "03.02.2027.jpg", Details(date="2027-02-03")),
        ("({patient})+{dose}", "(a.b)+5mg.jpg", Details("a.b", other={"dose": "5mg"})),
    ],
)
def test_a_pattern_reads_a_name(pattern, name, details):
    assert read_names(pattern, [name], pytest.fail) == {name: details}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{patient", "unpaired brace"),
        ("{patinet}", "none of the fields"),
        ("{group}{patient}", "where {patient} starts"),
        ("{patient}_{animal}", "patient twice"),
        ("{day}" + "_*" * 9, "over 8 fields"),
        ("Week {day}_*", "No photo's name fits"),
        ("{date}", "3 February or 2 March|2 March or 3 February"),
    ],
)
def test_a_pattern_that_cannot_be_meant_is_refused(pattern, cause):
    with pytest.raises(UserError, match=cause):
        read_names(pattern, [MOUSE, "03.02.2027.jpg"], print)


def test_patterns_add_up_and_the_sheet_wins(tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text(f"photo,wound,day\n{MOUSE},left,\n")
    study = Study(sheet=sheet, patterns=["Day {day}_{patient}-{wound}", "*_{group}8-*"])
    told = study.describe(dict.fromkeys([MOUSE, "cage.jpg"]), (warned := []).append)
    assert told.details == {MOUSE: Details("A8-1", "left", day=10, group="A")}
    assert "do not fit" in warned[0] and "cage.jpg" in warned[0] and "'A8-1'" in warned[2]
