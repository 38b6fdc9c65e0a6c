"""Commands that keep running: the review, the backend alone, and a worker."""

import sys
import webbrowser
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from ml_backend.errors import UserError
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Classes,
    Epochs,
    Patterns,
    RecipeOption,
    ScaleOption,
    Sheet,
    SomePhotos,
    TaskOption,
    Unmarked,
    WorkspaceOption,
    open_workspace,
    say,
    warn,
)

commands = typer.Typer()

LOOPBACK = "127.0.0.1"
Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Label Studio's port. Default: 8080.")
]
Host = Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 serves the network.")]
Browser = Annotated[bool, typer.Option(help="Open the review link, when run from a terminal.")]
Reviewers = Annotated[
    int | None, typer.Option(min=1, max=9, help="How many must accept each label. Default: 1.")
]
Blind = Annotated[
    bool | None, typer.Option(help="Hide file names from reviewers. Default: as last time, or no.")
]


@commands.command()
def up(
    photos: SomePhotos = None,
    task: TaskOption = None,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    reviewers: Reviewers = None,
    blind: Blind = None,
    sheet: Sheet = None,
    pattern: Patterns = None,
    scale: ScaleOption = None,
    label: Classes = None,
    port: Port = None,
    host: Host = LOOPBACK,
    url: Annotated[
        str | None, typer.Option(help="The address that reviewers' browsers use.")
    ] = None,
    backend_port: Annotated[
        int, typer.Option(min=0, max=65535, help="The backend's port, for workers. Default: any.")
    ] = 0,
    browser: Browser = True,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Create or resume a workspace, and open the review. With LABEL_STUDIO_URL, this is serve."""
    from round_manager.cli.opening import Opening
    from round_manager.service import Service
    from round_manager.studio.access import Access, team_server
    from round_manager.studio.launcher import BACKEND_HOST, launch, listen, own_addresses

    settings: dict[str, Any] = {
        "task": task,
        "recipe": recipe,
        "epochs": epochs,
        "reviewers": reviewers,
    }
    if team_server():
        settings |= {"sheet": sheet, "pattern": pattern, "scale": scale, "label": label}
        return serve(
            photos,
            base=base,
            blind=blind,
            port=backend_port or port or 9090,
            host=host,
            root=root,
            **settings,
        )
    addresses = own_addresses(host, port := port or 8080, url)
    opening = Opening.plan(root, photos, sheet, pattern, scale)
    listen(host, port).close()
    workspace = opening.create_or_resume(base, settings, blind=blind, labels=label or None)
    if (access := Access.read(workspace)).external:
        raise UserError(
            f"This workspace is reviewed at {access.url}. Set LABEL_STUDIO_URL to that."
        )

    def announce() -> None:
        link = f"{access.public_url}/review"
        say(f"Review:   {link}\nEmail:    {access.email}\nPassword: {access.password}")
        say("Everything else can be done in the browser. Leave this running; Ctrl-C stops.")
        if browser and sys.stdout.isatty():
            webbrowser.open(link)

    say("Starting Label Studio. The very first start takes about a minute.")
    with (
        workspace.locks.hold("up", "This workspace is already up."),
        listen(BACKEND_HOST, backend_port, "--backend-port") as listener,
    ):
        access.url, access.public_url = addresses
        access.backend_url = "http://{}:{}".format(*listener.getsockname())
        access.write(workspace)
        with launch(workspace, access, host, port) as studio:
            Service(workspace, studio, say, warn).run(
                listener, opening.photos, opening.told, announce
            )
    return say("Stopped. Run the same command to resume.")


@commands.command()
def demo(
    task: TaskOption = None,
    reviewers: Reviewers = None,
    port: Port = None,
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
        up(Path(folder, "photos"), task, reviewers=reviewers, port=port, browser=browser, root=root)


@commands.command()
def serve(
    photos: SomePhotos = None,
    project: Annotated[
        int | None, typer.Option(help="Adopt this project's photos and labels.")
    ] = None,
    label: Classes = None,
    unmarked: Unmarked = False,
    task: TaskOption = None,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    reviewers: Reviewers = None,
    blind: Blind = None,
    sheet: Sheet = None,
    pattern: Patterns = None,
    scale: ScaleOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The backend's port.")] = 9090,
    host: Host = LOOPBACK,
    backend_url: Annotated[
        str | None, typer.Option(help="The address by which Label Studio reaches the backend.")
    ] = None,
    move: Annotated[
        bool, typer.Option("--move", help="Send the review to another Label Studio than before.")
    ] = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Run the backend and collect verdicts, for the Label Studio at LABEL_STUDIO_URL."""
    from round_manager.cli.opening import Opening
    from round_manager.service import Service
    from round_manager.studio.access import FILE, Access, bind, team_server
    from round_manager.studio.adoption import adopt, gather, read_layout
    from round_manager.studio.launcher import listen, reachable
    from round_manager.workspace.folder import Workspace

    if not (server := team_server()):
        raise UserError("Set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY, or run 'round-manager up'.")
    server.server()
    if project is not None and not Workspace.exists(root):
        read_layout(server, project, label or [])
    opening = Opening.plan(root, photos, sheet, pattern, scale)
    with listen(host, port) as listener:
        settings = {"task": task, "recipe": recipe, "epochs": epochs, "reviewers": reviewers}
        labels = label if label and project is None else None
        workspace = opening.create_or_resume(base, settings, blind=blind, labels=labels)
        with workspace.locks.hold("up", "This workspace is already up."):
            bind(workspace, move=move)
            access = Access.read(workspace)
            access.backend_url = (backend_url or f"http://{reachable(host)}:{port}").rstrip("/")
            access.write(workspace)
            warn_once = cache(warn)  # The first sync goes over the last seconds' tasks again.
            if project is not None:
                with workspace.locks.hold("sync"):
                    adopt(workspace, server, project, label or [], unmarked)
                    say(gather(workspace, server, project, warn_once, on_terminal))
            service = Service(workspace, None, say, warn_once)

            def announce() -> None:
                say(f"Review:   {service.screen.link()}, in the newest 'Wound Rounds' project")
                say(f"Backend:  {access.backend_url}, with the user and password in {root / FILE}")
                _say_what_follows(root)

            service.run(listener, opening.photos, opening.told, announce)
    say("Stopped. Run the same command to resume.")


@commands.command()
def worker(
    backend_url: Annotated[
        str | None,
        typer.Option(
            envvar="WOUND_ROUNDS_BACKEND_URL",
            help="The backend's address, on a machine that lacks the workspace. "
            "WOUND_ROUNDS_BACKEND_PASSWORD gives its password.",
        ),
    ] = None,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Make proposals and train models for the jobs at REDIS_URL."""
    from round_manager.jobs.queue import open_queue, redis_url
    from round_manager.worker.access import given_access, local_access

    if not redis_url():
        raise UserError("A worker needs Redis. Set REDIS_URL, such as redis://127.0.0.1:6379/0.")
    access = given_access(backend_url) if backend_url else local_access(root)
    open_queue("")  # Refuses a malformed address before the models are loaded.
    from round_manager.worker.loop import work

    work(access, warn)


@commands.command()
def invite(root: WorkspaceOption = WORKSPACE) -> None:
    """Print a link with which another reviewer signs up."""
    from round_manager.studio.access import connect
    from round_manager.studio.people import invitation

    workspace = open_workspace(root)
    say(invitation(workspace, connect(workspace)))


def _say_what_follows(root: Path) -> None:
    where = "" if root == WORKSPACE else f' -w "{root}"'
    say(f"After reviewing, run 'round-manager next{where}' in another terminal. Ctrl-C stops.")
