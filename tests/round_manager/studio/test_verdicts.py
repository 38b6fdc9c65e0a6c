"""A verdict is what its reviewer saw: on a stock Label Studio, which has no script to help."""

import numpy as np
import pytest

from label_config.results import write_no_wound
from label_config.shapes import Box
from person import POLYGON, Person, stroke
from ward import SIZE

BOX = {
    "id": "drawn",
    "from_name": "box",
    "to_name": "image",
    "type": "rectanglelabels",
    "value": {**vars(Box(10, 10, 30, 30)), "rectanglelabels": ["box"]},
}


def shown(task):
    return task["predictions"][0]["result"]


@pytest.mark.parametrize("collected", [True, False])
def test_an_edit_of_anothers_annotation_is_the_editors(open_ward, team, collected):
    ward = open_ward(team, photos=1, reviewers=2)
    ann, bo, (mask, painted) = ward.ann, ward.bo, stroke(0)
    annotation = ann.answer(ann.next(ward.project))
    if collected:
        ward.status()
    bo.edit(annotation, result=painted, lead_time=8)
    assert ward.exported() == {} and bo.next(ward.project) is None

    if not collected:  # Ann's answer was overwritten before it was read, so she is asked again.
        ann.answer(ann.next(ward.project))
        ward.status()
    assert bo.next(ward.project) is None
    ann.answer(ann.next(ward.project))
    (record,) = ward.exported().values()
    assert np.array_equal(record["mask"], mask)
    assert (record["method"], record["made_by"]) == ("painted", bo.email)
    assert record["accepted_by"] == [bo.email, ann.email]


def test_a_star_or_a_bulk_action_accepts_nothing(open_ward, team):
    ward = open_ward(team, reviewers=2)
    annotation = ward.ann.answer(ward.tasks()[0])
    ward.status()
    ward.bo.edit(annotation, ground_truth=True)
    ward.bo.action(ward.project, "predictions_to_annotations")
    assert "made in bulk" in ward.run("status").stderr
    assert ward.exported() == {} and len(ward.offered()) == 2
    assert not any(
        look.verdict.reviewer == ward.bo.email
        for h in ward.workspace.ledger.histories()
        for look in h.valid
    )


def test_an_upload_that_is_answered_at_once_is_saved_on_its_own_photo(open_ward, team):
    ward = open_ward(team, photos=1)
    first, second = team.upload(ward.project, [ward.new_photo(), ward.new_photo()])
    ward.run("add", ward.new_photo())
    mask, painted = stroke(0)
    for _ in range(2):
        ward.ann.answer(first, painted)
    (record,) = ward.exported().values()
    assert record["name"] == "1.jpg" and np.array_equal(record["mask"], mask)
    assert (record["method"], record["model"]) == ("painted", None)
    ward.run("next")
    assert sorted(task["data"]["name"] for task in ward.offered()) == ["0.jpg", "2.jpg", "3.jpg"]
    assert team.call("GET", f"tasks/{second['id']}/")["data"] == second["data"]


def test_a_page_whose_task_id_went_to_another_photo_saves_nothing_there(open_ward, team):
    if not (team.data / "label_studio.sqlite3").exists():
        pytest.skip("Only SQLite gives an id out twice.")
    ward = open_ward(team, photos=1)
    (proposed,), (uploaded,) = ward.tasks(), team.upload(ward.project, [ward.new_photo()])
    ward.run("exclude", "0.jpg")
    for task in (uploaded, proposed):
        ward.ann.delete(f"tasks/{task['id']}/")
    ward.run("add", ward.new_photo())
    assert [task["id"] for task in ward.tasks()] == [proposed["id"], uploaded["id"]]
    assert ward.ann.submit(proposed).status_code == 400
    ward.ann.answer({**proposed, "predictions": []}, shown(proposed))  # As from a draft.
    ward.ann.answer(uploaded, stroke(0)[1])
    assert ward.exported() == {} and len(ward.offered()) == 2


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda _: [], "nothing is marked"),
        (lambda _: [BOX], "was not confirmed"),
        (lambda mask: [*mask, BOX], "was not confirmed"),
        (lambda _: [POLYGON], "polygon region"),
        (lambda mask: mask + write_no_wound(SIZE), "says no wound but has a mask"),
    ],
)
def test_an_unclear_accept_is_void_and_the_photo_returns_saying_why(open_ward, team, result, cause):
    ward = open_ward(team, photos=1)
    task = ward.ann.next(ward.project)
    ward.ann.answer(task, result(shown(task)))
    assert ward.exported() == {}
    again = ward.ann.next(ward.project)
    assert cause in again["data"]["note"] and shown(again) == shown(task)


