"""How a worker learns the backend's address and password."""

import os
from collections.abc import Callable
from pathlib import Path

from ml_backend.errors import UserError
from round_manager.studio.access import Access
from round_manager.web import ADDRESS
from round_manager.workspace.folder import Workspace

PASSWORD = "WOUND_ROUNDS_BACKEND_PASSWORD"


class BackendDown(UserError):
    pass


def given_access(url: str) -> Callable[[], Access]:
    if not ADDRESS.fullmatch(url := url.strip().rstrip("/")):
        raise UserError("Give the backend's address, such as https://wounds.example.org:9090.")
    if not (password := os.environ.get(PASSWORD, "").strip()):
        raise UserError(f"Set {PASSWORD} to backend_password in the workspace's access.json.")
    access = Access(backend_url=url, backend_password=password)
    return lambda: access


def local_access(root: Path) -> Callable[[], Access]:
    if not Workspace.exists(root):
        raise UserError(
            f"There is no workspace at {root}. Name yours with -w or, on another machine, "
            f"set WOUND_ROUNDS_BACKEND_URL and {PASSWORD}."
        )
    workspace = Workspace(root)

    def read() -> Access:
        if not (workspace.locks.is_held("up") and (access := Access.read(workspace)).backend_url):
            raise BackendDown("The backend is not running: 'up' or 'serve' starts it.")
        return access

    return read
