"""The product as a user runs it: the command line, and `up` in the background."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from ml_backend.photos.pictures import read_mask

COMMAND = [sys.executable, "-P", "-m", "round_manager"]
FIND_LOADER = "import importlib.util, pkgutil; pkgutil.find_loader = importlib.util.find_spec"
"""What Label Studio's django-environ needs to start on Python 3.14."""


def run(*arguments, succeeds=True, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def refusal(*arguments, **options):
    """The one line with which a command refuses."""
    lines = run(*arguments, succeeds=False, **options).stderr.splitlines()
    assert [line.startswith("Error: ") for line in lines].count(True) == 1, lines
    return lines[-1]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.25)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(variable, *names):
    """A program's path. Without it a test skips, or in CI fails."""
    if not (path := os.environ.get(variable) or next(filter(None, map(shutil.which, names)), "")):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Install {names[0] if names else 'what this test needs'}, or set {variable}.")
    return path


def released_code(folder):
    """Unpack the release with ledger format 1. Returns the environment in which commands run it."""
    folder.mkdir(exist_ok=True)
    archive = [program("WOUND_ROUNDS_GIT", "git"), "archive", "-o", folder / "code.tar", "789f835"]
    subprocess.run(archive, cwd=Path(__file__).parents[1], check=True)
    shutil.unpack_archive(folder / "code.tar", folder)
    (folder / "sitecustomize.py").write_text(FIND_LOADER)
    return {"PYTHONPATH": str(folder)}


def answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


@contextmanager
def background(command, log, **options):
    with open(log, "a") as file:
        process = subprocess.Popen([*map(str, command)], stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


class Up:
    """`up` or, given a `team` whose Label Studio is to be used, `serve`."""

    def __init__(self, root, *arguments, command=None, team=None, env=None, port=None, **options):
        self.root, self.env = Path(root), {**(team.env if team else os.environ), **(env or {})}
        self._log = self.root.with_suffix(".log")
        command = command or [*COMMAND, "serve" if team else "up"]
        self.port = port or free_port()
        command = [*command, *map(str, arguments), "-w", str(root), "--port", str(self.port)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=self.env, **options
            )
        try:
            eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 600)
            assert "Ctrl-C" in self.output, self.output
        except BaseException:
            self.process.kill()
            raise
        self.access = json.loads((self.root / "access.json").read_text())
        self.url = self.access["url"]
        self.login = team.access if team else self.access
        token = {"Authorization": f"Token {self.login['token']}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/", headers=token, timeout=120)
        login = self.access["backend_user"], self.access["backend_password"]
        self.backend = httpx.Client(base_url=self.access["backend_url"], auth=login, timeout=120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        return self._log.read_text()

    def prepared(self):
        eventually(lambda: "All photos are prepared" in self.output, 900)
        self.status()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def run(self, *arguments, **options):
        return run(*arguments, "-w", self.root, env=self.env, **options)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def project(self):
        return max(project["id"] for project in self.api.get("projects/").json()["results"])

    def tasks(self):
        query = {"project": self.project(), "fields": "all", "page_size": 5000}
        listed = self.api.get("tasks/", params=query).raise_for_status().json()
        return sorted(listed["tasks"], key=lambda task: task["id"])

    def answer(self, task, accept=True, result=None, seconds=3):
        """A verdict as the editor sends it."""
        result = task["predictions"][0]["result"] if result is None else result
        verdict = {"result": result, "was_cancelled": not accept, "lead_time": seconds}
        answer = self.api.post(f"tasks/{task['id']}/annotations/", json=verdict)
        return answer.raise_for_status().json()


def copy_database(up, folder):
    """Spare a new Label Studio its minute of migrations."""
    folder.mkdir()
    with (
        closing(sqlite3.connect(up.root / "label-studio/label_studio.sqlite3")) as source,
        closing(sqlite3.connect(folder / "label_studio.sqlite3")) as copy,
    ):
        source.backup(copy)
        copy.execute("UPDATE project SET description = ''")
        copy.commit()


def some_photos(samples, folder, count):
    folder.mkdir()
    for path in sorted((samples / "photos").iterdir())[:count]:
        shutil.copy(path, folder)
    return folder


def exported(up, out):
    """Each finished photo's mask, if it has one, and its record."""
    up.run("export", out)
    records = json.loads((out / "manifest.json").read_text())["photos"]
    return {r["name"]: ("mask" in r and read_mask(out / r["mask"]), r) for r in records}
