"""Commands that open the review."""

import shlex
import signal
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from ml_backend.errors import UserError
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Epochs,
    RecipeOption,
    WorkspaceOption,
    open_workspace,
    say,
    warn,
)

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=1, max=65535, help="Label Studio's port, on loopback.")]
Browser = Annotated[bool, typer.Option(help="Open the review link, when run from a terminal.")]
Reviewers = Annotated[
    int | None, typer.Option(min=1, max=9, help="How many must accept each mask. Default: 1.")
]


@commands.command()
def up(
    photos: Annotated[Path | None, typer.Argument(help="A folder of photos to add.")] = None,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    reviewers: Reviewers = None,
    port: Port = 8080,
    browser: Browser = True,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Create or resume a workspace, and open the review."""
    from ml_backend.photos.folders import find_photos
    from round_manager.service import Service
    from round_manager.studio.launcher import Access, require_free
    from round_manager.workspace.folder import Workspace

    found = find_photos(photos) if photos else {}
    if not (resuming := Workspace.exists(root)) and not found:
        raise UserError(
            f"There is no workspace at {root}. Name a folder: 'round-manager up PHOTOS'."
        )
    if resuming and (workspace := Workspace(root)).is_locked("up"):
        raise UserError(f"This workspace is already up, at {Access.read(workspace).url}/review.")
    require_free(port)
    if resuming:
        workspace.require_settings(base, recipe=recipe, epochs=epochs, reviewers=reviewers)
    else:
        workspace = Workspace.create(root, base, recipe=recipe, epochs=epochs, reviewers=reviewers)

    def announce() -> None:
        access = Access.read(workspace)
        where = "" if root == WORKSPACE else f" -w {shlex.quote(str(root))}"
        say(f"Review:   {access.url}/review\nEmail:    {access.email}\nPassword: {access.password}")
        say(f"After reviewing, run 'round-manager next{where}' in another terminal. Ctrl-C stops.")
        if browser and sys.stdout.isatty():
            webbrowser.open(f"{access.url}/review")

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    say("Starting Label Studio. The first start takes about a minute.")
    with (
        workspace.lock("up", "This workspace is already up."),
        Service.start(workspace, port, say, warn) as service,
    ):
        service.run(found, announce)
    say("Stopped. Run the same command to resume.")


@commands.command()
def demo(
    reviewers: Reviewers = None,
    port: Port = 8080,
    browser: Browser = True,
    root: WorkspaceOption = Path("wound-rounds-demo"),
) -> None:
    """Open the review on drawn sample pictures, in a workspace of their own."""
    from tempfile import TemporaryDirectory

    from round_manager.samples import is_sample, write_samples
    from round_manager.workspace.folder import Workspace

    if Workspace.exists(root) and not all(map(is_sample, Workspace(root).ledger.paths())):
        raise UserError(f"{root} holds real photos. Give the demo another folder with -w.")
    with TemporaryDirectory() as folder:
        write_samples(Path(folder), 12)
        up(Path(folder, "photos"), reviewers=reviewers, port=port, browser=browser, root=root)


@commands.command()
def invite(root: WorkspaceOption = WORKSPACE) -> None:
    """Print a link with which another reviewer signs up."""
    from round_manager.studio.screen import StudioScreen

    client = StudioScreen.running(open_workspace(root), warn).client
    say(f"{client.url}/user/signup/?token={client.call('GET', 'invite')['token']}&next=/review")
