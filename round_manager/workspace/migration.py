"""Bring a ledger of an earlier format to the current one, in one transaction."""

import json
from collections import defaultdict
from typing import Any

from label_config.labels import decode_label, is_empty
from ml_backend.errors import UserError
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.locks import Locks
from round_manager.workspace.records import Decision, Kind, LabelRow, Method, Outcome, RoundRow, now
from round_manager.workspace.schema import FORMAT, create_tables

Row = dict[str, Any]
COPIED = ("settings", "paths")
OLD_TABLES = (
    *("verdicts", "proposals", "labels", "rounds", "sources", "removed", "details"),
    *(*COPIED, "photos"),
)
"""Each comes before those that it refers to."""
MOST_SCORED = 100
"""As it was in format 1."""


def bring_up_to_date(ledger: Ledger, locks: Locks) -> None:
    if (found := ledger.value("PRAGMA user_version")) > FORMAT:
        raise UserError(f"{locks.folder} comes from a newer Wound Rounds. Upgrade to open it.")
    if found == FORMAT:
        return
    with ledger.transaction():
        if (found := ledger.value("PRAGMA user_version")) == FORMAT:
            return  # Another process has just done it.
        if any(map(locks.is_held, ("up", "round"))):
            raise UserError(
                f"An earlier Wound Rounds is running on {locks.folder}. "
                "Stop it and any workers with Ctrl-C, and run this again."
            )
        (_from_format_2 if found == 2 else _from_format_1)(ledger)


def _from_format_2(ledger: Ledger) -> None:
    guard = ledger.value("SELECT sql FROM sqlite_master WHERE name = 'proposals_fixed'")
    ledger.execute("DROP TRIGGER proposals_fixed")
    ledger.execute("UPDATE proposals SET kind = ? WHERE kind IN ('box', 'held')", Kind.REVIEW)
    ledger.execute(guard)
    ledger.execute("ALTER TABLE details RENAME TO old_details")
    create_tables(ledger, ("details", "scales", "scalings"))
    _copy_details(ledger)
    ledger.execute("DROP TABLE old_details")


def _copy_details(ledger: Ledger) -> None:
    columns = "photo, patient, wound, species, date, pixels_per_cm"
    ledger.execute(f"INSERT INTO details ({columns}) SELECT {columns} FROM old_details")


def _from_format_1(ledger: Ledger) -> None:
    for table in OLD_TABLES:
        ledger.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for index in ("proposals_by_photo", "paths_by_photo"):
        ledger.execute(f"DROP INDEX {index}")
    create_tables(ledger)
    columns = "id, name, width, height, thumbnail"
    ledger.execute(f"INSERT INTO photos SELECT {columns} FROM old_photos ORDER BY rowid")
    for table in COPIED:
        ledger.execute(f"INSERT INTO {table} SELECT * FROM old_{table} ORDER BY rowid")
    _copy_details(ledger)
    ledger.execute("INSERT INTO removed SELECT *, purged FROM old_removed")
    ledger.execute("INSERT INTO sources SELECT *, NULL FROM old_sources")
    # Tasks in Label Studio name proposals by id, so none may be given out twice.
    ledger.execute("UPDATE sqlite_sequence SET name = 'proposals' WHERE name = 'old_proposals'")
    models = _migrate_rounds(ledger)
    proposals, verdicts = defaultdict(list), defaultdict(list)
    for proposal in _read(ledger, "* FROM old_proposals ORDER BY id"):
        proposals[proposal["photo"]].append(proposal)
    for verdict in _read(ledger, "* FROM old_verdicts ORDER BY at"):
        verdicts[verdict["proposal"]].append(verdict)
    photos = _read(ledger, "id, excluded, arbiter, reopened_after FROM old_photos")
    for photo in photos:
        migration = _PhotoMigration(ledger, photo, models)
        for proposal in proposals[photo["id"]]:
            migration.add(proposal, verdicts[proposal["id"]])
        if photo["excluded"] is not None:  # Format 1 left it out of every round's figures.
            facts = {"kind": Decision.EXCLUDE, "reason": photo["excluded"], "at": now()}
            ledger.insert("decisions", {"photo": photo["id"], "round": 0, **facts})
    for photo in photos:
        ledger.update_standing(photo["id"])
    for table in OLD_TABLES:
        ledger.execute(f"DROP TABLE old_{table}")


