"""Against a real Label Studio that the product did not start."""

import json
import shutil
import time
from dataclasses import asdict

import jwt
import numpy as np
import pytest

from label_config.results import read_wounds
from label_config.rle import mask_to_rle
from label_config.shapes import bounding_box
from ml_backend.errors import UserError
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import read_mask
from round_manager.backend import create_predictor
from round_manager.studio.adoption import adopt, gather
from round_manager.studio.client import Client
from round_manager.workspace.creation import create_workspace
from running import Up, eventually, free_port, refusal, run
from team import CONFIG, PLAIN, SECRET_KEY


def region(control, kind, label, **value):
    size = {"original_width": 800, "original_height": 600}
    return {
        "from_name": control,
        "to_name": "foto",
        "type": kind,
        **size,
        "value": {**value, kind: [label]},
    }


def test_both_kinds_of_token_work_and_an_expired_one_is_named(team, samples, tmp_path):
    team.call(
        "POST", "jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
    )
    personal = team.call("POST", "token/", {})["token"]
    claims = jwt.decode(personal, SECRET_KEY, ["HS256"])
    expired = jwt.encode({**claims, "exp": int(time.time()) - 60}, SECRET_KEY)
    here = ("-w", tmp_path / "workspace")

    def using(token):
        return {**team.env, "LABEL_STUDIO_API_KEY": token}

    run("add", samples / "photos/drawn-00.jpg", *here, env=using(personal))
    for token in (personal, team.token):
        status = json.loads(run("status", "--json", *here, env=using(token)).stdout)
        assert (status["waiting"], status["ledger_alone"]) == (1, False)
    client = Client(team.url, personal)
    client._http.auth._header = f"Bearer {expired}"  # As five minutes after the last refresh.
    assert team.access["email"] in client.users().values()
    for token in (expired, "0" * 40):
        line = refusal("status", *here, env=using(token))
        assert "expired" in line and "LABEL_STUDIO_API_KEY" in line and token not in line
    assert "ledger alone" in run("status", *here).stderr
    assert team.url in refusal("up", *here)
    stored = b"".join(p.read_bytes() for p in (tmp_path / "workspace").iterdir() if p.is_file())
    assert personal.encode() not in stored and team.token.encode() not in stored


def test_a_workspace_is_not_sent_to_another_server_unasked(team, shared_up, tmp_path):
    here, projects = ("-w", create_workspace(tmp_path / "new").root), team.call("GET", "projects/")
    assert "ledger alone" in run("status", *here, env=team.env).stderr
    assert team.call("GET", "projects/")["count"] == projects["count"]
    assert "--move" in refusal("status", "-w", shared_up.root, env=team.env)


@pytest.mark.slow
def test_an_adopted_project_is_read_and_never_changed(team, samples, tmp_path, open_page):
    project = team.project(CONFIG)
    elsewhere = [
        {"bild": f"ftp://elsewhere.invalid/{n}.jpg"} for n in range(500)
    ]  # They fill the first page.
    team.call("POST", f"projects/{project}/import", elsewhere)
    tasks = team.upload(project, sorted((samples / "photos").iterdir())[:6])
    truth = [read_mask(samples / f"masks/drawn-0{n}.png") for n in range(6)]
    ruler = np.zeros((600, 800), bool)
    ruler[:20] = True
    box = asdict(bounding_box(truth[2]).scaled(100 / 800, 100 / 600))
    results = [
        [
            region("pinsel", "brushlabels", "Wunde", format="rle", rle=mask_to_rle(truth[0])),
            region("pinsel", "brushlabels", "Lineal", format="rle", rle=mask_to_rle(ruler)),
        ],
        [region("rand", "polygonlabels", "Wunde", points=[[10, 10], [50, 10], [50, 50], [10, 50]])],
        [region("rahmen", "rectanglelabels", "Wunde", **box)],
        [],
    ]
    for task, result in zip(tasks, results, strict=False):
        team.call("POST", f"tasks/{task['id']}/annotations/", {"result": result})
    team.call("POST", f"tasks/{tasks[4]['id']}/annotations/", {"result": [], "was_cancelled": True})

    def their_work():
        second_page = {"project": project, "fields": "all", "page": 2, "page_size": 500}
        return team.call("GET", f"projects/{project}/"), [
            (
                task["data"],
                task["updated_at"],
                task["predictions"],
                [a["result"] for a in task["annotations"]],
            )
            for task in team.call("GET", "tasks/", params=second_page)["tasks"]
        ]

    before = their_work()

    unclear = refusal(
        "serve", "--project", project, "--port", free_port(), cwd=tmp_path, env=team.env
    )
    assert "Lineal, Wunde" in unclear and "--label" in unclear and not any(tmp_path.iterdir())
    options = ("--label", "Wunde", "--unmarked-is-healthy")
    with Up(tmp_path / "workspace", "--project", project, *options, team=team) as up:
        assert up.output.count("is not an upload") == 500
        status = up.status()
        assert (status["photos"], status["finished"], status["waiting"]) == (6, 3, 3)
        shown = {task["data"]["name"]: task for task in up.tasks()}
        (outlined,) = read_wounds(shown["drawn-02.jpg"]["predictions"][0]["result"], (800, 600))
        assert dice(outlined.mask, truth[2]) > 0.85

        page = open_page(up, start=f"/projects/{up.project()}/data?labeling=1")
        page.page.wait_for_function("window.Htx?.annotationStore?.selected?.regions.length")
        page.page.wait_for_timeout(1500)
        assert page.size == (800, 600) and "Submit accepts" in page.page.inner_text("body")
        page.page.keyboard.press("Control+Enter")
        eventually(lambda: up.status()["finished"] == 4)
        assert their_work() == before

        page.upload(up.project(), samples / "photos/drawn-07.jpg")
        eventually(lambda: up.tasks()[-1]["data"].get("name") == "drawn-07.jpg")
        assert up.tasks()[-1]["predictions"][0]["result"]

        team.call("POST", f"tasks/{tasks[5]['id']}/annotations/", {"result": results[1]})
        up.run("export", tmp_path / "out")
        masks = [read_mask(tmp_path / f"out/masks/drawn-0{n}.png") for n in (0, 1, 3, 5)]
        assert np.array_equal(masks[0], truth[0]) and not masks[2].any()
        assert masks[1].sum() == masks[3].sum() == pytest.approx(320 * 240, rel=0.01)

        request = {"tasks": tasks[4:5], "label_config": CONFIG}
        (answer,) = up.backend.post("/predict", json=request).json()["results"]
        names = [(r["from_name"], r["to_name"], r["value"][r["type"]]) for r in answer["result"]]
        assert names == [("pinsel", "foto", ["Wunde"]), ("rahmen", "foto", ["Wunde"])]
        assert team.token not in up.output and up.access["backend_password"] not in up.output


