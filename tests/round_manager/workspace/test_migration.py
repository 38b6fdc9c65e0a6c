"""Workspaces that the release with ledger format 1 made, with that release's own code."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from kills import command
from label_config.results import write_no_wound
from person import Person, stroke
from round_manager.samples import write_samples
from round_manager.sheets.details import Details
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import PhotoRow
from round_manager.workspace.schema import FORMAT
from running import Up, copy_database, refusal, released_code

SIZE = (800, 600)
TO_FORMAT_2 = """DROP TABLE scales; DROP TABLE scalings; ALTER TABLE details DROP COLUMN day;
ALTER TABLE details DROP COLUMN "group"; ALTER TABLE details DROP COLUMN other;
PRAGMA user_version = 2"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return released_code(tmp_path_factory.mktemp("released"))


def make(released, root, *photos, **settings):
    script = [sys.executable, "-P", Path(__file__).with_name("format_1.py"), root]
    script += [json.dumps(settings), *map(str, photos)]
    return json.loads(subprocess.check_output(script, env=os.environ | released))


def facts(root):
    with closing(Workspace(root).ledger) as ledger:
        return {
            each.photo.id: {
                "state": each.state,
                "finish": (finish := each.finish)
                and [
                    finish.label.digest,
                    [k.verdict.reviewer for k in finish.accepts],
                    finish.round,
                ],
                "waiting": each.waiting and each.waiting.id,
                "verdicts": len(each.looks),
            }
            for each in ledger.histories()
        }


def dump(root):
    with closing(sqlite3.connect(root / "ledger.sqlite3")) as ledger:
        return ledger.execute("PRAGMA user_version").fetchone()[0], list(ledger.iterdump())


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("reviewers", [1, 2])
def test_every_photo_stands_as_it_did(released, tmp_path, reviewers, recipe):
    before = make(
        released, root := tmp_path / "w", 150, base="starter", reviewers=reviewers, recipe=recipe
    )
    with closing(sqlite3.connect(root / "ledger.sqlite3")) as old:
        (given_out,) = old.execute("SELECT seq FROM sqlite_sequence").fetchone()
    after = facts(root)
    for photo, old in before.items():
        if old.pop("split_on_bare") and (old["state"], after[photo]["state"]) == (
            "disputed",
            "open",
        ):
            continue  # Discarding a bare photo no longer says anything against "no wound".
        assert {**after[photo], "waiting": None} == {**old, "waiting": None}
        assert after[photo]["waiting"] or not old["waiting"]
    assert len({each["state"] for each in after.values()}) >= 3
    assert Workspace(root).ledger.add_proposal(photo, "review", None).id > given_out


@pytest.mark.parametrize("step", [25, pytest.param(1, marks=pytest.mark.slow)])
def test_a_migration_that_is_killed_loses_nothing(released, tmp_path, step):
    make(released, original := tmp_path / "original", 5, reviewers=2)
    whole, old = shutil.copytree(original, tmp_path / "whole"), dump(original)
    _, points = command("status", "-w", whole)
    for point in range(1, points + 1, step):
        root = shutil.copytree(original, tmp_path / "killed")
        assert command("status", "-w", root, killed_at=point)[0] == -signal.SIGKILL
        assert dump(root)[0] == FORMAT or dump(root) == old
        assert facts(root) == facts(whole)
        shutil.rmtree(root)


@pytest.mark.parametrize("version", [1, 2])
def test_details_come_through_and_the_tables_are_as_new_ones(released, tmp_path, version):
    make(released, root := tmp_path / "w", 5)
    before = facts(root) if version == 2 else None
    with closing(sqlite3.connect(root / "ledger.sqlite3")) as old:
        old.executescript(TO_FORMAT_2 if version == 2 else "")
        (photo,) = old.execute("SELECT id FROM photos").fetchone()
        with old:
            old.execute(
                "REPLACE INTO details VALUES (?, 'P', 'L', 'dog', '2027-01-31', 42.5)", [photo]
            )
    ledger, new = Workspace(root).ledger, create_workspace(tmp_path / "new").ledger
    assert ledger.details()[photo] == Details("P", "L", "dog", "2027-01-31", 42.5)
    tables = "SELECT sql FROM sqlite_master ORDER BY name"
    assert ledger.column(tables) == new.column(tables) and before in (None, facts(root))


def exported(up, out):
    """Every file of an export, and its records without the provenance that format 1 lacked."""
    up.run("export", out, "--format", "png")
    records = json.loads((out / "manifest.json").read_text())["photos"]
    files = {path.relative_to(out): path.read_bytes() for path in out.glob("*/*")}
    newer = ("made_by", "settled_by")
    return files, [{k: v for k, v in record.items() if k not in newer} for record in records]


