"""State changes of the ledger, under any order of verdicts and decisions."""

import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desk import propose
from label_config.labels import encode_label
from ml_backend.errors import UserError
from round_manager.status.agreement import agreement
from round_manager.workspace.creation import create_ledger
from round_manager.workspace.decisions import exclude, name_judge, reopen
from round_manager.workspace.history import State
from round_manager.workspace.locks import Locks
from round_manager.workspace.migration import bring_up_to_date
from round_manager.workspace.records import (
    Decision,
    Kind,
    Method,
    Outcome,
    PhotoRow,
    RoundRow,
    Settings,
    VerdictRow,
    now,
)


class Clinic:
    """One photo in a real ledger. Each round has a model of its own."""

    def __init__(self, folder, reviewers):
        settings = Settings(id="0", base="model-0", reviewers=reviewers)
        self.ledger = create_ledger(Path(folder, "ledger.sqlite3"), settings)
        self.ledger.add_photo(PhotoRow("p", "p.jpg", 20, 20), b"")
        self.masks = (np.arange(400).reshape(20, 20) < n for n in range(1, 400))
        propose(self.ledger, "p", next(self.masks))

    @property
    def history(self):
        return self.ledger.history("p")

    def next_round(self):
        number = len(self.ledger.rounds())
        self.ledger.add_round(RoundRow(number, f"model-{number}", now()))
        if self.ledger.due(number):
            propose(self.ledger, "p", next(self.masks))

    def answer(self, reviewer, action, proposal=None):
        """The label that was answered."""
        proposal = proposal or self.history.waiting
        outcome = {"discard": Outcome.DISCARDED, "void": Outcome.VOID}.get(action, Outcome.ACCEPTED)
        label = proposal.label
        if action == "correct":
            made = Method.PAINTED, reviewer, proposal.model
            label = self.ledger.add_label("p", encode_label(next(self.masks)), *made)
        self.last = self.ledger.add_verdict(
            "p", VerdictRow(proposal.id, reviewer, outcome, label, now())
        )
        return label

    def withdraw(self, verdict):
        self.ledger.add_decision("p", Decision.WITHDRAW, verdict=verdict.id)


verdicts = st.tuples(
    st.sampled_from("ab"), st.sampled_from(["accept", "correct", "discard", "void"])
)


decisions = st.sampled_from(["next", "reopen", "exclude", "withdraw"])


@given(st.integers(1, 2), st.lists(verdicts | decisions, max_size=25))
def test_a_photo_is_finished_exactly_when_enough_reviewers_accept_one_mask(reviewers, steps):
    with TemporaryDirectory() as folder:
        clinic, given, past = Clinic(folder, reviewers), [], []
        for step in steps:
            before = clinic.history
            if step == "next":
                past.append(before.state)
                clinic.next_round()
            elif step == "exclude":
                exclude(clinic.ledger, "p", "blurred")
            elif step == "withdraw":
                if given:
                    clinic.withdraw(given.pop())
            elif step == "reopen":
                if before.finish or before.exclusion:
                    reopen(clinic.ledger, "p")
                    assert clinic.history.waiting
                    given.clear()
            elif before.waiting and step[0] not in before.heard(before.waiting):
                clinic.answer(*step)
                given.append(clinic.last)
            after = clinic.history
            accepts = [each.label for each in given if each.outcome == Outcome.ACCEPTED]
            agreed = {label for label in accepts if accepts.count(label) >= reviewers}
            assert agreed == ({after.finish.label} if after.finish else set())
            assert not (after.finish and after.waiting)
            assert after.looks[: len(before.looks)] == before.looks
            assert [after.until(number).state for number in range(len(past))] == past
            assert clinic.ledger.photos_in(after.state) == ["p"]
            assert after.waiting or not clinic.ledger.upcoming()
        clinic.next_round()
        assert clinic.history.state != State.OPEN or clinic.history.waiting
        clinic.ledger.close()


