"""The round logic with the real starter, and verdicts written straight into the ledger."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from label_config.results import Wound, write_wounds
from ml_backend.errors import UserError
from ml_backend.models.metrics import dice
from ml_backend.progress import silently
from ml_backend.starter import model as starter_model
from round_manager.backend import create_predictor
from round_manager.rounds.candidates import NEARLY_SAME
from round_manager.rounds.steps import admit, next_round, roll_back
from round_manager.sheets.details import Details
from round_manager.status.summary import status
from round_manager.status.text import describe_round
from round_manager.workspace.decisions import exclude, reopen
from round_manager.workspace.lookup import find_photo
from round_manager.workspace.records import Outcome


def test_with_no_verdict_next_says_what_to_do(desk):
    with pytest.raises(UserError, match=r"accept the good proposals"):
        desk.next()
    assert len(desk.ledger.rounds()) == 1


def test_only_finished_photos_train_and_only_the_rest_come_back(desk, monkeypatch):
    monkeypatch.setattr("round_manager.rounds.retrain.CLEARLY_WORSE", 1)
    first = desk.waiting()
    desk.answer(first[:11])
    desk.answer(first[11:12], Outcome.DISCARDED)
    exclude(desk.ledger, first[0].photo, "blurred")
    row = desk.next()
    facts = desk.workspace.models.card(row.model).training
    assert {*facts["photos"], *facts["validation_photos"]} == {each.photo for each in first[1:11]}
    assert {each.photo for each in desk.waiting()} == {each.photo for each in first[11:]}
    assert row.training + row.validation == 10


def test_every_retrain_starts_from_the_base(desk):
    first = desk.waiting()
    desk.answer(first[:3])
    once = desk.next().model
    (extra,) = desk.waiting()[:1]
    desk.answer([extra])
    assert desk.next().model != once
    exclude(desk.ledger, extra.photo, "sutured")
    assert desk.next().model == once


def test_a_discarded_mask_never_returns_and_at_last_the_photo_is_bare(desk):
    photo = desk.waiting()[0].photo
    for other in desk.waiting()[1:]:
        exclude(desk.ledger, other.photo, "unusable")
    discarded = []
    while (waiting := desk.waiting())[0].label:
        mask = desk.ledger.label(waiting[0].label)
        assert all(dice(mask, earlier) < NEARLY_SAME for earlier in discarded)
        discarded.append(mask)
        desk.answer(waiting, Outcome.DISCARDED)
        assert "Nothing is accepted yet" in desk.next().note
    desk.answer(waiting, Outcome.DISCARDED)
    assert "levelled off" in status(desk.workspace).advice
    reopen(desk.ledger, photo)
    (back,) = desk.waiting()
    assert np.array_equal(desk.ledger.label(back.label), discarded[-1])


def test_one_last_round_is_advised_until_the_model_has_learnt_everything(desk):
    desk.answer(desk.waiting())
    assert "next' one last time" in status(desk.workspace).advice
    desk.next()
    advice = status(desk.workspace).advice
    assert "export" in advice and "next" not in advice


def test_a_clearly_worse_retrain_is_not_made_current(desk, monkeypatch):
    monkeypatch.setattr(starter_model, "RETRAIN", replace(starter_model.RETRAIN, rate=0.5))
    monkeypatch.setattr("ml_backend.photos.duplicates.ALIKE", 0.9999)
    desk.answer(desk.waiting()[:12])
    row = desk.next()
    assert row.model == desk.ledger.settings().base and "not made current" in row.note
    assert f"{row.model}, which is kept" in row.note and "On 1 held-out" in row.note
    kept = status(desk.workspace).rounds[1]
    assert (kept.f1, kept.iou, kept.training) == (None, None, 0) and len(desk.waiting()) == 2


def test_rollback_returns_to_the_previous_model_and_keeps_verdicts(desk):
    desk.answer(desk.waiting()[:3], edit=lambda mask: np.roll(mask, 9, 0))
    assert desk.next().model != desk.ledger.settings().base
    assert roll_back(desk.workspace, desk, silently).model == desk.ledger.settings().base
    assert (status(desk.workspace).finished, len(desk.waiting())) == (3, 11)
    with pytest.raises(UserError, match="none to return to"):
        roll_back(desk.workspace, desk, silently)


def test_a_second_rollback_passes_over_the_model_that_was_rejected(desk):
    def retrained():
        desk.answer(desk.waiting()[:1])
        return desk.next().model

    first, rejected = retrained(), retrained()
    assert roll_back(desk.workspace, desk, silently).model == first
    assert retrained() not in (first, rejected)
    assert roll_back(desk.workspace, desk, silently).model == first
    assert roll_back(desk.workspace, desk, silently).model == desk.ledger.settings().base


@pytest.mark.parametrize(("patients", "scored"), [(4, 3), (2, 0)])
def test_a_whole_patient_is_held_out_or_the_row_says_why_not(desk, monkeypatch, patients, scored):
    monkeypatch.setattr("ml_backend.photos.duplicates.ALIKE", 0.9999)
    monkeypatch.setattr("round_manager.rounds.retrain.CLEARLY_WORSE", 1)
    for number, each in enumerate(twelve := desk.waiting()[:12]):
        desk.ledger.set_details(each.photo, Details(patient=f"P{number % patients}"))
    desk.answer(twelve)
    heading, cells, *rest = describe_round(desk.workspace, desk.next()).splitlines()
    assert "scored on" in heading and cells.split()[-2] == str(scored or "-")
    assert ("fall into 2 groups of one patient" in rest[0]) == (not scored)


def test_reopen_undoes_an_accept_from_an_earlier_round(desk):
    first = desk.waiting()
    desk.answer(first)
    assert "Every photo is finished" in status(desk.workspace).advice
    desk.next()
    reopen(desk.ledger, first[0].photo)
    assert [(each.photo, each.round) for each in desk.waiting()] == [(first[0].photo, 1)]
    assert status(desk.workspace).finished == 13


def test_a_round_that_dies_changes_nothing_and_only_one_runs(desk):
    def dying(items, step):
        if step == "Proposing":
            assert status(desk.workspace).activity
            with pytest.raises(UserError, match="already being prepared"):
                desk.next()
            raise KeyboardInterrupt
        return items

    desk.answer(desk.waiting()[:2])
    before = desk.ledger.histories()
    with pytest.raises(KeyboardInterrupt):
        next_round(desk.workspace, desk, dying, print)
    assert desk.ledger.histories() == before
    assert desk.next().number == 1


def test_verdicts_given_or_changed_while_a_round_closes_count(desk):
    changed, late, *_ = first = desk.waiting()
    desk.answer([changed, first[2]])

    def meddling(items, step):
        if step == "Proposing" and len(desk.ledger.rounds()) == 1:
            desk.answer([late])
            desk.answer([changed], Outcome.DISCARDED)
        return items

    next_round(desk.workspace, desk, meddling, print)
    waiting = {each.photo for each in desk.waiting()}
    assert changed.photo in waiting and late.photo not in waiting and len(waiting) == 12


def test_no_model_has_a_patient_or_a_copy_on_both_sides(desk, monkeypatch):
    monkeypatch.setattr("ml_backend.trainer.VALIDATION_SHARE", 0.4)
    monkeypatch.setattr("round_manager.rounds.retrain.CLEARLY_WORSE", 1)
    first = desk.waiting()
    pairs = [{first[n].photo, first[n + 1].photo} for n in (0, 2, 4)]
    for number, pair in enumerate(pairs):
        for photo in pair:
            desk.ledger.set_details(photo, Details(patient=f"P{number}"))
    copy = desk.workspace.root.parent / "copy.png"
    Image.open(desk.workspace.original(first[6].photo)).resize((400, 300)).save(copy)
    list(admit(desk.workspace, {"copy.png": copy}, silently, pytest.fail))
    pairs.append({first[6].photo, find_photo(desk.workspace.ledger, "copy.png")})
    desk.answer([each for each in desk.waiting() if each.photo in set().union(*pairs)])
    for _ in range(3):
        facts = desk.workspace.models.card(desk.next().model).training
        held = set(facts["validation_photos"])
        assert held and all(pair <= held or not pair & held for pair in pairs)
        desk.answer(desk.waiting()[:1])


def test_twenty_predictions_load_the_weights_once(desk, monkeypatch):
    loads = Mock(wraps=starter_model.Starter.from_weights)
    monkeypatch.setattr(starter_model.Starter, "from_weights", loads)
    task = {"data": {"photo": desk.waiting()[0].photo}}
    predictor = create_predictor(desk.workspace, pytest.fail)
    assert all(predictor.answer([task], "")[0]["result"] for _ in range(20))
    assert loads.call_count == 1


def test_overlapping_brush_regions_are_one_mask(desk):
    proposal, left = desk.waiting()[0], np.zeros((600, 800), bool)
    left[:10, :10] = True
    verdict = desk.submit(
        proposal, write_wounds([Wound("a", left), Wound("b", np.roll(left, 5, 1))])
    )
    assert desk.ledger.label(verdict.label).sum() == 150
