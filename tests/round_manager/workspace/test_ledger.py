"""State changes of the ledger, under any order of verdicts and decisions."""

import sqlite3
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_backend.errors import UserError
from round_manager.rounds.status import agreement
from round_manager.workspace.history import State
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import (
    Kind,
    Outcome,
    PhotoRow,
    ProposalRow,
    RoundRow,
    Settings,
    VerdictRow,
    now,
)
from round_manager.workspace.verdicts import follow_up, name_arbiter, reopen


class Clinic:
    """One photo in a real ledger."""

    def __init__(self, folder, reviewers):
        self.path = f"{folder}/ledger.sqlite3"
        self.ledger = Ledger(self.path, Settings(id="0", base="base", reviewers=reviewers))
        self.ledger.add_photo(PhotoRow("p", "p.jpg", 20, 20), b"")
        self.masks = (
            self.ledger.store_label(np.arange(400).reshape(20, 20) < n) for n in range(1, 400)
        )
        self.next_round()

    @property
    def history(self):
        return self.ledger.histories()["p"]

    def next_round(self):
        number = len(self.ledger.rounds())
        self.ledger.add_round(RoundRow(number, "base", now()))
        if self.history.state == State.OPEN and not self.history.awaiting:
            self.ledger.add_proposal(ProposalRow("p", number, next(self.masks), Kind.REVIEW))
        follow_up(self.ledger)

    def answer(self, reviewer, action, proposal=None):
        proposal = proposal or self.history.waiting
        outcome = {"discard": Outcome.DISCARDED, "void": Outcome.VOID}.get(action, Outcome.ACCEPTED)
        mask = next(self.masks) if action == "correct" else proposal.label
        self.ledger.record_verdict(VerdictRow(proposal.id, reviewer, outcome, mask, now()))
        follow_up(self.ledger)
        return mask


verdicts = st.tuples(
    st.sampled_from("ab"), st.sampled_from(["accept", "correct", "discard", "void"])
)


@given(st.integers(1, 2), st.lists(verdicts | st.sampled_from(["next", "reopen"]), max_size=25))
def test_a_photo_is_finished_exactly_when_enough_reviewers_accept_one_mask(reviewers, steps):
    with TemporaryDirectory() as folder:
        clinic, accepts = Clinic(folder, reviewers), {}
        for step in steps:
            before = clinic.history
            if step == "next":
                clinic.next_round()
            elif step == "reopen":
                if before.finish:
                    reopen(clinic.ledger, "p")
                    accepts.clear()
            elif before.waiting and step[0] not in before.heard(before.waiting):
                mask = clinic.answer(*step)
                if step[1] in ("accept", "correct"):
                    accepts.setdefault(mask, set()).add(step[0])
            after = clinic.history
            agreed = [mask for mask, who in accepts.items() if len(who) >= reviewers]
            assert agreed == ([after.finish.label] if after.finish else [])
            assert not (after.finish and after.waiting)
            assert len(after.looks) >= len(before.looks)
            follow_up(clinic.ledger)
            assert clinic.history == after
        clinic.next_round()
        assert clinic.history.state != State.OPEN or clinic.history.waiting
        clinic.ledger.close()


def test_a_changed_verdict_replaces_the_first(tmp_path):
    clinic = Clinic(tmp_path, 1)
    proposal = clinic.history.waiting
    clinic.answer("a", "accept")
    clinic.answer("a", "discard", proposal)
    assert (clinic.history.state, clinic.history.rejected) == (State.OPEN, {proposal.label})


def test_a_late_accept_in_a_closed_round_counts(tmp_path):
    clinic = Clinic(tmp_path, 1)
    old = clinic.history.waiting
    clinic.next_round()
    clinic.answer("a", "accept", old)
    assert (clinic.history.finish.label, clinic.history.waiting) == (old.label, None)


def test_one_accept_of_two_is_carried_into_the_next_round(tmp_path):
    clinic = Clinic(tmp_path, 2)
    mask = clinic.answer("a", "accept")
    clinic.next_round()
    assert clinic.history.heard(clinic.history.waiting) == {"a"}
    assert clinic.answer("b", "accept") == mask == clinic.history.finish.label


@pytest.mark.parametrize(("ruling", "state"), [("accept", State.FINISHED), ("discard", State.OPEN)])
def test_only_the_named_reviewer_settles_a_lasting_disagreement(tmp_path, ruling, state):
    clinic = Clinic(tmp_path, 2)
    for _ in range(2):
        assert clinic.history.state == State.OPEN
        clinic.answer("a", "accept")
        clinic.answer("b", "discard")
        clinic.next_round()
    assert (clinic.history.state, clinic.history.waiting) == (State.DISPUTED, None)
    assert name_arbiter(clinic.ledger, "judge") == 1
    follow_up(clinic.ledger)
    clinic.answer("a", "accept")
    assert clinic.history.state == State.DISPUTED
    clinic.answer("judge", ruling)
    assert clinic.history.state == state


def test_kappa(tmp_path):
    table = {("accept", "accept"): 4, ("accept", "discard"): 1, ("discard", "accept"): 2}
    table["discard", "discard"] = 3
    histories = []
    for index, pair in enumerate(pair for pair, count in table.items() for _ in range(count)):
        (tmp_path / str(index)).mkdir()
        clinic = Clinic(tmp_path / str(index), 2)
        clinic.answer("b", pair[1])
        clinic.answer("a", pair[0])
        histories.append(clinic.history)
    assert agreement(histories).share == 0.7
    assert agreement(histories).kappa == pytest.approx(0.4)
    assert agreement(histories[:4]).kappa is None


def test_a_newer_format_is_refused(tmp_path):
    sqlite3.connect(Clinic(tmp_path, 1).path).execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer Wound Rounds"):
        Ledger(tmp_path / "ledger.sqlite3")
