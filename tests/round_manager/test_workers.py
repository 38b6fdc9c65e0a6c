"""A real Redis, and workers that have nothing but its address and the backend's."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import torch
from rq import Callback
from safetensors.torch import save

from desk import Desk
from label_config.labels import encode_label
from label_config.shapes import empty_mask
from ml_backend.progress import silently
from round_manager.jobs.orders import LOSSES, PICKS, Item, Pick, Proposing
from round_manager.jobs.queue import open_queue
from round_manager.jobs.tickets import issued
from round_manager.rounds import sharing
from round_manager.samples import write_samples
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos
from running import COMMAND, Up, background, eventually, free_port, program, refusal, run
from servers import PASSWORD, nginx, redis_server

ONE_THREAD = {"OMP_NUM_THREADS": "1"}
NEAR, FAR = "10.213.77.1", "10.213.77.2"


def outcome(root):
    workspace = Workspace(root)
    waiting = [(each.photo, each.label.digest, each.score) for each in Desk(workspace).waiting()]
    return workspace.ledger.current_round().model, waiting


def two_workspaces(tmp_path, team, done, new):
    """One for workers, and the outcome of the same round with none."""
    write_samples(tmp_path / "new", new)
    write_samples(tmp_path / "done", done, first_seed=50)
    root = tmp_path / "workspace"
    run("add", tmp_path / "done/photos", "--masks", tmp_path / "done/masks", "-w", root)
    run("add", tmp_path / "new/photos", "-w", root)
    shutil.rmtree(root / "features", ignore_errors=True)
    alone = shutil.copytree(root, tmp_path / "alone")
    Workspace(alone).ledger.change_settings(id="a10e")
    run("next", "-w", alone, env={**team.env, **ONE_THREAD})
    return root, outcome(alone)


@contextmanager
def worker(home, up, redis, url=None, inside=(), **env):
    """A worker with empty caches of its own, once it is ready."""
    home.mkdir()
    env |= {"HF_HOME": str(home), "HF_HUB_OFFLINE": "1", "WOUND_ROUNDS_CACHE": str(home)}
    env |= {"TMPDIR": str(home), "REDIS_URL": redis, **ONE_THREAD}
    env["WOUND_ROUNDS_BACKEND_URL"] = url or up.access["backend_url"]
    env["WOUND_ROUNDS_BACKEND_PASSWORD"] = up.access["backend_password"]
    log = home.with_suffix(".log")
    with background([*inside, *COMMAND, "worker"], log, env=os.environ | env, cwd=home) as process:
        eventually(lambda: "Working for" in log.read_text() or process.poll() is not None)
        process.said = log.read_text
        assert process.poll() is None, process.said()
        yield process
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["model.safetensors"]
    assert PASSWORD not in process.said() and up.access["backend_password"] not in process.said()


def queue_of(root, redis, monkeypatch):
    monkeypatch.setenv("REDIS_URL", redis)
    return open_queue(Workspace(root).ledger.settings().id)


def test_a_workers_round_is_the_same_as_one_without(team, tmp_path, monkeypatch):
    root, expected = two_workspaces(tmp_path, team, done=1, new=3)
    with (
        redis_server(tmp_path, free_port()) as redis,
        Up(root, team=team, env=ONE_THREAD | {"REDIS_URL": redis}) as up,
        worker(tmp_path / "box", up, redis) as box,
    ):
        queue = queue_of(root, redis, monkeypatch)
        queue.enqueue("os.mkdir", str(tmp_path / "planted"), on_failure=Callback("os.abort"))
        assert "Round 1 is open" in up.run("next").stdout
        assert outcome(root) == expected and "Training on 1 photos" in box.said()
        done = map(queue.fetch_job, queue.finished_job_registry.get_job_ids())
        assert {
            (name, len(ticket)) for name, _, (ticket,), _ in (json.loads(j.data) for j in done)
        } == {("order", 10)}
        assert not (tmp_path / "planted").exists() and box.poll() is None

        assert "Nothing has been accepted" in refusal("next", "-w", root, env=up.env)
        assert "last 'next' failed: Nothing" in up.status()["advice"]
        wrong = up.env | {"WOUND_ROUNDS_BACKEND_PASSWORD": "wrong"}
        assert "refused the password" in refusal(
            "worker", "--backend-url", up.access["backend_url"], env=wrong
        )


def test_the_backend_gives_a_worker_only_what_an_open_order_names(shared_up):
    workspace, backend = Workspace(shared_up.root), shared_up.backend
    ours, other, *_ = workspace.ledger.paths().values()
    order = Proposing(model="any", items=[Item(photo=ours, size=(800, 600))])
    with issued(workspace.root, [order]) as (ticket,):
        photo = f"/jobs/orders/{ticket.name}/photos/{ours}"
        assert backend.get(photo).content == workspace.review_copy(ours).read_bytes()
        assert backend.get(photo, auth=None).status_code == 401
        assert backend.get(photo.replace(ours, other)).status_code == 410
        assert backend.get(f"{photo}/..%2F..%2Faccess.json").is_client_error
        assert backend.get("/jobs/models/..%2F/access.json").is_client_error
        assert backend.put(f"{photo}/new.safetensors", content=b"cut short").status_code == 422
    assert backend.get(photo).status_code == 410


@pytest.mark.parametrize(
    "spoil",
    [
        lambda photo: b"[",
        lambda photo: b"[]",
        lambda photo: PICKS.dump_json([Pick(photo="another", label=None)]),
        lambda photo: PICKS.dump_json([Pick(photo=photo, label=encode_label(empty_mask((8, 6))))]),
        lambda photo: PICKS.dump_json([Pick(photo=photo, label=b'{"size":[800,600],"runs":[5]}')]),
    ],
)
def test_a_wrong_answer_is_not_used(tmp_path, samples, monkeypatch, caplog, spoil):
    workspace = create_workspace(tmp_path / "workspace")
    add_photos(workspace, {"a.jpg": samples / "photos/drawn-00.jpg"}, silently, print)
    photos = workspace.ledger.due(0)
    job = workspace, workspace.ledger.settings().base, photos, silently
    expected = sharing.picks_for(*job)
    monkeypatch.setattr(sharing, "count_workers", lambda _: 1)
    monkeypatch.setattr(sharing, "answers_to", lambda *_: [spoil(*photos)])
    assert sharing.picks_for(*job) == expected and "is not used" in caplog.text


def test_wrong_weights_are_not_used(tmp_path):
    workspace = create_workspace(tmp_path / "workspace")
    weights = workspace.models.load(base := workspace.ledger.settings().base).weights()
    weights = {name: each.cpu().contiguous() for name, each in weights.items()}
    weights[LOSSES] = torch.ones(1)
    assert sharing._checked_model(workspace, base, whole := save(weights))[1] == [1]
    for bias in (torch.full([4], torch.nan), torch.ones(5)):
        assert not sharing._checked_model(workspace, base, save(weights | {"head.bias": bias}))
    assert not sharing._checked_model(workspace, base, whole[:-1])


@contextmanager
def other_machine(hidden):
    """A network namespace that cannot see a folder. Yields a command's prefix, and its cable."""
    ip, name = program("WOUND_ROUNDS_IP", "ip"), f"wr{secrets.token_hex(3)}"
    if os.geteuid():
        program("WOUND_ROUNDS_ROOT")

    def do(words):
        subprocess.run([ip, *words.split()], check=True)

    do(f"netns add {name}")
    try:
        do(f"link add {name} type veth peer name cable netns {name}")
        do(f"address add {NEAR}/30 dev {name}")
        do(f"-n {name} address add {FAR}/30 dev cable")
        do(f"link set {name} up")
        do(f"-n {name} link set cable up")
        hide = 'mount -t tmpfs none "$0" && exec "$@"'
        yield (
            [ip, "netns", "exec", name, "sh", "-c", hide, hidden],
            lambda state: do(f"-n {name} link set cable {state}"),
        )
    finally:
        subprocess.run([ip, "link", "delete", name])  # The namespace would take it only later.
        do(f"netns delete {name}")


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["killed", "cut off", "Redis lost"])
def test_a_worker_on_another_machine_loses_nothing(team, tmp_path, mishap):
    root, expected = two_workspaces(tmp_path, team, done=4, new=9)
    with ExitStack() as stack, ExitStack() as redis_running:
        inside, cable = stack.enter_context(other_machine(root))
        redis = redis_running.enter_context(redis_server(tmp_path, port := free_port(), NEAR))
        env = ONE_THREAD | {"REDIS_URL": redis}
        up = stack.enter_context(Up(root, "--host", NEAR, team=team, env=env))
        first = stack.enter_context(worker(tmp_path / "first", up, redis, inside=inside))
        assert not os.listdir(f"/proc/{first.pid}/root{root}")
        busy = first
        if mishap == "killed":
            second = stack.enter_context(worker(tmp_path / "second", up, redis, inside=inside))
        up.run("next", "--detach")
        if mishap == "killed":
            busy = eventually(lambda: [w for w in (first, second) if "Training" in w.said()])[0]
        eventually(lambda: "Training" in busy.said())
        if mishap == "killed":
            busy.kill()
        elif mishap == "cut off":
            cable("down")
        else:
            redis_running.close()
            redis_running.enter_context(redis_server(tmp_path, port, NEAR))
        eventually(lambda: outcome(root) == expected, 150)
        if mishap == "killed":  # RQ gave the job to the other.
            assert "Training" in first.said() and "Training" in second.said()
        else:
            cable("up")
            eventually(lambda: first.said().count("Working for") == 2)


