"""Turn what a reviewer left on screen into a verdict, and act on people's decisions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from label_config.labels import Finding, empty_label
from label_config.results import Wound
from label_config.shapes import union
from ml_backend.errors import UserError
from ml_backend.photos.reading import working_size
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import Kind, Method, PhotoRow, ProposalRow, VerdictRow


def judge(
    workspace: Workspace,
    photo: PhotoRow,
    blank: VerdictRow,
    wounds: Sequence[Wound],
) -> None:
    """Record `blank`, a verdict on the proposal's own mask, with the mask that was on screen."""
    mask = union((wound.mask for wound in wounds), working_size(photo.size))
    prompts = [wound.prompt for wound in wounds if wound.prompt]
    if not np.array_equal(mask, workspace.working_label(photo, blank.label)):
        by_brush = not prompts or any(wound.painted for wound in wounds)
        blank = replace(
            blank,
            label=workspace.ledger.store_label(mask),
            method=Method.PAINTED if by_brush else Method.BOXED,
            clicks=sum(len(prompt.clicks) for prompt in prompts),
        )
    workspace.ledger.record_verdict(blank)


def judge_finding(workspace: Workspace, photo: PhotoRow, blank: VerdictRow, seen: Finding) -> None:
    """As `judge`, with the diagnosis and boxes that were on screen."""
    if seen != (proposed := workspace.working_label(photo, blank.label)):
        method = Method.BOXED if seen.ulcer == proposed.ulcer else Method.FLIPPED
        blank = replace(blank, label=workspace.ledger.store_label(seen), method=method)
    workspace.ledger.record_verdict(blank)


def follow_up(ledger: Ledger) -> None:
    """Queue unseen photos again, and pass corrections and disputes on to the next reviewer."""
    with ledger.transaction():
        number = ledger.current_round().number
        for history in ledger.histories().values():
            if proposal := history.follow_up(number):
                ledger.add_proposal(proposal)


def reopen(ledger: Ledger, photo: str) -> None:
    """Undo every accept and any exclusion, and show the photo again in the open round."""
    with ledger.transaction():
        history = ledger.histories(photo)[photo]
        if history.waiting and not history.last_accepted:
            raise UserError(f"{history.photo.name} is already waiting for review.")
        last = history.proposals[-1].id if history.proposals else 0
        ledger.change_photo(photo, excluded=None, arbiter=None, reopened_after=last)
        label, kind = (
            history.finish.label if history.finish else history.last_accepted,
            Kind.REOPENED,
        )
        if label is None:
            bare = empty_label(ledger.settings().task, working_size(history.photo.size))
            label, kind = ledger.store_label(bare), Kind.BOX
        ledger.add_proposal(ProposalRow(photo, ledger.current_round().number, label, kind))


def name_arbiter(ledger: Ledger, reviewer: str) -> int:
    """Give the last word on every disputed photo to one reviewer. Returns how many there are."""
    with ledger.transaction():
        disputed = [each for each in ledger.histories().values() if each.state == State.DISPUTED]
        for history in disputed:
            ledger.change_photo(history.photo.id, arbiter=reviewer)
    return len(disputed)
