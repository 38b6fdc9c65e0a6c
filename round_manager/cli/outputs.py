"""Commands that write the work out."""

from pathlib import Path
from typing import Annotated

import typer

from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    WorkspaceOption,
    open_workspace,
    say,
    sync_if_running,
)

commands = typer.Typer()


@commands.command()
def export(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write the finished photos and their masks."""
    from round_manager.exports.dataset import export

    workspace = open_workspace(root)
    sync_if_running(workspace)
    say(f"Exported {export(workspace, out, on_terminal)} finished photos to {out}.")