def test_an_adopted_project_is_read_anew_with_other_labels(open_ward, team):
    tissues = ("Granulation", "Slough", "Necrosis", "Periwound")
    labels = "".join(f'<Label value="{name}"/>' for name in tissues)
    project = team.project(
        CONFIG.replace('<Label value="Lineal"/>', "").replace('<Label value="Wunde"/>', labels)
    )
    ward = open_ward(team, photos=1)
    first, second, empty = team.upload(project, [ward.new_photo() for _ in range(3)])

    def square(label, left):
        points = [[left, 0], [left + 25, 0], [left + 25, 50], [left, 50]]
        return region("rand", "polygonlabels", label, points=points) | {"id": label}

    box = region("rahmen", "rectanglelabels", "Slough", x=50, y=50, width=25, height=25)
    results = [square("Slough", 0), square("Periwound", 25)], [square("Slough", 0), box], []
    for task, result in zip((first, second, empty), results, strict=True):
        team.call("POST", f"tasks/{task['id']}/annotations/", {"result": result})

    def read(*named):
        adopt(ward.workspace, client := Client(team.url, team.token), project, named, False)
        return gather(ward.workspace, client, project, print)

    with pytest.raises(UserError, match=r"Granulation, Necrosis, Periwound, Slough.*--label"):
        read()
    assert "Dropped: Granulation, Necrosis, Slough" in read("Periwound")
    assert ward.exported().keys() == {"1.jpg"} and ward.exported()["1.jpg"]["mask"][0, 40]
    assert "1 left unlabelled, having no mark" in read("Slough", "Necrosis")
    finished = ward.exported()
    assert finished.keys() == {"1.jpg"} and finished["1.jpg"]["mask"][0, :41].tolist() == [
        1
    ] * 40 + [0]
    (boxed,) = [h.waiting for h in ward.workspace.ledger.histories() if h.photo.name == "2.jpg"]
    proposed = ward.workspace.ledger.label(boxed.label)
    assert proposed[:60, :40].all() and proposed[60:90, 80:120].any()


def test_predictions_that_take_too_long_are_delivered_later_and_once(
    team, samples, tmp_path, monkeypatch
):
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.setenv(name, team.env[name])
    monkeypatch.setattr("ml_backend.predictor.PATIENCE", -1)
    tasks = team.upload(project := team.project(), sorted((samples / "photos").iterdir())[:3])
    predictor = create_predictor(create_workspace(tmp_path / "workspace"), print)
    assert predictor.answer(tasks[:2], PLAIN) == [[], []]
    assert predictor.answer(tasks, PLAIN) == [[], [], []]
    eventually(lambda: team.tasks(project)[2]["predictions"])
    for number, task in enumerate(team.tasks(project)):
        (prediction,) = task["predictions"]
        (wound,) = read_wounds(prediction["result"], (800, 600))
        assert dice(wound.mask, read_mask(samples / f"masks/drawn-0{number}.png")) > 0.85


@pytest.mark.parametrize("count", [3, pytest.param(1000, marks=pytest.mark.slow)])
def test_retrieve_predictions_through_a_backend_connected_by_hand(team, samples, tmp_path, count):
    photo = shutil.copy(samples / "photos/drawn-00.jpg", tmp_path / "paw + 50% #2 é.jpg")
    (first,) = team.upload(project := team.project(), [photo])
    team.call("POST", f"projects/{project}/import", [first["data"]] * (count - 1))
    with Up(tmp_path / "workspace", photo, team=team) as up:
        team.connect(project, up)
        for _ in range(2):
            team.retrieve_predictions(project)

        def predictions():
            return team.call("GET", f"projects/{project}/")["total_predictions_number"]

        eventually(lambda: time.sleep(count / 200) or predictions() >= count, 900)
    assert [len(task["predictions"]) for task in team.tasks(project)] == [1] * count
