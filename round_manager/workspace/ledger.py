"""The workspace's record of rounds, labels, proposals, verdicts and decisions."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, astuple, replace
from functools import cached_property
from typing import Any

from label_config.edits import Action, Gesture
from label_config.labels import Label, decode_label
from round_manager.workspace.catalogue import Catalogue
from round_manager.workspace.history import History, Look, State
from round_manager.workspace.records import (
    Decision,
    DecisionRow,
    Kind,
    LabelRow,
    Method,
    PhotoRow,
    ProposalRow,
    RoundRow,
    Settings,
    VerdictRow,
    now,
)

OPEN_ROUND = "(SELECT MAX(number) FROM rounds)"


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Ledger(Catalogue):
    """Each addition to a photo's history also updates its standing, in one transaction."""

    def settings(self) -> Settings:
        return Settings.model_validate_json(self.value("SELECT json FROM settings"))

    def change_settings(self, **changes: Any) -> None:
        with self.transaction():
            changed = self.settings().model_copy(update=changes)
            self.execute("UPDATE settings SET json = ?", changed.model_dump_json())

    def rounds(self) -> list[RoundRow]:
        return self.rows(RoundRow, "rounds ORDER BY number")

    def current_round(self) -> RoundRow:
        return self.rows(RoundRow, "rounds ORDER BY number DESC LIMIT 1")[0]

    def add_round(self, row: RoundRow) -> None:
        self.insert("rounds", asdict(row))

    def add_photo(self, photo: PhotoRow, thumbnail: bytes) -> None:
        with self.transaction():
            super().add_photo(photo, thumbnail)
            self.update_standing(photo.id)

    def add_label(
        self, photo: str, content: bytes, method: Method, author: str | None, model: str | None
    ) -> LabelRow:
        """Store an encoded label that has just been made, with its provenance."""
        row = LabelRow(0, digest_of(content), method, author, model)
        stored = {**asdict(row), "id": None, "photo": photo, "content": content}
        return replace(row, id=self.insert("labels", stored))

    def label(self, row: LabelRow) -> Label:
        return decode_label(self.encoded_label(row))

    def encoded_label(self, row: LabelRow) -> bytes:
        return self.value("SELECT content FROM labels WHERE id = ?", row.id)

    def add_proposal(
        self,
        photo: str,
        kind: Kind,
        label: LabelRow | None,
        *,
        score: float = 0.0,
        judge: str | None = None,
        model: str | None = None,
    ) -> ProposalRow:
        """Add a proposal to the open round. Only a bare one needs `model`."""
        model = label.model if label else model
        facts = {"kind": kind, "model": model, "score": score, "judge": judge}
        number, round_number = self._append("proposals", photo, label=label and label.id, **facts)
        return ProposalRow(number, photo, round_number, kind, label, model, score, judge)

    def add_verdict(self, photo: str, verdict: VerdictRow) -> VerdictRow:
        """Add a verdict. It takes the place of its reviewer's earlier ones on that proposal."""
        facts = {k: v for k, v in vars(verdict).items() if k not in ("id", "round")}
        facts["label"] = verdict.label and verdict.label.id
        facts["gestures"] = json.dumps([astuple(each) for each in verdict.gestures])
        number, round_number = self._append("verdicts", photo, **facts)
        return replace(verdict, id=number, round=round_number)

    def add_decision(
        self, photo: str, kind: Decision, *, reason: str | None = None, verdict: int | None = None
    ) -> None:
        self._append("decisions", photo, kind=kind, at=now(), reason=reason, verdict=verdict)

    def proposal(self, photo: object, proposal: object) -> ProposalRow | None:
        """The proposal that a task's data names, if it is one of that photo's."""
        history = self._histories(str(photo)).get(str(photo))
        return next((p for p in history.proposals if p.id == proposal), None) if history else None

    def history(self, photo: str) -> History:
        return self._histories(photo)[photo]

    def histories(self) -> list[History]:
        """Every photo's history, in the order in which the photos were added."""
        return list(self._histories(None).values())

    def update_standing(self, photo: str) -> None:
        """Index where a photo stands, and mark it as changed. A correction is passed on first."""
        with self.transaction():
            if not (history := self._histories(photo).get(photo)):
                return
            if history.in_review and history.awaiting and not history.waiting:
                self.add_proposal(photo, Kind.SECOND_OPINION, history.awaiting)
                return
            waiting = history.waiting and history.waiting.id
            standing = {"state": history.state, "waiting": waiting, "due_after": history.due_after}
            self.insert("standings", {"photo": photo, **standing}, "OR REPLACE")

    def revision(self) -> int:
        """A number that grows with every change to a photo's standing."""
        return self.value("SELECT seq FROM sqlite_sequence WHERE name = 'standings'") or 0

    def changed_since(self, revision: int) -> dict[str, State]:
        """The states of the photos that have changed, the latest last."""
        query = "SELECT photo, state FROM standings WHERE revision > ? ORDER BY revision"
        return dict(self.execute(query, revision))

    def due(self, round_number: int, most: int | None = None) -> list[str]:
        """The photos that need a model's proposal in this round, oldest first."""
        query = """SELECT photo FROM standings CROSS JOIN photos ON id = photo
            WHERE due_after < ? ORDER BY photos.rowid LIMIT ?"""
        return self.column(query, round_number, most or -1)

    def queued(self) -> int:
        """How many photos are due in the open round."""
        return int(self.value(f"SELECT COUNT(*) FROM standings WHERE due_after < {OPEN_ROUND}"))

    def photos_in(self, state: State | None, patient: str | None = None) -> list[str]:
        """The photos in a state and of a patient, oldest first. None stands for any."""
        given = {
            name: value for name, value in {"state": state, "patient": patient}.items() if value
        }
        where = " AND ".join(f"{name} = ?" for name in given) or "TRUE"
        query = f"""SELECT photo FROM standings LEFT JOIN details USING (photo)
            CROSS JOIN photos ON id = standings.photo WHERE {where} ORDER BY photos.rowid"""
        return self.column(query, *given.values())

    def tally(self) -> tuple[Counter[State], Counter[State]]:
        """How many photos are in each state, and how many of those the open round has to show."""
        left = f"waiting IS NOT NULL OR due_after < {OPEN_ROUND}"
        query = f"SELECT state, COUNT(*), COUNT(*) FILTER (WHERE {left}) FROM standings GROUP BY 1"
        rows = list(self.execute(query))
        return Counter({s: n for s, n, _ in rows}), Counter({s: n for s, _, n in rows})

    def upcoming(self) -> list[str]:
        """The photos with a proposal of the open round that nobody has answered, in their turn."""
        now = f"photo = standings.photo AND round = {OPEN_ROUND}"
        query = f"""SELECT photo, (SELECT MIN(id) FROM proposals WHERE {now}) AS turn
            FROM standings WHERE waiting > 0 AND state != ? AND turn
            AND NOT EXISTS (SELECT 1 FROM verdicts WHERE {now}) ORDER BY turn"""
        return self.column(query, State.DISPUTED)

    def perhaps_open(self) -> int:
        """How many upcoming photos may be on a screen: one a recent reviewer, and the next."""
        recent = "SELECT reviewer FROM verdicts ORDER BY id DESC LIMIT 50"
        return 1 + (self.value(f"SELECT COUNT(DISTINCT reviewer) FROM ({recent})") or 1)

    @cached_property
    def _rules(self) -> tuple[int, bool]:
        """The settings that a history depends on. They are fixed when the ledger is made."""
        return self.settings().reviewers, self.settings().recipe.afresh

    def _append(self, table: str, photo: str, **facts: object) -> tuple[int, int]:
        """Add a row to a photo's history in the open round. Returns its id, and that round."""
        with self.transaction():
            round_number = self.value(f"SELECT {OPEN_ROUND}")
            number = self.insert(table, {"photo": photo, "round": round_number, **facts})
            self.update_standing(photo)
        return number, round_number

    def _histories(self, photo: str | None) -> dict[str, History]:
        one = [] if photo is None else [photo]
        by_id, where = ("WHERE id = ?", "WHERE photo = ?") if one else ("", "")
        with self.transaction("DEFERRED"):
            photos = self.rows(PhotoRow, f"photos {by_id} ORDER BY rowid", *one)
            label = {row.id: row for row in self.rows(LabelRow, f"labels {where}", *one)}.get
            proposals = self.rows(ProposalRow, f"proposals {where} ORDER BY id", *one, label=label)
            verdicts = self.rows(
                VerdictRow,
                f"verdicts {where} ORDER BY at, id",
                *one,
                label=label,
                gestures=_gestures,
            )
            decisions = self.rows(DecisionRow, f"decisions {where} ORDER BY id", *one)
        histories = {row.id: History(row, *self._rules) for row in photos}
        numbered = {row.id: row for row in proposals}
        for proposal in proposals:
            histories[proposal.photo].proposals.append(proposal)
        for verdict in verdicts:
            proposal = numbered[verdict.proposal]
            histories[proposal.photo].looks.append(Look(proposal, verdict))
        for decision in decisions:
            histories[decision.photo].decisions.append(decision)
        return histories


def _gestures(stored: str) -> tuple[Gesture, ...]:
    return tuple(Gesture(Action(action), tuple(place)) for action, place in json.loads(stored))
