"""Whatever half-made state Label Studio is in, the next sync repairs it and deletes nothing."""

import sqlite3
import threading
from contextlib import closing

import pytest

from desk import propose
from label_config.configs import labeling_config
from ml_backend.progress import silently
from person import POLYGON, stroke
from round_manager.rounds.steps import next_round
from round_manager.studio.adoption import adopt
from round_manager.studio.client import Client, Refused
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.records import Kind


def whole(ward):
    """Whether each waiting photo is offered once, with its proposal."""
    offered, waiting = ward.offered(), ward.status()["waiting"]
    shown = ward.bo.next(ward.project)["predictions"]
    return [len(task["predictions"]) for task in offered] == [1] * waiting and len(shown) == 1


def before_each_import(monkeypatch, meddle):
    import_into = Client.import_into

    def meddled(self, project, **options):
        if "json" in options:
            meddle()
        import_into(self, project, **options)

    monkeypatch.setattr(Client, "import_into", meddled)


def test_an_import_that_meets_a_locked_database_is_mended(open_ward, team, monkeypatch):
    ward = open_ward(team, photos=3)
    ward.ann.answer(ward.tasks()[0])
    with closing(
        sqlite3.connect(team.data / "label_studio.sqlite3", check_same_thread=False)
    ) as db:

        def someone_saves():
            db.execute("BEGIN IMMEDIATE")
            threading.Timer(1.5, db.rollback).start()

        before_each_import(monkeypatch, someone_saves)
        assert "Round 1 is open" in ward.run("next").stdout
    histories = ward.workspace.ledger.histories()
    assert ward.workspace.ledger.value("SELECT SUM(doubtful) FROM tasks") == 2  # It did land bare.
    assert whole(ward) and sum(bool(each.waiting) for each in histories) == 2


def test_an_answer_from_a_page_that_lacked_its_proposal_is_void(open_ward, team):
    ward = open_ward(team)
    ward.ann.action(ward.project, "delete_tasks_predictions")
    bare = ward.ann.next(ward.project)
    ward.status()
    ward.ann.answer(bare, accept=False)
    assert "something else" in ward.run("status").stderr and whole(ward)
    assert ward.status()["waiting"] == 2


def test_syncs_while_a_round_opens_lose_no_task_and_no_answer(open_ward, site):
    ward = open_ward(site, photos=4)
    first, *others = old = ward.tasks()
    ward.ann.answer(first)
    screen, done = StudioScreen(ward.workspace, pytest.fail), threading.Event()

    def keep_syncing():
        background = StudioScreen(ward.workspace, print)
        while not done.wait(0.02):
            background.sync()

    def answering(items, step):
        if step == "Proposing" and len(others) == 3:
            ward.ann.answer(others.pop(), stroke(0)[1])
        return silently(items, step)

    (thread := threading.Thread(target=keep_syncing)).start()
    try:
        next_round(ward.workspace, screen, answering, print)
    finally:
        done.set()
        thread.join()
    ward.bo.answer(others.pop())  # From a tab that was left open on the closed round.
    assert len(ward.exported()) == 3 and whole(ward) and len(ward.tasks()) == 2
    assert [task["data"] for task in site.tasks(ward.projects()[0])] == [t["data"] for t in old]


@pytest.mark.parametrize("server", ["team", "site"])
def test_a_project_whose_settings_were_edited_is_still_collected(open_ward, request, server):
    ward = open_ward(request.getfixturevalue(server), photos=3)
    project, (answered, excluded, _) = ward.project, ward.tasks()
    ward.run("exclude", excluded["data"]["name"])
    plain = labeling_config("wound").replace("no_wound", "other")
    edits = {
        "description": "Mine",
        "title": "Feet",
        "label_config": plain,
        "maximum_annotations": 3,
    }
    edits |= {"show_collab_predictions": False, "skip_queue": "REQUEUE_FOR_ME"}
    ward.ann.call("PATCH", f"projects/{project}/", edits).raise_for_status()
    ward.ann.answer(answered)
    assert len(ward.exported()) == 1 and ward.projects() == [project] and whole(ward)
    now = ward.server.call("GET", f"projects/{project}/")
    assert now["title"] == "Feet" and now["description"].endswith("Mine")
    assert "no_wound" in now["label_config"] and now["skip_queue"] == "IGNORE_SKIPPED"


