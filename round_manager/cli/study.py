"""Commands that prepare a study: markers to print, and a sheet to fill in."""

from pathlib import Path
from typing import Annotated

import typer

from ml_backend.errors import UserError
from round_manager.cli.options import (
    WORKSPACE,
    Patterns,
    WorkspaceOption,
    open_workspace,
    say,
    warn,
)

commands = typer.Typer()

NewFile = Annotated[Path, typer.Option(help="The file to write, which must be new.")]


@commands.command()
def marker(
    size: Annotated[str, typer.Option(help="The side of each black square.")] = "20mm",
    out: NewFile = Path("markers.pdf"),
) -> None:
    """Write a page of markers to print at true size, for --scale marker:20mm."""
    from ml_backend.measuring.printout import BAR, marker_pdf
    from ml_backend.measuring.units import read_length

    _write_new(out, ".pdf", marker_pdf(side := read_length(size)))
    say(f"Wrote {out}. Print it at 100%, and check that its bar measures {BAR} mm.")
    say(f"Photos with one of its markers take --scale marker:{side:g}mm.")


@commands.command()
def sheet(
    photos: Annotated[
        Path | None, typer.Argument(help="A folder of photos. Default: the workspace's photos.")
    ] = None,
    pattern: Patterns = None,
    out: NewFile = Path("sheet.csv"),
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write a sheet to fill in, with a row for each photo and what is known of it."""
    from ml_backend.photos.folders import find_photos
    from round_manager.sheets.details import Details
    from round_manager.sheets.study import Study
    from round_manager.sheets.writer import encode_sheet

    if photos:
        known = dict.fromkeys(find_photos(photos), Details())
    else:
        known = open_workspace(root).ledger.details_by_name()
    read = Study(patterns=pattern or []).describe(dict.fromkeys(known), warn).details
    rows = {name: each.updated(read.get(name, Details())) for name, each in known.items()}
    _write_new(out, ".csv", encode_sheet(rows))
    say(f"Wrote {len(rows)} rows to {out}. Fill it in, then give it to up or add with --sheet.")


def _write_new(out: Path, suffix: str, content: bytes) -> None:
    from ml_backend.files import write_atomically

    if out.suffix.lower() != suffix:
        raise UserError(f"This writes a {suffix} file. Name one with --out.")
    if out.exists():
        raise UserError(f"{out} exists already. Name a new file with --out.")
    write_atomically(out, content)
