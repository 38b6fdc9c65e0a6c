"""A real Redis and two workers."""

import json
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from filelock import FileLock, Timeout
from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

from desk import Desk
from round_manager.jobs.request import Request
from round_manager.samples import write_samples
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from running import COMMAND, background, eventually, free_port, program, refusal, run


@contextmanager
def redis_server(port, folder):
    command = [program("WOUND_ROUNDS_REDIS", "redis-server"), "--bind", "127.0.0.1", "--save", ""]
    with background([*command, "--port", port, "--requirepass", "hush"], folder / "redis.log"):
        connection = Redis(port=port, password="hush")

        def ready():
            try:
                return connection.ping()
            except RedisError:
                return False

        eventually(ready)
        yield connection


def chunks_in_hand(root):
    def held(lock):
        try:
            with FileLock(lock, timeout=0):
                return False
        except Timeout:
            return True

    return sum(map(held, root.glob(".chunks-*/[0-9]*.lock")))


def proposals(root):
    return [
        (each.photo, each.label.digest, each.kind, each.score)
        for each in Desk(Workspace(root)).waiting()
    ]


def test_workers_match_the_in_process_round_through_a_kill_and_a_redis_restart(team, tmp_path):
    write_samples(tmp_path / "new", 25)
    write_samples(tmp_path / "done", 1, first_seed=50)
    root, port, log = tmp_path / "workspace", free_port(), tmp_path / "workers.log"
    run("add", tmp_path / "done/photos", "--masks", tmp_path / "done/masks", "-w", root)
    run("add", tmp_path / "new/photos", "-w", root)
    alone = shutil.copytree(root, tmp_path / "alone")
    Workspace(alone).ledger.change_settings(id="a10e")
    one_thread = {**team.env, "OMP_NUM_THREADS": "1"}
    env = {**one_thread, "REDIS_URL": f"redis://:hush@127.0.0.1:{port}/0"}
    assert "unset REDIS_URL" in refusal("next", "-w", root, env=env)

    with ExitStack() as stack:
        stack.enter_context(background([*COMMAND, "next", "-w", alone], log, env=one_thread))

        def start_worker():
            return stack.enter_context(background([*COMMAND, "worker", "-w", root], log, env=env))

        with redis_server(port, tmp_path) as redis:
            for _ in range(2):
                run("next", "--detach", "-w", root, env=env)
            assert "Waiting for a worker" in run("status", "-w", root, env=env).stdout
            queue = Queue(
                f"wound-rounds-{Workspace(root).ledger.settings().id}",
                redis,
                serializer=JSONSerializer,
            )
            assert [json.loads(job.data) for job in queue.jobs] == [["round", None, [], {}]]
            queue.enqueue("os.mkdir", str(tmp_path / "planted"), at_front=True)
            first = start_worker()
            eventually(lambda: Request.read(Workspace(root)).attempts == 1)
            first.kill()
        start_worker(), start_worker()
        with redis_server(port, tmp_path):
            following = stack.enter_context(
                background([*COMMAND, "next", "-w", root], tmp_path / "next.log", env=env)
            )
            eventually(lambda: chunks_in_hand(root) == 2, 600)
        assert following.wait(600) == 0 and "Round 1 is open" in (tmp_path / "next.log").read_text()
        eventually(lambda: len(proposals(alone)) == 25, 600)

    assert proposals(root) == proposals(alone)
    assert [len(Workspace(root).ledger.rounds()), Request.read(Workspace(root)).attempts] == [2, 2]
    assert "hush" not in log.read_text() and team.token not in log.read_text()
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize(
    ("url", "cause"), [("", "Set REDIS_URL"), ("hush@nowhere", "such as redis://")]
)
def test_a_worker_names_what_it_lacks(tmp_path, url, cause):
    create_workspace(tmp_path / "workspace")
    line = refusal("worker", "-w", tmp_path / "workspace", env={"REDIS_URL": url})
    assert cause in line and "hush" not in line
