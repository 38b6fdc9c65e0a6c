"""The SQLite file that holds photos, rounds, proposals and verdicts."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from label_config.labels import Label, decode_label, encode_label
from ml_backend.errors import UserError
from ml_backend.models.recipes import Recipe
from ml_backend.photos.details import Details
from round_manager.workspace.database import Database
from round_manager.workspace.history import History, Look
from round_manager.workspace.records import (
    PhotoRow,
    ProposalRow,
    RoundRow,
    Settings,
    SourceRow,
    VerdictRow,
)

FORMAT = 1
SCHEMA = """
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE photos (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    excluded TEXT, arbiter TEXT, reopened_after INTEGER NOT NULL, thumbnail BLOB NOT NULL);
CREATE TABLE paths (
    folded TEXT PRIMARY KEY, name TEXT NOT NULL,
    photo TEXT NOT NULL REFERENCES photos ON DELETE CASCADE);
CREATE TABLE details (
    photo TEXT PRIMARY KEY REFERENCES photos ON DELETE CASCADE, patient TEXT, wound TEXT,
    species TEXT, date TEXT, pixels_per_cm REAL);
CREATE TABLE labels (id TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, model TEXT NOT NULL, opened_at TEXT NOT NULL,
    trained_on TEXT NOT NULL, training INTEGER NOT NULL, validation INTEGER NOT NULL,
    figures TEXT NOT NULL, note TEXT NOT NULL, collected_to TEXT);
CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT, photo TEXT NOT NULL REFERENCES photos ON DELETE CASCADE,
    round INTEGER NOT NULL REFERENCES rounds, label TEXT NOT NULL REFERENCES labels,
    kind TEXT NOT NULL, score REAL NOT NULL, task INTEGER);
CREATE TABLE verdicts (
    proposal INTEGER NOT NULL REFERENCES proposals ON DELETE CASCADE, reviewer TEXT NOT NULL,
    outcome TEXT NOT NULL, label TEXT NOT NULL REFERENCES labels, at TEXT NOT NULL,
    method TEXT NOT NULL, clicks INTEGER NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (proposal, reviewer));
CREATE TABLE removed (photo TEXT PRIMARY KEY, purged INTEGER NOT NULL);
CREATE TABLE sources (
    task INTEGER PRIMARY KEY, project INTEGER NOT NULL, photo TEXT NOT NULL, stamp TEXT NOT NULL);
