"""The learner, with the real starter. This clinic's labels take in the skin around each wound."""

import cv2
import numpy as np
import pytest

from desk import Desk
from label_config.configs import TaskName
from label_config.labels import Finding
from label_config.results import write_label
from ml_backend.models.metrics import dice
from ml_backend.photos.folders import find_photos
from ml_backend.progress import silently
from ml_backend.tasks import DFU
from round_manager.rounds.learning import Learning
from round_manager.rounds.steps import admit
from round_manager.sheets.details import Details
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.decisions import exclude, reopen
from round_manager.workspace.folder import LEARNER
from round_manager.workspace.records import Kind, Outcome
from round_manager.workspace.removal import erase_files, remove_patient


def widened(mask):
    return cv2.dilate(mask.astype(np.uint8), np.ones((41, 41), np.uint8)) > 0


def teach(desk, learning, count, edit=widened):
    """Answer the next photos, each from the starter's mask, and let the learner catch up."""
    for each in desk.waiting()[:count]:
        desk.answer([each], edit=lambda _, each=each: edit(first_mask(desk, each.photo)))
        while learning.turn():
            pass


def first_mask(desk, photo):
    return desk.ledger.label(desk.ledger.history(photo).proposals[0].label)


def last_proposal(desk, learning):
    learning.refresh(len(desk.waiting()) - 1, 1)
    return desk.waiting()[-1]


def test_mended_labels_improve_later_proposals_but_none_that_may_be_open(desk):
    teach(desk, learning := Learning(desk.workspace), 4)
    before = desk.waiting()
    learning.refresh(0, 4)
    after = desk.waiting()
    assert after[:2] == before[:2] and after[4:] == before[4:]
    for old, new in zip(before[2:4], after[2:4], strict=True):
        wanted = widened(first_mask(desk, old.photo))
        was, now = (dice(desk.ledger.label(each.label), wanted) for each in (old, new))
        assert now > was + 0.05 and new.model.startswith(f"{old.model}+")
    assert desk.workspace.models.versions() == [before[0].model]
    assert [path.name for path in desk.workspace.root.glob("*.safetensors")] == [LEARNER]


def test_a_new_process_goes_on_where_the_last_was_killed_and_a_new_round_does_not(desk):
    teach(desk, first := Learning(desk.workspace), 3)
    first.refresh(5, 1)
    made = desk.waiting()[5]
    resumed = Learning(desk.workspace)
    assert resumed.progress == first.progress and not resumed.turn()
    assert last_proposal(desk, resumed).model == made.model and made.kind == Kind.REFRESHED
    (desk.workspace.root / LEARNER).write_bytes(b"cut short")
    assert Learning(desk.workspace).turn()
    desk.next()
    assert not resumed.turn() and not resumed.progress.mark


@pytest.mark.parametrize("undoing", ["reopen", "exclude", "remove"])
def test_a_label_that_is_taken_back_stops_teaching(desk, undoing):
    photo, model = desk.waiting()[0].photo, desk.ledger.current_round().model
    desk.ledger.set_details(photo, Details(patient="Rex"))
    teach(desk, learning := Learning(desk.workspace), 1)
    assert (desk.workspace.root / LEARNER).exists()
    if undoing == "remove":
        remove_patient(desk.workspace, "Rex")
        erase_files(desk.workspace)
        assert not (desk.workspace.root / LEARNER).exists()
    else:
        reopen(desk.ledger, photo) if undoing == "reopen" else exclude(desk.ledger, photo, "blur")
    assert not learning.turn() and not learning.progress.taught and not learning.progress.mark
    assert not (desk.workspace.root / LEARNER).exists()
    learning.refresh(5, 1)
    assert desk.waiting()[5].model == model


def test_a_run_of_wrong_labels_does_not_ruin_the_rest_of_the_pass(desk):
    teach(desk, learning := Learning(desk.workspace), 4)
    assert last_proposal(desk, learning).model != desk.ledger.current_round().model
    teach(desk, learning, 6, edit=lambda mask: mask)
    last = last_proposal(desk, learning)
    assert dice(desk.ledger.label(last.label), first_mask(desk, last.photo)) > 0.9


def test_the_detector_learns_during_the_pass_too(samples, tmp_path):
    desk = Desk(create_workspace(tmp_path / "workspace", task=TaskName.DFU))
    list(admit(desk.workspace, find_photos(samples / "photos"), silently, pytest.fail))
    learning, masks = Learning(desk.workspace), desk.true_masks(samples / "masks")

    def roomy(proposal):
        true = Finding.of_mask(masks[proposal.photo])
        return Finding.of(true.size, True, [box.padded(25) for box in true.boxes])

    def fit():
        return np.mean([DFU.dice(desk.ledger.label(p.label), roomy(p)) for p in desk.waiting()[2:]])

    for each in desk.waiting()[:3]:
        assert desk.submit(each, write_label(roomy(each))).outcome == Outcome.ACCEPTED
        while learning.turn():
            pass
    before = fit()
    learning.refresh(2, 3)
    assert fit() > before + 0.05
