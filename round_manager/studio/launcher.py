"""Start a private Label Studio: loopback only, closed sign-up, and no calls home."""

import ipaddress
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from pydantic import BaseModel, Field

from label_config.configs import KEYMAP
from ml_backend.errors import UserError
from ml_backend.files import write_atomically
from round_manager.children import child
from round_manager.workspace.folder import Workspace

HOST = "127.0.0.1"
# Label Studio's guard can only be lifted for a whole address, so the backend takes one that no
# other service uses. macOS routes just the first loopback address.
BACKEND_HOST = HOST if sys.platform == "darwin" else "127.0.0.2"
START_SECONDS = 600
RESERVED = """
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
    ::/3 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10 ff00::/8
"""


class Access(BaseModel):
    """The generated secrets, and where the servers listened when they last ran."""

    email: str = "reviewer@wound-rounds.local"
    password: str = Field(default_factory=lambda: secrets.token_hex(8))
    token: str = Field(default_factory=lambda: secrets.token_hex(20))
    backend_user: str = "wound-rounds"
    backend_password: str = Field(default_factory=lambda: secrets.token_hex(20))
    url: str = ""
    backend_url: str = ""

    @classmethod
    def read(cls, workspace: Workspace) -> "Access":
        path = workspace.root / "access.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def write(self, workspace: Workspace) -> None:
        write_atomically(workspace.root / "access.json", self.model_dump_json(indent=2).encode())


def banned_subnets() -> list[str]:
    """Every reserved range, less the backend's one address."""
    loopback = ipaddress.IPv4Network("127.0.0.0/8")
    around = loopback.address_exclude(ipaddress.IPv4Network(BACKEND_HOST))
    return [*RESERVED.split(), *map(str, around)]


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UserError(
            f"Port {port} cannot be used ({cause}). Give another with --port."
        ) from error


class StudioProcess:
    def __init__(self, process: "subprocess.Popen[bytes]", workspace: Workspace, url: str) -> None:
        self._process, self._log, self._url = process, workspace.studio / "server.log", url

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
def launch(workspace: Workspace, access: Access, port: int) -> Iterator[StudioProcess]:
    workspace.studio.mkdir(exist_ok=True)
    workspace.review_copies.mkdir(exist_ok=True)
    arguments = ["start", "--no-browser", "--enable-legacy-api-token"]
    arguments += ["--internal-host", HOST, "--port", str(port)]
    options = {"env": _environment(workspace, access, port), "cwd": workspace.studio}
    with (
        (workspace.studio / "server.log").open("wb") as log,
        child(
            "round_manager.studio.site", *arguments, stdout=log, stderr=log, **options
        ) as process,
    ):
        yield StudioProcess(process, workspace, access.url)


def _environment(workspace: Workspace, access: Access, port: int) -> dict[str, str]:
    settings = {
        "BASE_DATA_DIR": str(workspace.studio),
        "DJANGO_DB": "sqlite",
        "DEBUG": "false",
        "HOST": access.url,
        "PORT": str(port),
        "ALLOWED_HOSTS": f"{HOST},localhost",
        "CORS_ALLOW_ALL_ORIGINS": "false",
        "USERNAME": access.email,
        "PASSWORD": access.password,
        "USER_TOKEN": access.token,
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "FEATURE_FLAGS_OFFLINE": "true",
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(workspace.root),
        "SSRF_PROTECTION_ENABLED": "true",
        "ML_BLOCK_LOCAL_IP": "true",
        "USE_DEFAULT_BANNED_SUBNETS": "false",
        "USER_ADDITIONAL_BANNED_SUBNETS": ",".join(banned_subnets()),
        "TASK_LOCK_TTL": "600",
        "EDITOR_KEYMAP": json.dumps(KEYMAP),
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
        "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
        "NO_PROXY": "*",
    }
