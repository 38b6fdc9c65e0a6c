"""Workspaces whose rounds are written straight into the ledger, so that no model runs."""

import json

import numpy as np

from ml_backend.models.store import CARD, Card
from ml_backend.photos.reading import encode_jpeg, resize
from ml_backend.progress import silently
from round_manager.report.page import write_report
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos
from round_manager.workspace.records import (
    Kind,
    Method,
    Outcome,
    ProposalRow,
    RoundRow,
    VerdictRow,
    now,
)

SIZE = (120, 90)


def square(side):
    mask = np.zeros(SIZE[::-1], bool)
    mask[10 : 10 + side, 10 : 10 + side] = True
    return mask


class Study:
    def __init__(self, folder, names, **settings):
        self.workspace = Workspace.create(folder / "workspace", **settings)
        self.ledger, paths = self.workspace.ledger, {}
        for seed, name in enumerate(names):
            grey = np.random.default_rng(seed).integers(0, 99, (3, 4, 1), np.uint8).repeat(3, 2)
            paths[name] = folder / f"{seed}.jpg"
            paths[name].write_bytes(encode_jpeg(resize(grey, SIZE)))
        add_photos(self.workspace, paths, {}, silently, print)

    def review(self, name, label, accepts, edited=None, seconds=2.0):
        """`accepts` gives each reviewer's answer."""
        shown, number = self.ledger.store_label(label), self.ledger.current_round().number
        row = ProposalRow(self.workspace.find(name), number, shown, Kind.REVIEW)
        proposal = self.ledger.add_proposal(row)
        kept = shown if edited is None else self.ledger.store_label(edited)
        method = Method.AS_PROPOSED if edited is None else Method.BOXED
        for reviewer, accepted in accepts.items():
            outcome = Outcome.ACCEPTED if accepted else Outcome.DISCARDED
            verdict = VerdictRow(proposal, reviewer, outcome, kept, now(), method, seconds=seconds)
            self.ledger.record_verdict(verdict)

    def retrain(self, figures, losses=(0.9, 0.5, 0.4)):
        number = self.ledger.current_round().number + 1
        card = Card(version=f"starter-{number:012}", terms="", training={"losses": losses})
        (folder := self.workspace.models / card.version).mkdir()
        (folder / CARD).write_text(card.model_dump_json())
        self.ledger.add_round(RoundRow(number, card.version, now(), "", 9, 1, json.dumps(figures)))

    def describe(self, name, details):
        self.ledger.set_details(self.workspace.find(name), details)

    def histories(self):
        return list(self.ledger.histories().values())

    def page(self):
        return write_report(self.workspace).read_text("utf-8")
