"""A team's stock Label Studio, whose editor has no review script, stores what was meant."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from label_config.results import read_wounds
from label_config.shapes import Box, bounding_box, region_boxes, union
from ml_backend.models.metrics import dice
from ml_backend.photos.pictures import encode_jpeg
from round_manager.samples import draw_sample
from round_manager.studio.adoption import adopt, gather
from round_manager.studio.client import Client
from round_manager.workspace.creation import create_workspace
from running import Up, copy_database, eventually, exported, refusal
from servers import PASSWORD, s3_server
from stock_page import StockPage
from team import OTHER_EDITION, Team
from ward import Ward

SIZE = (800, 600)
FRENCH = """<View>
  <Image name="photo" value="$image"/>
  <Labels name="quoi" toName="photo"><Label value="Plaie"/><Label value="Règle"/></Labels>
  <Rectangle name="cadre" toName="photo" smart="true"/>
  <Brush name="pinceau" toName="photo" smart="false"/>
</View>"""


def mask_of(results):
    return union((wound.mask for wound in read_wounds(results, SIZE)), SIZE)


@pytest.fixture(scope="module")
def serving(team, tmp_path_factory):
    """`serve`, on three photos."""
    folder = tmp_path_factory.mktemp("stock")
    (folder / "photos").mkdir()
    for seed in range(3):
        (folder / f"photos/{seed}.jpg").write_bytes(encode_jpeg(draw_sample(seed, wounds=1)[0]))
    with Up(folder / "feet", folder / "photos", "--label", "plaie", team=team) as up:
        up.own_project = up.prepared().project()
        yield up


def test_smart_boxes_and_a_discard_in_the_stock_editor(serving, team, open_page, tmp_path):
    project = serving.own_project
    page = open_page(serving, start=f"/projects/{project}/data?labeling=1", kind=StockPage)
    assert page.wait_for_photo()["name"] == "0.jpg" and page.size == SIZE
    assert page.smart_box(bounding_box(draw_sample(0, wounds=1)[1]).grown(0.1), "box")
    page.submit()  # With the new mask on screen, and not confirmed.

    assert page.wait_for_photo(after="0.jpg")["name"] == "1.jpg"
    proposed, missed = mask_of(team.tasks(project)[1]["predictions"][0]["result"]), []
    for box in (Box(10, 400, 90, 90), Box(690, 100, 90, 90)):
        missed.append(mask_of(page.smart_box(box, "box")))
        page.confirm()
    page.smart_box(Box(10, 100, 90, 90), "box")
    page.reject()
    page.submit()

    page.page.goto(f"{team.url}/projects/{project}/data?task={team.tasks(project)[2]['id']}")
    assert page.wait_for_photo()["name"] == "2.jpg"
    page.page.get_by_role("checkbox", name="discard").check()
    page.submit()

    ((name, (mask, record)),) = exported(serving, tmp_path / "out").items()
    assert (name, record["method"]) == ("1.jpg", "boxed") and all(map(np.any, missed))
    assert np.array_equal(mask, union([proposed, *missed], SIZE))
    page.page.goto(f"{team.url}/projects/{project}/data?labeling=1")
    again = page.wait_for_photo()
    assert again["name"] == "0.jpg" and serving.status()["waiting"] == 1
    page.says("was not confirmed")
    page.smart_box(bounding_box(draw_sample(0, wounds=1)[1]).grown(0.1), "box")
    page.type("Control+z")  # The box goes, and its mask stays on screen.
    assert len(page.submit()["result"]) == 2 and serving.status()["finished"] == 1
    page.page.goto(f"{team.url}/projects/{project}/data?labeling=1")
    page.wait_for_photo()
    page.says("a new mask was offered")
    redone = mask_of(page.smart_box(bounding_box(draw_sample(0, wounds=1)[1]).grown(0.1), "box"))
    page.confirm_on_the_photo(bounding_box(redone))
    page.submit()
    assert np.array_equal(exported(serving, tmp_path / "again")["0.jpg"][0], redone)


def test_a_project_that_is_connected_by_hand(serving, team, open_page, tmp_path):
    scenes = [draw_sample(seed, wounds=1) for seed in (10, 11)]
    for number, (pixels, _) in enumerate(scenes):
        (tmp_path / f"main-{number}.jpg").write_bytes(encode_jpeg(pixels))
    team.upload(project := team.project(FRENCH), sorted(tmp_path.glob("*.jpg")))
    backend = team.connect(project, serving)
    team.retrieve_predictions(project)
    for task, (_, truth) in zip(team.tasks(project), scenes, strict=True):
        (prediction,) = task["predictions"]
        assert dice(mask_of(prediction["result"]), truth) > 0.8 and "Plaie" in str(prediction)

    page = open_page(serving, start=f"/projects/{project}/data?labeling=1", kind=StockPage)
    page.wait_for_photo()
    page.submit()
    page.wait_for_photo(after="main-0")
    assert page.smart_box(Box(10, 400, 90, 90), "Règle") == []
    (wound,) = region_boxes(scenes[1][1])
    assert dice(mask_of(page.smart_box(wound.grown(0.1), "Plaie")), scenes[1][1]) > 0.8
    page.submit()  # The new mask is not confirmed, so this photo must not count as finished.

    team.api.post(f"ml/{backend['id']}/train").raise_for_status()
    eventually(lambda: "Round 1 is open" in serving.output, 300)
    assert "no new outline was confirmed" in serving.output
    names = exported(serving, tmp_path / "out").keys()
    assert names & {"main-0.jpg", "main-1.jpg"} == {"main-0.jpg"}
    assert serving.status()["rounds"][1]["training"] == len(names)

    unclear = team.connect(team.project(FRENCH.replace("Plaie", "Escarre")), serving)
    team.api.post(f"ml/{unclear['id']}/train").raise_for_status()
    assert re.search(r"Start Training: .* Escarre, Règle.*--label", serving.output)


def test_workspaces_and_closed_rounds_are_told_apart(open_ward, team):
    ward = open_ward(team, photos=2)
    first, late = ward.tasks()
    ward.ann.answer(first)
    ward.run("next")
    titles = [team.call("GET", f"projects/{each}/")["title"] for each in ward.projects()]
    mark = f"{ward.workspace.ledger.settings().id[:4]} workspace"
    assert titles == [f"Closed: round 0 · {mark}", f"Wound Rounds: round 1 · {mark}"]
    assert ward.bo.next(ward.projects()[0]) is None and ward.bo.next(ward.project)
    assert team.api.get(team.api.base_url.join(late["data"]["image"])).is_success
    ward.ann.answer(late)
    assert len(ward.exported()) == 2


@pytest.mark.parametrize("page", ["/projects", "/projects/3/data", "/nowhere"])
def test_the_address_of_a_page_is_named_as_the_cause(team, tmp_path, page):
    line = refusal("serve", cwd=tmp_path, env={**team.env, "LABEL_STUDIO_URL": team.url + page})
    assert line.endswith("sub-path that it has." if page == "/nowhere" else f" to {team.url}.")


def test_an_edition_that_imports_in_the_background_is_waited_for(shared_up, tmp_path, monkeypatch):
    copy_database(shared_up, tmp_path / "data")
    with Team.running(tmp_path, shared_up.access, changes=OTHER_EDITION) as other:
        for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
            monkeypatch.setenv(name, other.env[name])
        ward = Ward(other, tmp_path, photos=2)
        assert other.call("GET", f"projects/{ward.project}/imports/2/")["status"] == "completed"
        assert [len(task["predictions"]) for task in ward.tasks()] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("presign", [True, False])
def test_photos_in_s3_are_read_through_label_studio(team, samples, tmp_path, presign):
    names, project = ["paw é/1.jpg", "gone.jpg"], team.project()
    with s3_server(tmp_path) as s3:
        s3.create_bucket(Bucket="ward")
        for name, photo in zip(names, sorted((samples / "photos").iterdir()), strict=False):
            s3.upload_file(photo, "ward", name)
        storage = {"project": project, "bucket": "ward", "s3_endpoint": s3.meta.endpoint_url}
        storage |= {"aws_access_key_id": "clinic", "aws_secret_access_key": PASSWORD}
        storage |= {"presign": presign, "use_blob_urls": True, "recursive_scan": True}
        team.call("POST", f"storages/s3/{team.call('POST', 'storages/s3/', storage)['id']}/sync")
        s3.delete_object(Bucket="ward", Key="gone.jpg")
        workspace, client, said = create_workspace(tmp_path / "w"), Client(team.url, team.token), []
        adopt(workspace, client, project, [], False)
        gather(workspace, client, project, said.append)
    ((name, photo),) = workspace.ledger.paths().items()
    assert name == names[0] and len(said) == 1 and "Check the project's storage" in said[0]
    assert workspace.original(photo).read_bytes() == (samples / "photos/drawn-00.jpg").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["postgresql", "nginx"])
def test_the_team_tests_pass_on_postgresql_and_under_a_sub_path_with_tls(kind):
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("stock", "team", "verdicts")]
    done = subprocess.run([sys.executable, "-m", "pytest", "-qx", f"--team={kind}", *files])
    assert done.returncode == 0
