"""Commands that write the work out."""

from pathlib import Path
from typing import Annotated

import typer

from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Seed,
    WorkspaceOption,
    open_workspace,
    say,
    sync_if_running,
    warn,
)
from round_manager.exports.formats import Format

commands = typer.Typer()


@commands.command()
def export(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    form: Annotated[
        Format | None, typer.Option("--format", help="Default: png, and coco for dfu.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(help="Train, validation and test percentages, such as 70/15/15."),
    ] = None,
    seed: Seed = 0,
    pseudonyms: Annotated[
        bool, typer.Option("--pseudonyms", help="Replace file, patient and wound names.")
    ] = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write the finished photos and their labels."""
    from round_manager.exports.dataset import export
    from round_manager.exports.splits import Split
    from round_manager.workspace.pseudonyms import KEY

    parts, workspace = None if split is None else Split.parse(split, seed), open_workspace(root)
    sync_if_running(workspace)
    count = export(workspace, out, on_terminal, warn, form, parts, pseudonyms)
    say(f"Exported {count} finished photos to {out}.")
    if pseudonyms:
        say(f"The key to the names is {workspace.root / KEY}. Do not share it.")


@commands.command()
def report(
    out: Annotated[
        Path | None, typer.Option(help="The file to write. Default: report.html in the workspace.")
    ] = None,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write one page on the rounds, the reviewers and the wounds."""
    from round_manager.report.page import write_report

    workspace = open_workspace(root)
    path = write_report(workspace, out, synced=sync_if_running(workspace))
    say(f"The report is at {path}. Open it in a browser.")