def _migrate_rounds(ledger: Ledger) -> list[str]:
    """Copy the rounds, and work out what each falls back to. Returns their models."""
    rounds: list[RoundRow] = []
    for old in _read(ledger, "* FROM old_rounds ORDER BY number"):
        del old["collected_to"]
        if "not made current" in old["note"]:  # These were the refused model's.
            old |= {"training": 0, "validation": 0, "figures": "{}"}
        fallback = rounds[-1].number if rounds else None
        if old["note"].startswith("Rolled back") or (rounds and rounds[-1].model == old["model"]):
            fallback = next(r.fallback for r in reversed(rounds) if r.model == old["model"])
        scored = min(old["validation"], MOST_SCORED) if json.loads(old["figures"]) else 0
        rounds.append(RoundRow(**old, fallback=fallback, scored=scored))
        ledger.add_round(rounds[-1])
    return [row.model for row in rounds]


class _PhotoMigration:
    """Replays one photo's proposals in order, to find where each of its labels came from."""

    def __init__(self, ledger: Ledger, photo: Row, models: list[str]) -> None:
        self._ledger, self._photo, self._models = ledger, photo, models
        self._made: dict[str, LabelRow] = {}
        """The latest making of each label, by digest."""
        self._last: Row = {"id": 0, "kind": Kind.REVIEW, "shown": None}

    def add(self, old: Row, verdicts: list[Row]) -> None:
        kind, shown = old["kind"], self._shown(old, verdicts)
        if kind == "unseen":  # The proposal before it, shown again after a void verdict.
            kind = self._last["kind"] if self._last["kind"] != Kind.REOPENED else Kind.REVIEW
        if kind in ("box", "held"):  # With a request for a box, or not shown for want of a mask.
            kind = Kind.REVIEW
        if self._last["id"] <= self._photo["reopened_after"] < old["id"] and self._last["id"]:
            kind = Kind.REOPENED
        judge = self._judge(old, verdicts) if kind == Kind.SETTLE else None
        place = {"photo": self._photo["id"], "round": old["round"]}
        model = shown.model if shown else self._models[old["round"]]
        facts = {"kind": kind, "model": model, "score": old["score"], "judge": judge}
        self._ledger.insert(
            "proposals", {"id": old["id"], **place, **facts, "label": shown and shown.id}
        )
        for each in verdicts:
            counts = each["outcome"] != Outcome.VOID and judge in (None, each["reviewer"])
            label = self._answered(old, shown, model, each) if counts else None
            kept = {name: each[name] for name in ("proposal", "reviewer", "at", "seconds")}
            outcome = each["outcome"] if counts else Outcome.VOID
            new = {"outcome": outcome, "label": label and label.id, "gestures": "[]"}
            self._ledger.insert("verdicts", {**place, **kept, **new})
        self._last = {"id": old["id"], "kind": kind, "shown": shown}

    def _judge(self, old: Row, verdicts: list[Row]) -> str:
        """Whom a dispute was shown to. Format 1 forgot the name when the photo was reopened."""
        if old["id"] > self._photo["reopened_after"]:
            return self._photo["arbiter"]
        return verdicts[0]["reviewer"] if verdicts else "a judge"

    def _shown(self, old: Row, verdicts: list[Row]) -> LabelRow | None:
        """The label that a proposal showed. Format 1 stored a bare photo as an empty label."""
        digest, kind, model = old["label"], old["kind"], self._models[old["round"]]
        if kind == "unseen":
            return self._last["shown"]
        if kind in ("box", "held") and not old["score"] and is_empty(self._label(digest)):
            return None
        if kind == Kind.IMPORTED:
            return self._make(digest, Method.IMPORTED, verdicts[0]["reviewer"], None)
        if kind in (Kind.SECOND_OPINION, Kind.SETTLE, Kind.REOPENED) and digest in self._made:
            return self._made[digest]
        method = Method.BOXED if kind == Kind.OUTLINED else Method.AS_PROPOSED
        return self._make(digest, method, None, model)

    def _answered(
        self, old: Row, shown: LabelRow | None, model: str | None, verdict: Row
    ) -> LabelRow | None:
        """The label that a verdict was given on."""
        digest, method = verdict["label"], Method(verdict["method"])
        if digest == old["label"] and (shown or verdict["outcome"] == Outcome.DISCARDED):
            return shown
        if method != Method.FLIPPED and is_empty(self._label(digest)):
            method = Method.CLEARED
        return self._make(digest, method, verdict["reviewer"], model)

    def _make(self, digest: str, method: Method, author: str | None, model: str | None) -> LabelRow:
        content = self._content(digest)
        self._made[digest] = self._ledger.add_label(
            self._photo["id"], content, method, author, model
        )
        return self._made[digest]

    def _label(self, digest: str) -> Any:
        return decode_label(self._content(digest))

    def _content(self, digest: str) -> bytes:
        return self._ledger.value("SELECT content FROM old_labels WHERE id = ?", digest)


def _read(ledger: Ledger, query: str) -> list[Row]:
    cursor = ledger.execute(f"SELECT {query}")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]
