"""Workspaces whose rounds are written straight into the ledger, so that no model runs."""

import json

import numpy as np

from desk import propose
from label_config.labels import encode_label
from ml_backend.models.card import Card
from ml_backend.models.store import CARD
from ml_backend.photos.pictures import encode_jpeg, resize
from ml_backend.progress import silently
from round_manager.report.page import write_report
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.intake import add_photos
from round_manager.workspace.lookup import find_photo
from round_manager.workspace.records import (
    Method,
    Outcome,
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
        self.workspace = create_workspace(folder / "workspace", **settings)
        self.ledger, paths = self.workspace.ledger, {}
        for seed, name in enumerate(names):
            grey = np.random.default_rng(seed).integers(0, 99, (3, 4, 1), np.uint8).repeat(3, 2)
            paths[name] = folder / f"{seed}.jpg"
            paths[name].write_bytes(encode_jpeg(resize(grey, SIZE)))
        add_photos(self.workspace, paths, silently, print)

    def review(self, name, label, accepts, edited=None, seconds=2.0):
        """`accepts` gives each reviewer's answer."""
        photo, ledger = find_photo(self.ledger, name), self.ledger
        proposal = propose(ledger, photo, label)
        for reviewer, accepted in accepts.items():
            made = Method.BOXED, reviewer, proposal.model
            kept = (
                ledger.add_label(photo, encode_label(edited), *made) if edited else proposal.label
            )
            outcome = Outcome.ACCEPTED if accepted else Outcome.DISCARDED
            ledger.add_verdict(
                photo, VerdictRow(proposal.id, reviewer, outcome, kept, now(), seconds)
            )

    def retrain(self, figures, losses=(0.9, 0.5, 0.4)):
        number = self.ledger.current_round().number + 1
        card = Card(version=f"starter-{number:012}", terms="", training={"losses": losses})
        (folder := self.workspace.models.folder / card.version).mkdir()
        (folder / CARD).write_text(card.model_dump_json())
        self.ledger.add_round(
            RoundRow(number, card.version, now(), 0, "", 9, 1, 1, json.dumps(figures))
        )

    def describe(self, name, details):
        self.ledger.set_details(find_photo(self.workspace.ledger, name), details)

    def histories(self):
        return self.ledger.histories()

    def page(self):
        return write_report(self.workspace).read_text("utf-8")
