"""Decide which open photos to ask a box for, and in what order to show them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml_backend.models.interface import Floats
from ml_backend.models.recipes import Recipe
from ml_backend.progress import Track
from round_manager.rounds.candidates import Pick
from round_manager.rounds.chunks import Order, picks_for
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.records import Kind

MOST_TEACHERS = 40
"""A retrain has a fixed number of steps, so more boxes than this teach it little more."""


@dataclass(frozen=True)
class Policy:
    box_share: float = 0.12
    """The share of a round's photos that ask for a box while retraining still pays."""
    least_yield: float = 0.5
    """Retraining pays while at least this share of a round's masks is accepted unchanged."""
    nearly_same: float = 0.9
    """A mask with this Dice against a discarded one is not shown."""
    diverse: bool = True
    candidates: int | None = None
    """How many of the model's candidates to try. Default: all."""


POLICIES = {
    Recipe.FAST: Policy(),
    Recipe.PAPER: Policy(box_share=0, least_yield=0, nearly_same=math.inf, candidates=1),
}


def plan(
    workspace: Workspace,
    version: str,
    histories: Sequence[History],
    box_all: bool,
    track: Track,
    policy: Policy,
) -> list[Pick]:
    """One proposal for each photo, in the order of review."""
    photos = [history.photo.id for history in histories]
    order = Order(
        model=version, photos=photos, candidates=policy.candidates, nearly_same=policy.nearly_same
    )
    picks = picks_for(workspace, order, track, "Proposing")
    by_photo = {history.photo.id: history for history in histories}
    shown = sorted((d for d in picks if d.kind == Kind.REVIEW), key=lambda pick: pick.score)
    if box_all:
        asked = [pick for pick in shown if by_photo[pick.photo].rejected]
    else:
        count = min(round(policy.box_share * len(picks)), MOST_TEACHERS)
        doubtful = shown[: 2 * count if policy.diverse else count]
        describe = workspace.models.load(version).describe
        looks = [describe(workspace.photo(by_photo[d.photo].photo)) for d in doubtful]
        asked = [doubtful[index] for index in _spread(np.array(looks), count)]
    chosen = {pick.photo for pick in asked}
    return [
        *(replace(pick, kind=Kind.BOX) for pick in asked),
        *(pick for pick in reversed(shown) if pick.photo not in chosen),
        *(pick for pick in picks if pick.kind != Kind.REVIEW),
    ]


def retraining_pays(histories: Sequence[History], round_number: int, policy: Policy) -> bool:
    """Whether this round's masks were mostly accepted, among photos that had failed before."""
    outcomes = [
        look.accepted_unchanged
        for history in histories
        for look in history.counted
        if look.proposal.round == round_number
        and look.proposal.kind in (Kind.REVIEW, Kind.BOX)
        and any(earlier.proposal.round < round_number for earlier in history.counted)
    ]
    return sum(outcomes) >= policy.least_yield * len(outcomes)


def _spread(vectors: Floats, count: int) -> list[int]:
    """Indices of `count` unit vectors, each as unlike those before it as possible."""
    chosen: list[int] = []
    nearness = np.full(len(vectors), -math.inf)
    for _ in range(min(count, len(vectors))):
        chosen.append(int(nearness.argmin()))
        nearness = np.maximum(nearness, vectors @ vectors[chosen[-1]])
        nearness[chosen[-1]] = math.inf
    return chosen
