"""Proposals are made for the photos that come next, under a cap on the cache."""

import numpy as np
import pytest

from desk import propose
from ml_backend.progress import silently
from round_manager.rounds import window
from round_manager.status.summary import status
from round_manager.workspace import cache
from round_manager.workspace.records import Kind, Outcome


@pytest.fixture
def narrow(desk, monkeypatch):
    """A new round of 13 photos, with room for 4 proposals that are made 2 at a time."""
    monkeypatch.setattr(window, "AHEAD", 4)
    for module in ("window", "steps"):
        monkeypatch.setattr(f"round_manager.rounds.{module}.BATCH", 2)
    desk.answer(desk.waiting()[:1])
    desk.next()
    return desk


def shown(desk):
    return [desk.ledger.history(photo).waiting for photo in desk.ledger.upcoming()]


def test_the_window_moves_on_until_each_photo_has_had_one_look(narrow):
    first = status(narrow.workspace)
    assert (len(shown(narrow)), first.waiting, first.queued) == (4, 4, 9)
    looked = []
    while upcoming := shown(narrow):
        assert len(upcoming) <= 4 and upcoming[0].round == 1
        narrow.answer(upcoming[:1], Outcome.DISCARDED if len(looked) % 2 else Outcome.ACCEPTED)
        looked.append(upcoming[0].photo)
        window.fill_round(narrow.workspace, silently)
    assert len(looked) == len(set(looked)) == 13 and not status(narrow.workspace).waiting


def test_the_cache_keeps_what_comes_next_and_drops_the_rest(narrow, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1)
    narrow.answer(shown(narrow)[:2])
    window.fill_round(narrow.workspace, silently)
    kept = {path.name for path in narrow.workspace.root.glob("features/*")}
    assert kept == set(narrow.ledger.upcoming()) and len(kept) == 4
    assert narrow.next().training == 3


def test_an_answer_to_the_proposal_before_a_refresh_is_the_photos_one_look(desk):
    old = desk.waiting()[5]
    mask = desk.ledger.label(old.label)
    propose(desk.ledger, old.photo, np.roll(mask, 40, 0), Kind.REFRESHED)
    desk.answer([old], Outcome.DISCARDED)
    assert not desk.ledger.history(old.photo).waiting
