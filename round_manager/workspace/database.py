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

    def _value(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def _rows(self, kind: Any, source: str, *values: object) -> list[Any]:
        columns = ", ".join(column.name for column in fields(kind))
        return [kind(*row) for row in self._db.execute(f"SELECT {columns} FROM {source}", values)]

    def _insert(self, table: str, row: Mapping[str, object], conflict: str = "") -> int:
        query = f"INSERT {conflict} INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        return self._db.execute(query, row).lastrowid or 0

    def _update(self, table: str, key: str, value: object, changes: Mapping[str, object]) -> None:
        columns = ", ".join(f"{column} = ?" for column in changes)
        query = f"UPDATE {table} SET {columns} WHERE {key} = ?"
        self._db.execute(query, [*changes.values(), value])
