"""Which Label Studio a workspace uses, and the secrets for reaching it and the backend."""

import os
import re
import secrets

from pydantic import BaseModel, Field

from ml_backend.errors import UserError
from ml_backend.files import read_record, write_atomically
from round_manager.studio.client import Client, StudioDown
from round_manager.web import ADDRESS
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links

FILE = "access.json"


class Access(BaseModel):
    """The generated secrets, and where the servers listened when they last ran."""

    email: str = "reviewer@wound-rounds.local"
    password: str = Field(default_factory=lambda: secrets.token_hex(8))
    token: str = Field(default_factory=lambda: secrets.token_hex(20))
    backend_user: str = "wound-rounds"
    backend_password: str = Field(default_factory=lambda: secrets.token_hex(20))
    url: str = ""
    public_url: str = ""
    """Where browsers reach Label Studio."""
    external: bool = False
    """The server is the team's own. Its token is never stored."""
    backend_url: str = ""

    @classmethod
    def read(cls, workspace: Workspace) -> Access:
        fix = "Delete it and run 'up' or 'serve' again, which makes new secrets. No label is lost."
        return read_record(workspace.root / FILE, cls, fix) or cls()

    def write(self, workspace: Workspace) -> None:
        write_atomically(workspace.root / FILE, self.model_dump_json(indent=2).encode())


def team_server() -> Client | None:
    """The Label Studio that the environment names, if any."""
    url = os.environ.get("LABEL_STUDIO_URL", "").strip().rstrip("/")
    token = os.environ.get("LABEL_STUDIO_API_KEY", "").strip()
    if not url:
        return None
    if not ADDRESS.fullmatch(url):
        raise UserError("Set LABEL_STUDIO_URL to an address such as https://labels.example.org.")
    if not re.fullmatch(r"[\w.=+/-]+", token, re.ASCII):
        raise UserError(f"Set LABEL_STUDIO_API_KEY to your token from Account & Settings at {url}.")
    return Client(url, token)


def bind(workspace: Workspace, *, move: bool = False) -> Client | None:
    """Give the review to the team's server, if one is named. Only `move` takes it from another."""
    access, client = Access.read(workspace), team_server()
    if client and (move or not access.url) and (access.external, access.url) != (True, client.url):
        client.server()  # Bind to no server that does not answer.
        Links(workspace.ledger).forget()
        access.url = access.public_url = client.url
        access.external, access.backend_url = True, ""
        access.write(workspace)
    return client and connect(workspace)


def connect(workspace: Workspace) -> Client:
    """The workspace's server. A stray LABEL_STUDIO_URL must not send its photos to another."""
    access, client = Access.read(workspace), team_server()
    if client and access.url:
        if (access.external, access.url) == (True, client.url):
            return client
        home = f"at {access.url}" if access.external else "in its own Label Studio"
        raise UserError(
            f"This workspace is reviewed {home}, not at LABEL_STUDIO_URL. Change or unset "
            "that variable, or send the review there with 'round-manager serve --move'."
        )
    if access.external:
        raise StudioDown(
            f"This workspace is reviewed at {access.url}. "
            "Set LABEL_STUDIO_URL to that, and LABEL_STUDIO_API_KEY to your token."
        )
    if not workspace.locks.is_held("up"):
        raise StudioDown(
            "Label Studio is not running for this workspace. "
            "Start it with 'round-manager up' and try again; nothing is lost."
        )
    return Client(access.url, access.token)
