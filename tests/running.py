"""The product as a user runs it: the command line, and `up` in the background."""

import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "round_manager"]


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


class Up:
    def __init__(self, root, *arguments, command=(*COMMAND, "up"), **options):
        self.root = Path(root)
        self._log = self.root.with_suffix(".log")
        where = ["-w", str(root), "--port", str(free_port())]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments), *where], stdout=log, stderr=log, **options
            )
        try:
            eventually(lambda: "Password:" in self.output or self.process.poll() is not None, 600)
            assert "Password:" in self.output, self.output
        except BaseException:
            self.process.kill()
            raise
        self.access = json.loads((self.root / "access.json").read_text())
        self.url = self.access["url"]
        token = {"Authorization": f"Token {self.access['token']}"}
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
        return run(*arguments, "-w", self.root, **options)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def project(self):
        return max(project["id"] for project in self.api.get("projects/").json()["results"])

    def tasks(self):
        query = {"project": self.project(), "fields": "all", "page_size": 5000}
        return sorted(self.api.get("tasks/", params=query).json()["tasks"], key=lambda t: t["id"])

    def answer(self, task, accept=True, result=None, seconds=3):
        """A verdict as the editor sends it."""
        result = task["predictions"][0]["result"] if result is None else result
        verdict = {"result": result, "was_cancelled": not accept, "lead_time": seconds}
        answer = self.api.post(f"tasks/{task['id']}/annotations/", json=verdict)
        return answer.raise_for_status().json()
