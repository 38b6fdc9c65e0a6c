"""`up` with the real Label Studio, over HTTP."""

import ipaddress
import shutil
import socket
import stat
from http.client import HTTPConnection

import httpx
import psutil
import pytest

from label_config.results import read_wounds
from ml_backend.models.metrics import dice
from person import Person
from round_manager.studio.launcher import BACKEND_HOST
from round_manager.studio.site.guards import banned_subnets
from running import eventually, refusal
from team import PLAIN


def test_only_loopback_listens_and_only_the_owner_reads_secrets(shared_up):
    parent = psutil.Process(shared_up.process.pid)
    addresses = [
        connection.laddr.ip
        for process in (parent, *parent.children(recursive=True))
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert len(addresses) == 2 and all(ipaddress.ip_address(ip).is_loopback for ip in addresses)
    for path in (shared_up.root, shared_up.root / "access.json"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


def test_strangers_get_nothing(shared_up):
    task = shared_up.tasks()[0]
    with httpx.Client(base_url=shared_up.access["backend_url"]) as stranger:
        assert stranger.get("/health").json() == {"status": "UP"}
        body = {"action": "START_TRAINING", "tasks": [task]}
        for route in ("/setup", "/predict", "/webhook"):
            for login in (None, ("wound-rounds", "guess")):
                assert stranger.post(route, json=body, auth=login).status_code == 401
    with httpx.Client(base_url=shared_up.url) as stranger:
        assert stranger.get(task["data"]["image"]).status_code == 401
        assert "login" in stranger.get("/review").headers["Location"]
        stranger.get("/user/signup/")
        form = {"email": "x@example.org", "password": "long enough words"}
        form["csrfmiddlewaretoken"] = stranger.cookies["csrftoken"]
        assert stranger.post("/user/signup/", data=form).status_code == 403
        assert stranger.get("/heidi-tips").json() == {}


def test_a_reviewer_gets_review_copies_alone_and_nothing_after_logging_out(shared_up):
    task, reviewer = shared_up.tasks()[0]["data"], Person(shared_up, "nosy@example.org")
    for folder in ("originals", "label-studio"):
        storage = {"project": shared_up.project(), "path": str(shared_up.root / folder)}
        assert not reviewer.call("POST", "storages/localfiles/", storage).is_success
    for path in ("access.json", f"originals/{task['photo']}", "review/../label-studio/.env"):
        assert reviewer.web.get("/data/local-files/", params={"d": path}).status_code == 404
    copy = reviewer.web.get(task["image"])
    assert copy.content == (shared_up.root / f"review/{task['photo']}.jpg").read_bytes()
    assert copy.headers["Content-Type"] == "image/jpeg"
    cookies = dict(reviewer.web.cookies)
    assert reviewer.web.get("/logout").is_redirect
    for address in (task["image"], "/api/projects/", "/review/progress"):
        assert httpx.get(shared_up.url + address, cookies=cookies).status_code == 401


def test_the_guard_against_private_addresses_stays_on(shared_up):
    def banned(address):
        return any(
            ipaddress.ip_address(address) in ipaddress.ip_network(n)
            for n in banned_subnets(BACKEND_HOST)
        )

    assert not banned(BACKEND_HOST)
    assert all(map(banned, ["127.0.0.3", "10.1.2.3", "192.168.1.1", "::1", "::ffff:7f00:2"]))
    if BACKEND_HOST != "127.0.0.1":
        hook = {"project": shared_up.project(), "url": f"{shared_up.url}/health"}
        answer = shared_up.api.post("webhooks/", json=hook)
        assert answer.status_code in (400, 403) and "reserved" in answer.text


def test_the_backend_proposes_for_each_task_in_order(shared_up):
    tasks = shared_up.tasks()
    unproposed = {"data": {"photo": tasks[0]["data"]["photo"]}}
    outside = {"data": {"image": "/etc/hostname", "photo": "../access.json"}}
    request = {"tasks": [*tasks, unproposed, outside], "params": {"context": None}}
    *answers, fresh, nothing = shared_up.backend.post("/predict", json=request).json()["results"]
    assert [a["result"] for a in answers] == [t["predictions"][0]["result"] for t in tasks]
    assert [r["value"] for r in fresh["result"]] == [r["value"] for r in answers[0]["result"]]
    assert fresh["score"] == pytest.approx(answers[0]["score"]) and nothing == []
    assert fresh["model_version"] == shared_up.status()["model"] and 0 < fresh["score"] <= 1
    assert [region["type"] for region in fresh["result"]][:2] == ["brushlabels", "rectanglelabels"]


def test_a_photo_in_local_storage_gets_a_proposal(shared_up):
    task = shared_up.tasks()[0]
    request = {"tasks": [{"data": {"bild": task["data"]["image"]}}], "label_config": PLAIN}
    (answer,) = shared_up.backend.post("/predict", json=request).json()["results"]
    found, shown = (read_wounds(r["result"], (800, 600))[0] for r in (answer, *task["predictions"]))
    assert dice(found.mask, shown.mask) > 0.9  # To that project, the review copy is an original.


def test_an_oversized_request_is_refused_before_its_body_is_sent(shared_up):
    request = shared_up.backend.post("/setup").request
    connection = HTTPConnection(request.url.host, request.url.port, timeout=30)
    headers = {"Authorization": request.headers["Authorization"], "Content-Length": str(2**30)}
    connection.request("POST", "/predict", headers=headers)
    assert connection.getresponse().status == 413


def test_a_prompt_alone_overwrites_the_proposed_region(shared_up):
    task = shared_up.tasks()[0]
    brush, box = task["predictions"][0]["result"][:2]
    request = {"tasks": [task], "params": {"context": {"result": [{**box, "id": "drawn"}]}}}
    (answer,) = shared_up.backend.post("/predict", json=request).json()["results"]
    (wound,) = read_wounds(answer["result"], (800, 600))
    assert wound.id == brush["id"] and wound.prompt.box and wound.mask.any()


def test_a_second_up_and_a_busy_port_are_refused(shared_up, samples, tmp_path):
    assert shared_up.url in refusal("up", "-w", shared_up.root)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        line = refusal("up", samples / "photos", "--port", port, "-w", tmp_path / "new")
    assert f"Port {port}" in line and "--port" in line and not (tmp_path / "new").exists()


def test_start_training_twice_runs_one_round_and_a_restart_resumes(start_up, samples, tmp_path):
    up = start_up(samples / "photos")
    first, flipped, garbled, drafted, *_ = up.tasks()
    draft = {"result": drafted["predictions"][0]["result"], "lead_time": 3}
    up.api.post(f"tasks/{drafted['id']}/drafts", json=draft).raise_for_status()
    up.answer(first)
    changed = up.answer(flipped)
    eventually(lambda: up.status()["finished"] == 2)
    up.api.patch(f"annotations/{changed['id']}/", json={"was_cancelled": True}).raise_for_status()
    brush = garbled["predictions"][0]["result"][0]
    up.answer(garbled, result=[{**brush, "value": {**brush["value"], "rle": [0, 0, 0, 4, 57, 0]}}])
    eventually(lambda: f"Task {garbled['id']}" in up.output)

    (backend,) = up.api.get("ml/", params={"project": up.project()}).json()
    for _ in range(2):
        up.api.post(f"ml/{backend['id']}/train", json={}).raise_for_status()
    assert up.backend.post("/predict", json={"tasks": [first]}).json()["results"][0]["result"]
    eventually(lambda: "Round 1 is open" in up.output, 600)
    before, tasks = up.status(), up.tasks()
    assert (before["round"], before["finished"], len(tasks)) == (1, 1, 7)

    up.answer(tasks[-1])
    children = psutil.Process(up.process.pid).children(recursive=True)
    up.stop()
    assert children and not any(child.is_running() for child in children)
    assert (up.status()["finished"], up.status()["ledger_alone"]) == (2, True)
    assert "round-manager up" in refusal("next", "-w", up.root)

    (up.root / "access.json").unlink()  # As its message advises, if it is damaged.
    moved = start_up(root=shutil.move(up.root, tmp_path / "moved"))
    assert moved.backend.post("/setup").json()["model_version"] == before["model"]
    assert [task["data"] for task in moved.tasks()] == [task["data"] for task in tasks]
    assert moved.api.get(moved.url + tasks[1]["data"]["image"]).status_code == 200
    (backend,) = moved.api.get("ml/", params={"project": moved.project()}).json()
    assert (backend["url"], backend["state"]) == (moved.access["backend_url"], "CO")


def test_deletions_in_label_studio_are_repaired_and_a_kill_leaves_no_server(start_up, samples):
    up = start_up(samples / "photos")
    done, excluded, deleted, *_ = up.tasks()
    up.answer(done)
    up.run("exclude", excluded["data"]["name"], "--reason", "blurred")
    assert sum(not task["is_labeled"] for task in up.tasks()) == 6
    up.api.delete(f"tasks/{deleted['id']}/").raise_for_status()
    assert up.status()["excluded"] == {excluded["data"]["name"]: "blurred"}
    assert sum(not task["is_labeled"] for task in up.tasks()) == 6

    old = up.project()
    up.api.delete(f"projects/{old}/").raise_for_status()
    assert up.status()["finished"] == 1
    assert up.project() > old and len(up.tasks()) == 6

    children = psutil.Process(up.process.pid).children(recursive=True)
    up.process.kill()
    eventually(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
