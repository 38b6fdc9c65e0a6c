"""The `round-manager` command. Each command imports what it needs, so that none waits on torch."""

import os
import sqlite3
import sys

import typer

from ml_backend.errors import UserError
from round_manager.cli import models, outputs, photos, rounds, servers, study
from round_manager.cli.options import warn

app = typer.Typer(
    help="Annotate wound photos by accepting or discarding a model's proposals.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (servers, rounds, photos, study, outputs, models):
    app.add_typer(group.commands)


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    for stream in (sys.stdout, sys.stderr):  # On Windows, a pipe's own encoding lacks most names.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="round-manager")
    except UserError as error:
        warn(f"Error: {error}")
        sys.exit(1)
    except (OSError, sqlite3.DatabaseError) as error:
        warn(f"Error: {error}. Check the path, its permissions and the free disk space.")
        sys.exit(1)