def test_a_config_that_cannot_be_put_back_stops_nothing(open_ward, team):
    ward = open_ward(team)
    polygon = '<PolygonLabels name="edge" toName="image"><Label value="wound"/></PolygonLabels>'
    config = (
        labeling_config("wound")
        .replace("no_wound", "other")
        .replace("<Image ", f"{polygon}<Image ")
    )
    ward.ann.call("PATCH", f"projects/{ward.project}/", {"label_config": config}).raise_for_status()
    ward.ann.answer(ward.tasks()[0], [POLYGON])
    assert "label_config was changed" in ward.run("status").stderr
    assert whole(ward) and len(ward.offered()) == 2


def test_an_adopted_task_that_takes_a_deleted_ones_id_labels_its_own_photo(open_ward, team):
    ward = open_ward(team, photos=1)
    client, theirs = StudioScreen(ward.workspace, print).client, team.project()
    adopt(ward.workspace, client, theirs, [], False)
    (first,) = team.upload(theirs, [ward.new_photo()])
    ward.status()
    ward.ann.delete(f"tasks/{first['id']}/")
    (second,) = team.upload(theirs, [ward.new_photo()])
    mask, (brush,) = stroke(0)
    brush |= {"from_name": "pinsel", "value": {**brush["value"], "brushlabels": ["Wunde"]}}
    ward.ann.answer(second, [brush])
    (record,) = ward.exported().values()
    assert first["id"] == second["id"] and (record["mask"] == mask).all()
    assert record["name"] == second["data"]["bild"].rpartition("-")[2]


def test_a_refusal_by_label_studio_stops_no_status_export_or_report(open_ward, team, monkeypatch):
    def refuse(*_, **__):
        raise Refused("Label Studio refused (500).", 500)

    ward = open_ward(team)
    ward.ann.answer(ward.tasks()[0])
    ward.status()
    ward.ann.delete(f"projects/{ward.project}/")
    with monkeypatch.context() as patch:
        before_each_import(patch, refuse)
        assert "may not be shown in full" in ward.run("status").stderr
        patch.setattr(Client, "tasks", refuse)
        assert len(ward.exported()) == 1 and "ledger alone" in ward.run("report").stderr
    ward.status()
    assert whole(ward)


def test_an_idle_sync_reads_no_photo(open_ward, site, monkeypatch):
    ward = open_ward(site)
    (screen := StudioScreen(ward.workspace, pytest.fail)).sync()
    with monkeypatch.context() as patch:
        patch.setattr(Client, "call", pytest.fail)
        patch.setattr(ward.workspace.ledger, "_histories", pytest.fail)
        screen.sync()
    ward.ann.answer(task := ward.tasks()[0])
    screen.sync()
    assert ward.workspace.ledger.history(task["data"]["photo"]).finish


def refreshed(ward, task, number):
    photo, mask = task["data"]["photo"], stroke(number)[0]
    return propose(ward.workspace.ledger, photo, mask, Kind.REFRESHED), mask


@pytest.mark.parametrize("server", ["team", "site"])
def test_a_refresh_keeps_its_task_and_an_answer_names_what_was_seen(open_ward, request, server):
    ward = open_ward(request.getfixturevalue(server), photos=5)
    near, _, opened_early, answered_early, later = before = ward.tasks()
    masks = [refreshed(ward, task, n)[1] for n, task in enumerate(before) if task != before[1]]
    ward.ann.answer(answered_early, accept=False)
    ward.status()
    after = ward.tasks()
    assert [task["id"] for task in after] == [task["id"] for task in before]
    assert after[0]["predictions"] == near["predictions"] and len(after[4]["predictions"]) == 1
    for task in (near, opened_early, after[4]):
        ward.ann.answer(task)
    records, ledger = ward.exported(), ward.workspace.ledger
    for task in (near, opened_early):
        first = ledger.history(task["data"]["photo"]).proposals[0]
        assert (records[task["data"]["name"]]["mask"] == ledger.label(first.label)).all()
    assert (records[later["data"]["name"]]["mask"] == masks[-1]).all()
    assert {record["method"] for record in records.values()} == {"as proposed"}
    assert [task["id"] for task in ward.offered()] == [before[1]["id"]]
