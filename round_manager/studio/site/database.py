"""Set up Label Studio's SQLite file. Its migrations take most of a minute, so they are run once."""

import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command

from ml_backend.files import cache_folder, write_atomically


def prepare_sqlite(settings: dict[str, Any]) -> None:
    """Tune the database. A new one is a copy of the first that was made, before it had any user."""
    path = Path(settings["NAME"])
    blank = cache_folder() / f"label-studio-{version('label-studio')}.sqlite3"
    # With SQLite's defaults, importing tasks while someone reviews can stall for minutes.
    settings["OPTIONS"] = {
        "timeout": 60,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON",
    }
    if path.exists():
        return
    if _is_whole(blank):
        write_atomically(path, blank.read_bytes())
        return
    django.setup()
    call_command("migrate", verbosity=0)
    with closing(sqlite3.connect(path)) as made, suppress(OSError):  # The cache may be read-only.
        write_atomically(blank, made.serialize())


def _is_whole(path: Path) -> bool:
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1&mode=ro", uri=True)) as db,
    ):
        return bool(db.execute("PRAGMA quick_check").fetchone() == ("ok",))
    return False
