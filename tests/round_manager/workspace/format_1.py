"""Run with the release that wrote ledger format 1: make a workspace, or fill one at random.

python format_1.py ROOT SETTINGS [PHOTOS] prints what that release holds true of each photo.
"""

import json
import random
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ml_backend.errors import UserError
from round_manager.rounds.steps import _lacking
from round_manager.workspace import records, verdicts
from round_manager.workspace.folder import Workspace


def unet(folder):
    from ml_backend.models.store import Card, save_model
    from ml_backend.unet.model import UNet
    from ml_backend.unet.networks import build

    network = build("unet-mobilenet")
    network.head.bias.data.fill_(5)  # So that it proposes something.
    save_model(UNet("unet-mobilenet", network), Card(terms="None."), folder)
    return str(folder)


def fill(ledger, photos):
    rng, ids = random.Random(photos), [f"{n:032x}" for n in range(photos)]

    def mask(pixels=None):
        return ledger.store_label(
            np.arange(900).reshape(30, 30) < (rng.randrange(1, 900) if pixels is None else pixels)
        )

    def answer(proposal, who):
        verdict = records.VerdictRow(proposal.id, who, "accepted", proposal.label, records.now())
        changes = [{}] * 3 + [{"outcome": "discarded"}] * 3 + [{"outcome": "void"}]
        changes += [{"label": mask(), "method": "boxed"}, {"label": mask(0), "method": "painted"}]
        ledger.record_verdict(replace(verdict, **rng.choice(changes)))

    for photo in ids:
        ledger.add_photo(records.PhotoRow(photo, f"{photo}.jpg", 30, 30), b"")
    for number in range(4):
        if number:
            ledger.add_round(records.RoundRow(number, f"starter-{number:012}", records.now()))
        for history in _lacking(ledger, number):
            shown = (mask(), "review", 0.5) if rng.random() < 0.8 else (mask(0), "box", 0.0)
            ledger.add_proposal(records.ProposalRow(history.photo.id, number, *shown))
        for _ in range(4):
            verdicts.follow_up(ledger)
            for photo, history in ledger.histories().items():
                waiting, chance = history.waiting, rng.random()
                if waiting and chance < 0.7:
                    able = {history.photo.arbiter} if waiting.kind == "settle" else set("ab")
                    answer(waiting, rng.choice(sorted(able - history.heard(waiting))))
                elif chance > 0.98:
                    ledger.change_photo(photo, excluded="blurred")
                elif chance > 0.94:
                    with suppress(UserError):
                        verdicts.reopen(ledger, photo)
        if number % 2:
            verdicts.name_arbiter(ledger, "judge")
        verdicts.follow_up(ledger)
    ledger.remove_photo(ledger.proposal(ledger._value("SELECT MAX(id) FROM proposals")).photo)


def facts(history):
    finish, waiting = history.finish, history.waiting
    return {
        "state": history.state,
        "finish": finish
        and [finish.label, [look.verdict.reviewer for look in finish.accepts], finish.round],
        "waiting": waiting and waiting.id,
        "verdicts": len(history.looks),
        "split_on_bare": any(
            k.proposal.label in history.splits and not k.proposal.score for k in history.looks
        ),
    }


if __name__ == "__main__":
    root, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
    if settings.get("base") == "unet":
        settings["base"] = unet(root.with_name("unet"))
    ledger = Workspace.create(root, **settings).ledger
    if sys.argv[3:]:
        fill(ledger, int(sys.argv[3]))
    print(json.dumps({photo: facts(each) for photo, each in ledger.histories().items()}))
