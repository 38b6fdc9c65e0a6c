"""Start a workspace's own Label Studio."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from ml_backend.errors import UserError
from round_manager.processes import child
from round_manager.studio.access import Access
from round_manager.studio.client import Client
from round_manager.studio.marker import ROOT
from round_manager.workspace.folder import Workspace

HOST = "127.0.0.1"
# Label Studio's guard can only be lifted for a whole address, so the backend takes one that no
# other service uses. macOS routes just the first loopback address.
BACKEND_HOST = HOST if sys.platform == "darwin" else "127.0.0.2"
START_SECONDS = 600
LOG = "server.log"


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        cause = (error.strerror or "").split(" (")[0].lower()
        raise UserError(
            f"Port {port} cannot be used on {host} ({cause}). Give another with {option}."
        ) from error


def reachable(host: str) -> str:
    return HOST if host == "0.0.0.0" else host


def own_addresses(host: str, port: int, public_url: str | None) -> tuple[str, str]:
    """Where commands reach the server, and where browsers do."""
    url = f"http://{reachable(host)}:{port}"
    if public_url is None and host == "0.0.0.0":
        raise UserError(
            f"Add the address that browsers will use, such as --url http://NAME:{port}."
        )
    if public_url and not re.fullmatch(r"https?://[\w.-]+(:\d+)?/?", public_url):
        raise UserError(
            "Give --url as an address with no path, such as https://wounds.example.org."
        )
    return url, (public_url or url).rstrip("/")


class StudioProcess:
    def __init__(self, process: subprocess.Popen[bytes], workspace: Workspace, url: str) -> None:
        self._process, self._log, self._url = process, workspace.studio / LOG, url

    def require_alive(self) -> None:
        if self._process.poll() is not None:
            raise UserError(f"Label Studio stopped; see {self._log}. Run 'up' again to resume.")

    def answers(self) -> bool:
        self.require_alive()
        try:
            return httpx.get(f"{self._url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if time.monotonic() > deadline:
                raise UserError(f"Label Studio did not start in time; see {self._log}.")
            time.sleep(0.2)


@contextmanager
def launch(workspace: Workspace, access: Access, host: str, port: int) -> Iterator[StudioProcess]:
    workspace.studio.mkdir(exist_ok=True)
    (workspace.studio / LOG).unlink(missing_ok=True)
    options: dict[str, Any] = {
        "env": _environment(workspace, access, port),
        "cwd": workspace.studio,
    }
    with (
        (workspace.studio / LOG).open("ab") as log,
        child(
            "round_manager.studio.site", "--internal-host", host, stdout=log, stderr=log, **options
        ) as process,
    ):
        yield StudioProcess(process, workspace, access.url)


@contextmanager
def briefly(workspace: Workspace) -> Iterator[Client]:
    """Run a stopped workspace's Label Studio on a spare port, for the length of the block."""
    with listen(HOST, 0) as spare:
        port = spare.getsockname()[1]
    url = f"http://{HOST}:{port}"
    access = Access.read(workspace).model_copy(update={"url": url, "public_url": url})
    with (
        workspace.locks.hold("up", "This workspace has just been started. Run this again."),
        launch(workspace, access, HOST, port) as studio,
    ):
        studio.wait()
        yield Client(url, access.token)


def _environment(workspace: Workspace, access: Access, port: int) -> dict[str, str]:
    settings = {
        "BASE_DATA_DIR": str(workspace.studio),
        "DJANGO_DB": "sqlite",
        "HOST": access.public_url,
        "PORT": str(port),
        "USERNAME": access.email,
        "PASSWORD": access.password,
        "USER_TOKEN": access.token,
    }
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("LABEL_STUDIO_", "HEARTEX_"))
        and not name.upper().endswith("_PROXY")
    }
    return {
        **inherited,
        **{f"LABEL_STUDIO_{name}": value for name, value in settings.items()},
        "WOUND_ROUNDS_BACKEND_ADDRESS": BACKEND_HOST,
        "WOUND_ROUNDS_STUDIO_NAME": httpx.URL(access.url).host,
        ROOT: str(workspace.root),
        "NO_PROXY": "*",
    }
