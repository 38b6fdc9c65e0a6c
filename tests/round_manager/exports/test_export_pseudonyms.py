import sqlite3
from contextlib import closing

import pytest
from exporting import RING, exported, picture, workspace_with

from ml_backend.photos.pictures import encode_jpeg
from round_manager.exports.formats import Format
from round_manager.exports.splits import Split
from round_manager.sheets.details import Details
from round_manager.workspace.decisions import exclude
from round_manager.workspace.lookup import find_photo
from round_manager.workspace.pseudonyms import KEY, refresh_key

SHEET = {
    "Smith/Rexford.jpg": Details("Rossi-4471", "Left hock", "dog", "2027-01-02"),
    "Smith/Sunday.heic": Details("ROSSI-4471", "left hock", "dog", "2027-01-09"),
    "Tiddles.jpg": Details("Bianchi-9", "left hock", "cat", other={"Owner": "Verdi"}),
}


@pytest.fixture
def named(tmp_path):
    labels = dict.fromkeys([*SHEET, "Backup/Twice.jpg"], RING)
    workspace = workspace_with(tmp_path, labels, {"Backup/Twice.jpg": encode_jpeg(picture(0))})
    for name, details in SHEET.items():
        workspace.ledger.set_details(find_photo(workspace.ledger, name), details)
    return workspace


@pytest.mark.parametrize("form", Format)
def test_no_name_reaches_the_export(form, named, tmp_path):
    out = tmp_path / "out"
    assert len(exported(named, out, form, split=Split.parse("67/33"), pseudonymous=True)) == 3
    files = [path for path in out.rglob("*") if path.is_file()]
    everything = b"".join(bytes(path.relative_to(out)) + path.read_bytes() for path in files)
    words = ["smith", "rexford", "sunday", "tiddles", "backup", "twice", "rossi", "bianchi", "hock"]
    words += ["owner", "verdi"]
    words += [str(tmp_path).lower(), *(photo[:8] for photo in named.ledger.paths().values())]
    assert [word for word in words if word.encode() in everything.lower()] == []


def test_pseudonyms_are_stable_and_keep_a_wounds_photos_together(named, tmp_path):
    first = exported(named, tmp_path / "first", pseudonymous=True)
    assert len({(r["patient"], r["wound"]) for r in first.values()}) == 2
    assert len({r["wound"] for r in first.values()}) == 2
    exclude(named.ledger, find_photo(named.ledger, "Tiddles.jpg"), "blurred")
    second = exported(named, tmp_path / "second", pseudonymous=True)
    assert len(second) == 2 and all(first[name] == record for name, record in second.items())


def test_another_workspace_gives_the_same_photo_another_pseudonym(named, tmp_path):
    other = workspace_with(tmp_path / "other", {"Smith/Rexford.jpg": RING})
    [name] = exported(other, tmp_path / "first", pseudonymous=True)
    assert name not in exported(named, tmp_path / "second", pseudonymous=True)


def test_the_key_stays_in_the_workspace_and_forgets_removed_photos(named, tmp_path):
    refresh_key(named)
    assert not (key := named.root / KEY).exists()
    records = exported(named, tmp_path / "out", pseudonymous=True).values()
    [cat] = [record for record in records if record["species"] == "cat"]
    assert f"{cat['id']},Tiddles.jpg,{cat['patient']},Bianchi-9" in key.read_text("utf-8")
    assert key.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(named.root / "ledger.sqlite3")) as db:
        db.executescript("PRAGMA foreign_keys = ON; DELETE FROM photos WHERE name = 'Tiddles.jpg'")
    refresh_key(named)
    assert "Bianchi" not in key.read_text("utf-8") and "Twice.jpg" in key.read_text("utf-8")
