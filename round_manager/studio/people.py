"""Bring in a reviewer, and name a judge among them."""

from ml_backend.errors import UserError
from round_manager.studio.access import Access
from round_manager.studio.client import Client
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.decisions import name_judge
from round_manager.workspace.folder import Workspace


def invitation(workspace: Workspace, client: Client) -> str:
    """A link with which another reviewer signs up."""
    token = client.call("GET", "invite")["token"]
    then = "" if client.server().is_stock else "&next=/review"
    return f"{Access.read(workspace).public_url}/user/signup/?token={token}{then}"


def settle(workspace: Workspace, screen: StudioScreen, reviewer: str) -> int:
    """Hand every disputed photo to the reviewer with this email. Returns how many there are."""
    if reviewer.lower() not in (known := sorted(screen.client.users().values())):
        raise UserError(
            f"{reviewer} has no login. Invite them, or name one of: {', '.join(known)}."
        )
    screen.sync()
    disputed = name_judge(workspace.ledger, reviewer.lower())
    screen.sync()
    return disputed