@pytest.fixture
def start_released(released, shared_up, tmp_path):
    def start(**settings):
        write_samples(tmp_path, 5)
        make(released, root := tmp_path / "workspace", **settings)
        copy_database(shared_up, root / "label-studio")
        shutil.copy(shared_up.root / "access.json", root)
        return Up(root, tmp_path / "photos", env=released).prepared()

    return start


@pytest.mark.slow
def test_two_reviewers_with_a_dispute_and_a_unet_resume(start_released, tmp_path):
    with start_released(base="unet", reviewers=2) as old:
        ann, bo = Person(old, "ann@example.org"), Person(old, "bo@example.org")
        painted, cleared, disputed, half, _ = old.tasks()
        for person in (ann, bo):
            person.answer(painted, stroke(0, SIZE)[1])
            person.answer(cleared, [])
        ann.answer(disputed, stroke(1, SIZE)[1])
        bo.answer(disputed)
        old.status()
        bo.answer(old.tasks()[-1], accept=False)
        ann.answer(half, stroke(2, SIZE)[1])
        old.run("next")
        old.run("settle", ann.email)
        before, status, tasks = exported(old, tmp_path / "before"), old.status(), old.tasks()
        assert (len(before[1]), len(status["disputed"]), status["waiting"]) == (2, 1, 3)
        assert "earlier Wound Rounds is running" in refusal("status", "-w", old.root)

    with Up(old.root) as up:
        files, records = exported(up, tmp_path / "after")
        assert files == before[0]
        assert [{**r, "method": ""} for r in records] == [{**r, "method": ""} for r in before[1]]
        assert {record["method"] for record in records} == {"painted", "cleared"}
        assert [task["data"] for task in up.tasks()] == [task["data"] for task in tasks]
        now = up.status()
        assert all(now[key] == status[key] for key in ("model", "disputed", "waiting", "agreement"))

        for person in (ann, bo):  # Their logins are as they were, but the port is another.
            person.web.base_url = up.url
            person.web.cookies[f"session-{person.web.base_url.port}"] = person.web.cookies[
                f"session-{old.url.rpartition(':')[2]}"
            ]
            while task := person.next(up.project()):
                person.answer(
                    task,
                    None
                    if task["data"]["photo"] in (disputed["data"]["photo"], half["data"]["photo"])
                    else write_no_wound(SIZE),
                )
        assert up.status()["finished"] == 5
        (annotation, _) = up.api.get(f"tasks/{painted['id']}/").json()["annotations"]
        ann.delete(f"annotations/{annotation['id']}/")
        assert "Round 2 is open" in up.run("next").stdout
        assert (up.status()["finished"], up.status()["model"][:14]) == (4, "unet-mobilenet")


@pytest.mark.slow
def test_foot_ulcers_resume_and_roll_back(start_released, tmp_path):
    with start_released(task="dfu") as old:
        accepted, flipped, reopened, excluded, discarded = old.tasks()
        choice = flipped["predictions"][0]["result"][0]
        old.answer(flipped, result=[{**choice, "value": {"choices": ["healthy"]}}])
        for task in (accepted, reopened, discarded):
            old.answer(task, accept=task is not discarded)
        old.run("exclude", excluded["data"]["name"])
        old.run("next")
        old.run("reopen", reopened["data"]["name"])
        before, status = exported(old, tmp_path / "before"), old.status()

    with Up(old.root) as up:
        assert exported(up, tmp_path / "after") == before and len(before[1]) == 2
        assert all(up.status()[key] == status[key] for key in ("model", "excluded", "waiting"))
        for task in up.tasks():
            up.answer(task)
        assert up.status()["finished"] == 4
        up.run("rollback")
        assert up.status()["model"] == status["rounds"][0]["model"]


def test_box_requests_and_held_photos_of_format_2_become_ordinary_proposals(tmp_path):
    ledger = create_workspace(root := tmp_path / "w").ledger
    for kind in ("box", "held"):
        ledger.add_photo(PhotoRow(kind, f"{kind}.jpg", 8, 8), b"")
        ledger.insert("proposals", {"photo": kind, "round": 0, "kind": kind, "score": 0})
    ledger.close()
    with closing(sqlite3.connect(root / "ledger.sqlite3")) as old:
        old.executescript(TO_FORMAT_2)
    assert [each.waiting.kind for each in Workspace(root).ledger.histories()] == ["review"] * 2
