"""A SQLite file that threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """Do all of the block or none of it. "DEFERRED" gives a steady view for reading."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute(f"BEGIN {mode}")
        with self._db:
            yield

    def compact(self) -> None:
        """Leave no trace of deleted rows in the files."""
        self._db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    @property
    def _db(self) -> sqlite3.Connection:
        if not hasattr(self._local, "db"):
            self._local.db = sqlite3.connect(self._path, timeout=60, isolation_level=None)
            self._local.db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
        db: sqlite3.Connection = self._local.db
        return db

    def execute(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(query, values)

    def value(self, query: str, *values: object) -> Any:
        """The first cell of a query's answer, or None."""
        row = self.execute(query, *values).fetchone()
        return row[0] if row else None

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(query, *values)]

    def rows(self, kind: Any, source: str, *values: object, **decoders: Any) -> list[Any]:
        """Instances of a dataclass, from the columns of its fields' names.

        `decoders` turn the stored values of the fields that they name into the dataclass's.
        """
        names = [column.name for column in fields(kind)]
        rows = [
            list(row) for row in self.execute(f"SELECT {', '.join(names)} FROM {source}", *values)
        ]
        for name, decode in decoders.items():
            index = names.index(name)
            for row in rows:
                row[index] = decode(row[index])
        return [kind(*row) for row in rows]

    def insert(self, table: str, row: Mapping[str, object], conflict: str = "") -> int:
        """Add a row, and return its row id."""
        columns = ", ".join(f'"{name}"' for name in row)
        query = f"INSERT {conflict} INTO {table} ({columns}) VALUES (:{', :'.join(row)})"
        return self._db.execute(query, row).lastrowid or 0
