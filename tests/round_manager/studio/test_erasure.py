"""A removed patient, with the real Label Studio."""

import base64
import shutil
import signal
import zipfile

import pytest

from kills import command
from ml_backend.errors import UserError
from ml_backend.photos.pictures import content_hash, encode_jpeg
from person import Person, stroke
from round_manager.samples import draw_sample
from round_manager.workspace.folder import Workspace
from running import eventually, refusal

NAME = "Bellamy"


def upload(person, project, path, **query):
    files = {path.name: (path.name, path.read_bytes())}
    person.call("POST", f"projects/{project}/import", files=files, params=query).raise_for_status()


def traces(folder, needles):
    """The files below a folder that have one of these in their name or content, zips included."""
    found = []
    for path in folder.rglob("*"):
        content = str(path.relative_to(folder)).encode() + (
            path.read_bytes() if path.is_file() else b""
        )
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content += b"".join(map(archive.read, archive.namelist()))
        found += [(str(path), what) for what, needle in needles.items() if needle in content]
    return found


def kill(function, *arguments):
    assert command(*arguments, killed_at=function)[0] == -signal.SIGKILL


@pytest.mark.parametrize("running", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_no_byte_of_a_removed_patient_is_left(start_up, tmp_path, running):
    (own := tmp_path / "own").mkdir()
    (clinic := tmp_path / "clinic").mkdir()
    names = [f"{NAME}-{number}.jpg" for number in range(4)]
    paths = [own / name for name in (*names, "other.jpg")]
    for number, path in enumerate(paths):
        path.write_bytes(encode_jpeg(draw_sample(number, (320, 240))[0]))
    rows = "".join(f"{name},P-{NAME}\n" for name in names)
    (sheet := own / "sheet.csv").write_text(f"photo,patient\n{rows}other.jpg,P-7\n")
    up = start_up(paths[0], root=clinic / "workspace")
    workspace, here, bo = Workspace(up.root), ("-w", up.root), Person(up, "bo@example.org")

    # Every way in: a folder, a colleague's upload, one with no task, and a killed `add`.
    upload(bo, project := up.project(), paths[1])
    upload(bo, project, paths[0], commit_to_project=False)
    eventually(lambda: len(workspace.ledger.paths()) == 2)
    assert command("add", own, "--sheet", sheet, *here)[0] == 0
    workspace.original(content_hash(paths[2])).unlink()
    kill("enter_photo", "add", paths[2], *here)
    assert any(up.root.glob(".intake-draft-*/*/*.jpg"))
    theirs = [task for task in up.tasks() if NAME in task["data"].get("name", "")]
    (uploaded,) = [task["data"]["image"] for task in up.tasks() if "photo" not in task["data"]]
    theirs.sort(key=lambda task: task["data"]["name"])
    for task in theirs[:2]:
        up.answer(task)
    draft = {"result": theirs[2]["predictions"][0]["result"], "lead_time": 3}
    up.api.post(f"tasks/{theirs[2]['id']}/drafts", json=draft).raise_for_status()
    assert command("next", *here)[0] == 0

    # Every way out: Label Studio's exports, ours, a killed one, the report, and a logged address.
    for form in ("JSON", "CSV"):
        up.api.get(f"projects/{project}/export", params={"exportType": form}).raise_for_status()
    up.api.post(f"projects/{project}/exports/", json={}).raise_for_status()
    assert command("export", own / "out", "--pseudonyms", *here)[0] == 0
    assert command("report", *here)[0] == 0
    kill("data_card", "export", clinic / "out", *here)
    assert any(clinic.glob(".out-draft-*/*/*/*.jpg"))
    assert bo.web.get(f"/no/such/{NAME}").status_code == 404

    photos = [content_hash(path) for path in paths[:4]]
    needles = {"name": NAME.encode(), "folded name": NAME.lower().encode()}
    for photo, path in zip(photos, paths, strict=False):
        needles[f"{path.name}'s original"] = path.read_bytes()[3000:3064]
        needles[f"{path.name}'s copy"] = workspace.review_copy(photo).read_bytes()[3000:3064]
        needles[f"{path.name}'s thumbnail"] = workspace.ledger.thumbnails()[photo][:64]
    needles["a picture in a page"] = b"base64," + base64.b64encode(b"\xff\xd8\xff")
    assert {what for _, what in traces(clinic, needles)} == needles.keys()

    assert "--sheet" in refusal("remove", "--patient", "P-8", *here)
    if not running:
        up.stop()
    remove = ("remove", "--patient", f"p-{NAME}", *here)
    kill("_account", *remove)
    if not running:  # Else `up` may have finished it.
        kill("refresh_key", *remove)
        kill("mark_purged", *remove)
    assert "If they were removed" in refusal(*remove)
    assert traces(clinic, needles) == []
    assert not [path for path in clinic.rglob("*") if path.stem in photos]
    if running:
        assert not bo.web.get(uploaded).is_success
        upload(bo, up.project(), paths[1])
        eventually(lambda: "a patient who was removed" in up.output)
        assert command("status", *here)[0] == 0
        assert [task["data"]["name"] for task in up.tasks()] == ["other.jpg"]
        up.stop()
        (clinic / "workspace.log").unlink()
        assert traces(clinic, needles) == []
    assert (
        "2 skipped"
        in up.run(
            "add", shutil.copytree(own, tmp_path / "again", ignore=lambda *_: ["out", *names[2:]])
        ).stdout
    )
    assert "2 added" in up.run("add", tmp_path / "again", "--again").stdout


def with_a_patient(ward, tmp_path):
    """Add a photo of the patient P1 through a colleague's upload."""
    upload(ward.bo, ward.project, path := ward.new_photo())
    (sheet := tmp_path / "sheet.csv").write_text(f"photo,patient\n{path.name},P1\n")
    ward.run("add", path, "--sheet", sheet)
    return path


def test_a_shared_server_loses_only_this_workspaces_files(open_ward, site, tmp_path):
    ward = open_ward(site, photos=1)
    path, ours = with_a_patient(ward, tmp_path), ward.project
    site.upload(theirs := site.project(), [path])
    ward.run("remove", "--patient", "P1")
    assert [task["data"]["name"] for task in site.tasks(ours)] == ["0.jpg"]
    assert [len(list(site.data.glob(f"media/upload/{n}/*"))) for n in (ours, theirs)] == [1, 1]
    assert ward.bo.call("POST", "wound-rounds/erasure", {}).status_code == 403


def test_the_files_that_a_stock_server_keeps_are_named_exactly(open_ward, team, tmp_path):
    ward = open_ward(team, photos=1)
    before = set(team.data.glob(f"media/upload/{ward.project}/*"))
    with_a_patient(ward, tmp_path)
    team.call("GET", f"projects/{ward.project}/export", params={"exportType": "JSON"})
    team.call("POST", f"projects/{ward.project}/exports/", {})
    lines = ward.run("remove", "--patient", "P1").stdout.splitlines()
    named = {path for line in lines if " " not in line for path in team.data.glob(line)}
    kept = {
        p for place in (f"media/*/{ward.project}", "export") for p in team.data.glob(f"{place}/*")
    }
    assert named == kept - before and len(named) == 5
    assert [task["data"]["name"] for task in ward.tasks()] == ["0.jpg"]


def test_a_model_that_learnt_from_them_never_returns(open_ward, site, tmp_path):
    ward = open_ward(site, photos=3)
    (sheet := tmp_path / "sheet.csv").write_text("photo,patient\n0.jpg,P1\n")
    ward.run("add", tmp_path / "photos", "--sheet", sheet)
    ledger, models = ward.workspace.ledger, []
    for name in ("0.jpg", "1.jpg"):
        (task,) = [task for task in ward.tasks() if task["data"]["name"] == name]
        ward.ann.answer(task, stroke(0)[1])
        ward.run("next")
        models.append(ledger.current_round().model)
    said = ward.run("remove", "--patient", "P1").stdout
    assert "removed: 1" in said and all(model in said for model in models)
    ward.run("next")
    assert ledger.current_round().model not in models
    assert "passed over" in ward.run("rollback").stdout
    assert ledger.current_round().model == ledger.settings().base
    with pytest.raises(UserError, match="removed"):
        ward.run("next", "--base", models[0])