@pytest.mark.parametrize("task", ["wound", "dfu"])
def test_a_bare_photo_is_no_negative_until_the_reviewer_says_so(open_ward, team, task):
    ward = open_ward(team, photos=1, task=task)
    while "No proposal" not in (page := ward.ann.next(ward.project))["data"]["note"]:
        ward.ann.answer(page, accept=False)
        ward.run("next")
    assert shown(page) == []
    ward.ann.answer(page)
    assert ward.exported() == {}
    healthy = [
        {**write_no_wound(SIZE)[0], "from_name": "diagnosis", "value": {"choices": ["healthy"]}}
    ]
    ward.ann.answer(ward.ann.next(ward.project), healthy if task == "dfu" else write_no_wound(SIZE))
    (record,) = ward.exported().values()
    assert (record["boxes"], record["method"], record["made_by"]) == ([], "cleared", ward.ann.email)


def test_an_empty_label_is_accepted_only_where_the_screen_says_so(open_ward, team):
    ward = open_ward(team, photos=1, reviewers=2)
    ward.ann.answer(task := ward.tasks()[0], write_no_wound(SIZE))
    ward.bo.answer(task, accept=False)
    ward.status()
    second = ward.bo.next(ward.project)
    assert shown(second) == [] and "No wound found" in second["data"]["note"]
    ward.bo.answer(second)
    (record,) = ward.exported().values()
    assert (record["method"], record["made_by"]) == ("cleared", ward.ann.email)


def test_a_deleted_annotation_is_withdrawn_but_a_deleted_task_or_project_loses_nothing(
    open_ward, team
):
    ward = open_ward(team, photos=3)
    tasks = ward.tasks()
    annotations = [ward.ann.answer(task) for task in tasks]
    assert len(ward.exported()) == 3
    ward.bo.delete(f"annotations/{annotations[0]}/")
    ward.bo.delete(f"tasks/{tasks[1]['id']}/")
    assert ward.exported().keys() == {task["data"]["name"] for task in tasks[1:]}
    assert ward.ann.next(ward.project)["id"] == tasks[0]["id"]
    ward.bo.delete(f"projects/{ward.project}/")
    assert len(ward.exported()) == 2
    ward.ann.answer(ward.ann.next(ward.project))
    ward.run("next")
    ward.bo.action(ward.projects()[0], "delete_tasks_annotations")
    assert len(ward.exported()) == 2
    assert ward.ann.next(ward.project)["data"]["name"] == tasks[0]["data"]["name"]
    assert [row["finished"] for row in ward.status()["rounds"]] == [3, 2]


def test_reopen_shows_the_discarded_mask_and_keeps_how_a_label_was_made(open_ward, team):
    ward = open_ward(team)
    (discarded, corrected), base = ward.tasks(), ward.status()["model"]
    ward.ann.answer(discarded, accept=False)
    ward.ann.answer(corrected, stroke(0)[1])
    ward.run("next")
    for task in (discarded, corrected):
        ward.run("reopen", task["data"]["name"])
    ward.ann.answer(discarded)
    assert "has been reopened" in ward.run("status").stderr
    first = ward.bo.next(ward.project)
    assert shown(first)[0]["value"] == shown(discarded)[0]["value"]
    ward.bo.answer(first)
    ward.bo.answer(ward.bo.next(ward.project))
    records = ward.exported()
    made = [
        (r["method"], r["made_by"], r["model"])
        for r in (records[t["data"]["name"]] for t in (discarded, corrected))
    ]
    assert made == [("as proposed", None, base), ("painted", ward.ann.email, base)]
    assert [row["finished"] for row in ward.status()["rounds"]] == [1, 2]


@pytest.mark.parametrize("server", ["team", "site"])
def test_only_the_last_named_judge_gets_a_dispute(open_ward, request, server, tmp_path):
    ward = open_ward(server := request.getfixturevalue(server), photos=1, reviewers=2)
    ann, bo, project, (mask, painted) = ward.ann, ward.bo, ward.project, stroke(0)
    ann.answer(ann.next(project), painted)
    bo.answer(bo.next(project))
    ward.status()
    bo.answer(bo.next(project), accept=False)
    assert ward.status()["disputed"] == ["0.jpg"]

    ward.run("settle", ann.email)
    anns = ann.next(project)
    assert bo.next(project) is None
    ward.run("settle", bo.email)
    newcomer = Person.at(server, "newcomer")
    if "Wound-Rounds" in server.api.get("users/").headers:  # Not even until the next sync.
        assert newcomer.next(project) is None and newcomer.web.get("/review").status_code == 200
    ann.answer(anns)
    assert f"only {bo.email} may settle it" in ward.run("status").stderr
    assert ward.exported() == {} and ann.next(project) is newcomer.next(project) is None

    bo.answer(bo.next(project))
    (record,) = ward.exported().values()
    assert np.array_equal(record["mask"], mask)
    assert [record[key] for key in ("method", "made_by", "settled_by")] == [
        "painted",
        ann.email,
        bo.email,
    ]
    (card,) = tmp_path.glob("out-*/DATA_CARD.md")
    assert "that a judge settled | 1" in card.read_text("utf-8")
    ward.run("report")
    page = (ward.workspace.root / "report.html").read_text("utf-8")
    assert "A judge settled 1" in page and f"painted, settled by {bo.email}" in page