CREATE INDEX proposals_by_photo ON proposals (photo);
CREATE INDEX paths_by_photo ON paths (photo)
"""


class Ledger(Database):
    def __init__(self, path: Path, new: Settings | None = None) -> None:
        """Open the ledger, first creating it with the settings `new` if it is empty."""
        super().__init__(path)
        if new:
            with self.transaction():
                if not self._value("PRAGMA user_version"):
                    for statement in SCHEMA.split(";"):
                        self._db.execute(statement)
                    self._insert("settings", {"json": new.model_dump_json()})
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
        if self._value("PRAGMA user_version") > FORMAT:
            raise UserError(f"{path.parent} comes from a newer Wound Rounds. Upgrade to open it.")

    def settings(self) -> Settings:
        return Settings.model_validate_json(self._value("SELECT json FROM settings"))

    def change_settings(self, **changes: Any) -> None:
        with self.transaction():
            changed = self.settings().model_copy(update=changes)
            self._db.execute("UPDATE settings SET json = ?", [changed.model_dump_json()])

    def add_photo(self, photo: PhotoRow, thumbnail: bytes) -> None:
        self._insert("photos", {**asdict(photo), "thumbnail": thumbnail}, "OR IGNORE")

    def add_path(self, folded: str, name: str, photo: str) -> None:
        self._insert("paths", {"folded": folded, "name": name, "photo": photo}, "OR IGNORE")

    def photo(self, photo: str) -> PhotoRow | None:
        return next(iter(self._rows(PhotoRow, "photos WHERE id = ?", photo)), None)

    def photo_at(self, folded: str) -> str | None:
        found: str | None = self._value("SELECT photo FROM paths WHERE folded = ?", folded)
        return found

    def paths(self) -> dict[str, str]:
        """Every name that a photo was added under, and the photo's id."""
        return dict(self._db.execute("SELECT name, photo FROM paths ORDER BY rowid"))

    def thumbnails(self) -> dict[str, bytes]:
        return dict(self._db.execute("SELECT id, thumbnail FROM photos"))

    def details(self, photo: str | None = None) -> dict[str, Details]:
        """Every photo's, or one photo's."""
        where, values = ("WHERE photo = ?", [photo]) if photo else ("", [])
        rows = self._db.execute(f"SELECT * FROM details {where}", values)
        return {photo: Details(*values) for photo, *values in rows}

    def set_details(self, photo: str, details: Details) -> None:
        self._insert("details", {"photo": photo, **asdict(details)}, "OR REPLACE")

    def change_photo(self, photo: str, **changes: str | int | None) -> None:
        self._update("photos", "id", photo, changes)

    def is_removed(self, photo: str) -> bool:
        return bool(self._value("SELECT 1 FROM removed WHERE photo = ?", photo))

    def remove_photo(self, photo: str) -> None:
        """Only its hash stays, so that the same file is not taken in again by mistake."""
        with self.transaction():
            self._insert("removed", {"photo": photo, "purged": False}, "OR REPLACE")
            self._db.execute("DELETE FROM photos WHERE id = ?", [photo])

    def drop_unused_labels(self) -> None:
        used = "SELECT label FROM proposals UNION SELECT label FROM verdicts"
        self._db.execute(f"DELETE FROM labels WHERE id NOT IN ({used})")

    def unpurged(self) -> set[str]:
        """Removed photos that Label Studio may still have."""
        return {
            photo for (photo,) in self._db.execute("SELECT photo FROM removed WHERE NOT purged")
        }

    def mark_purged(self, photo: str) -> None:
        self._update("removed", "photo", photo, {"purged": True})

    def allow_again(self, photo: str) -> None:
        self._db.execute("DELETE FROM removed WHERE photo = ?", [photo])

    def sources(self) -> dict[int, SourceRow]:
        """By task."""
        return {row.task: row for row in self._rows(SourceRow, "sources")}

    def record_source(self, source: SourceRow) -> None:
        self._insert("sources", asdict(source), "OR REPLACE")

    def forget_studio(self) -> None:
        """Drop what was known of one Label Studio's tasks, on moving to another."""
        with self.transaction():
            self._db.execute("UPDATE proposals SET task = NULL")
            self._db.execute("UPDATE rounds SET collected_to = NULL")
            self._db.execute("DELETE FROM sources")
            self.change_settings(adopted={})

    def store_label(self, label: Label) -> str:
        """Equal labels get equal ids."""
        return self.store_encoded(encode_label(label))

    def store_encoded(self, content: bytes) -> str:
        label = hashlib.sha256(content).hexdigest()[:32]
        if not self._value("SELECT 1 FROM labels WHERE id = ?", label):
            self._insert("labels", {"id": label, "content": content}, "OR IGNORE")
        return label

    def label(self, label: str) -> Label:
        return decode_label(self._value("SELECT content FROM labels WHERE id = ?", label))

    def rounds(self) -> list[RoundRow]:
        rounds: list[RoundRow] = self._rows(RoundRow, "rounds ORDER BY number")
        return rounds

    def current_round(self) -> RoundRow:
        return self.rounds()[-1]

    def add_round(self, row: RoundRow) -> None:
        self._insert("rounds", asdict(row))

    def mark_collected(self, round_number: int, until: str) -> None:
        self._update("rounds", "number", round_number, {"collected_to": until})

    def add_proposal(self, proposal: ProposalRow) -> int:
        return self._insert("proposals", {**asdict(proposal), "id": None})

    def proposal(self, proposal: object) -> ProposalRow | None:
        """The proposal with this id, which may be anything that a task's data holds."""
        return next(iter(self._rows(ProposalRow, "proposals WHERE id = ?", str(proposal))), None)

    def set_tasks(self, tasks: Iterable[tuple[int, int | None]]) -> None:
        """Record which Label Studio task shows each proposal."""
        with self.transaction():
            for proposal, task in tasks:
                self._update("proposals", "id", proposal, {"task": task})

    def verdict_time(self, proposal: int, reviewer: str) -> str | None:
        query = "SELECT at FROM verdicts WHERE proposal = ? AND reviewer = ?"
        at: str | None = self._value(query, proposal, reviewer)
        return at

    def record_verdict(self, verdict: VerdictRow) -> None:
        """A reviewer's verdict on a proposal replaces their earlier one."""
        self._insert("verdicts", asdict(verdict), "OR REPLACE")

    def histories(self, photo: str | None = None) -> dict[str, History]:
        """Every photo's history, or one photo's, in the order in which they were added."""
        one = [photo] if photo else []
        by_id, by_photo = ("WHERE id = ?", "WHERE photo = ?") if photo else ("", "")
        joined = "verdicts WHERE proposal IN (SELECT id FROM proposals {}) ORDER BY at"
        with self.transaction("DEFERRED"):
            settings = self.settings()
            photos = self._rows(PhotoRow, f"photos {by_id} ORDER BY rowid", *one)
            proposals = self._rows(ProposalRow, f"proposals {by_photo} ORDER BY id", *one)
            verdicts = self._rows(VerdictRow, joined.format(by_photo), *one)
        afresh = settings.recipe == Recipe.PAPER
        histories = {row.id: History(row, settings.reviewers, afresh) for row in photos}
        numbered = {row.id: row for row in proposals}
        for proposal in proposals:
            histories[proposal.photo].proposals.append(proposal)
        for verdict in verdicts:
            proposal = numbered[verdict.proposal]
            histories[proposal.photo].looks.append(Look(proposal, verdict))
        return histories
