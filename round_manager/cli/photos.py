"""Commands about single photos, and adding more."""

from typing import Annotated

import typer

from ml_backend.errors import UserError
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Boxes,
    Masks,
    PhotoName,
    Photos,
    Sheet,
    TaskOption,
    WorkspaceOption,
    open_workspace,
    say,
    sync_if_running,
    warn,
)

commands = typer.Typer()


@commands.command()
def add(
    photos: Photos,
    masks: Masks = None,
    boxes: Boxes = None,
    sheet: Sheet = None,
    task: TaskOption = None,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Add photos to the open round, with any labels that they have. Creates the workspace."""
    from ml_backend.photos.folders import find_photos
    from ml_backend.photos.sources import Labels
    from round_manager.rounds.steps import fill_round
    from round_manager.workspace.folder import Workspace
    from round_manager.workspace.intake import add_photos

    found = find_photos(photos, outside=masks)
    workspace = Workspace(root) if Workspace.exists(root) else Workspace.create(root, task=task)
    workspace.require_settings(None, task=task)
    labels = Labels(masks, boxes).find(list(found), workspace.task) if masks or boxes else {}
    intake = add_photos(workspace, found, labels, on_terminal, warn)
    if not intake.added + intake.known:
        raise UserError("None of the photos could be read. See the lines above.")
    if workspace.is_locked("up"):
        fill_round(workspace, on_terminal)
        sync_if_running(workspace)
        say(f"Photos: {intake}.")
    else:
        say(f"Photos: {intake}. Run 'round-manager up' to review.")


@commands.command()
def exclude(
    photo: PhotoName,
    reason: Annotated[str, typer.Option(help="Such as blurred or sutured.")] = "unusable",
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Set a photo aside: it is not reviewed, trained on or exported."""
    workspace = open_workspace(root)
    workspace.ledger.change_photo(workspace.find(photo), excluded=reason)
    sync_if_running(workspace)
    say(f"Excluded {photo}. 'round-manager reopen' brings it back.")


@commands.command()
def reopen(photo: PhotoName, root: WorkspaceOption = WORKSPACE) -> None:
    """Undo an accept or an exclusion, and show the photo again."""
    from round_manager.workspace.verdicts import reopen

    workspace = open_workspace(root)
    live = sync_if_running(workspace)
    reopen(workspace.ledger, workspace.find(photo))
    if live:
        sync_if_running(workspace)
    say(f"{photo} is back for review.")


@commands.command()
def settle(
    reviewer: Annotated[str, typer.Argument(help="The email that the judge logs in with.")],
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Hand the photos that reviewers disagree on to one reviewer, whose verdict is final."""
    from round_manager.studio.screen import StudioScreen
    from round_manager.workspace.verdicts import name_arbiter

    workspace = open_workspace(root)
    screen = StudioScreen.running(workspace, warn)
    if reviewer.lower() not in (known := sorted(screen.client.users().values())):
        raise UserError(
            f"{reviewer} has no login. Invite them, or name one of: {', '.join(known)}."
        )
    screen.sync()
    disputed = name_arbiter(workspace.ledger, reviewer.lower())
    screen.sync()
    say(f"Disputed photos now waiting for {reviewer}: {disputed}.")