@pytest.mark.slow
def test_up_and_its_worker_are_reached_through_the_manuals_nginx(samples, tmp_path, open_page):
    review, backend = free_port(), free_port()
    with (
        nginx(tmp_path, review, backend) as (url, authority),
        redis_server(tmp_path, free_port()) as redis,
    ):
        options = ("--url", url, "--backend-port", backend)
        with Up(
            tmp_path / "workspace",
            samples / "photos",
            *options,
            port=review,
            env={"REDIS_URL": redis},
        ) as up:
            up.prepared().url = url
            page = open_page(up)
            page.wait_for_photo()
            page.answer("a")
            with worker(
                tmp_path / "box", up, redis, f"{url}/backend", SSL_CERT_FILE=authority
            ) as box:
                assert "Round 1 is open" in up.run("next").stdout and "Training" in box.said()


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({}, "Set REDIS_URL"),
        ({"REDIS_URL": "redis://"}, "WOUND_ROUNDS_BACKEND_URL"),
        ({"REDIS_URL": "redis://", "WOUND_ROUNDS_BACKEND_URL": "box:9090"}, "such as https://"),
        ({"REDIS_URL": "redis://", "WOUND_ROUNDS_BACKEND_URL": "http://127.0.0.1"}, "_PASSWORD"),
        (
            {
                "REDIS_URL": "hush@nowhere",
                "WOUND_ROUNDS_BACKEND_URL": "http://127.0.0.1",
                "WOUND_ROUNDS_BACKEND_PASSWORD": "hush",
            },
            "such as redis://",
        ),
    ],
)
def test_a_worker_names_what_it_lacks(tmp_path, env, cause):
    line = refusal("worker", cwd=tmp_path, env=env)
    assert cause in line and "hush" not in line