@pytest.mark.parametrize("table", ["labels", "proposals", "verdicts", "decisions"])
def test_the_history_is_only_added_to_until_its_photo_is_erased(tmp_path, table):
    clinic = Clinic(tmp_path, 1)
    clinic.answer("a", "accept")
    exclude(clinic.ledger, "p", "blurred")
    for change in (f"UPDATE {table} SET id = id + 1", f"DELETE FROM {table}"):
        with pytest.raises(sqlite3.IntegrityError, match="only added to"):
            clinic.ledger.execute(change)
    clinic.ledger.remove_photo("p")
    assert clinic.ledger.value(f"SELECT COUNT(*) FROM {table}") == 0


def test_provenance_survives_a_second_opinion_a_reopening_and_new_models(tmp_path):
    clinic = Clinic(tmp_path, 2)
    made = clinic.answer("a", "correct")
    clinic.answer("b", "discard")
    clinic.next_round()
    clinic.answer("b", "accept")
    reopen(clinic.ledger, "p")
    clinic.next_round()
    assert (clinic.history.waiting.kind, clinic.history.waiting.model) == (Kind.REOPENED, "model-0")
    for reviewer in "ba":
        clinic.answer(reviewer, "accept")
    assert clinic.history.finish.label == made
    assert (made.method, made.author, made.model) == (Method.PAINTED, "a", "model-0")


@pytest.mark.parametrize("rounds_later", [0, 1])
def test_reopening_after_a_wrong_discard_shows_that_mask_and_remembers_others(
    tmp_path, rounds_later
):
    clinic = Clinic(tmp_path, 1)
    bad = clinic.answer("a", "discard")
    clinic.next_round()
    good = clinic.answer("a", "discard")
    for _ in range(rounds_later):
        clinic.next_round()
    reopen(clinic.ledger, "p")
    assert clinic.history.waiting.label == good and bad in clinic.history.rejected
    with pytest.raises(UserError, match="already waiting"):
        reopen(clinic.ledger, "p")


def test_a_withdrawn_correction_gets_no_second_opinion(tmp_path):
    clinic = Clinic(tmp_path, 2)
    first = clinic.history.waiting
    clinic.answer("b", "accept")
    clinic.answer("a", "correct")
    assert clinic.history.waiting.kind == Kind.SECOND_OPINION
    clinic.withdraw(clinic.last)
    assert (clinic.history.waiting, clinic.history.heard(first)) == (first, {"b"})


def test_a_changed_verdict_replaces_the_first(tmp_path):
    clinic = Clinic(tmp_path, 1)
    proposal = clinic.history.waiting
    clinic.answer("a", "accept")
    clinic.answer("a", "discard", proposal)
    assert (clinic.history.state, clinic.history.rejected) == (State.OPEN, [proposal.label])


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
def test_the_last_named_judge_settles_a_lasting_disagreement(tmp_path, ruling, state):
    clinic = Clinic(tmp_path, 2)
    for _ in range(2):
        assert clinic.history.state == State.OPEN
        clinic.answer("a", "accept")
        clinic.answer("b", "discard")
        clinic.next_round()
    assert (clinic.history.state, clinic.history.waiting) == (State.DISPUTED, None)
    for judge in ("first", "second", "second"):
        assert name_judge(clinic.ledger, judge) == 1
    assert [each.judge for each in clinic.history.proposals if each.judge] == ["first", "second"]
    clinic.answer("second", ruling)
    assert (clinic.history.state, clinic.history.waiting) == (state, None)
    assert ruling == "discard" or clinic.history.finish.judge == "second"


def test_a_dispute_after_a_reopening_needs_a_judge_of_its_own(tmp_path):
    clinic = Clinic(tmp_path, 2)
    for _ in range(2):
        clinic.answer("a", "correct")
        clinic.answer("b", "accept")
        clinic.answer("b", "discard")
        assert (clinic.history.state, clinic.history.waiting) == (State.DISPUTED, None)
        name_judge(clinic.ledger, "judge")
        reopen(clinic.ledger, "p")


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
    (ledger := Clinic(tmp_path, 1).ledger).execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer Wound Rounds"):
        bring_up_to_date(ledger, Locks(tmp_path))
