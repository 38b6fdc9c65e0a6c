"""Retrain from the base on the finished labels, and keep the result unless it is clearly worse."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

from ml_backend.models.fitting import Fit, fit_from_base, score
from ml_backend.models.interface import Example, Model, Training
from ml_backend.models.metrics import ACCEPTABLE_DICE
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import read_card, save_model
from ml_backend.progress import Track
from round_manager.jobs.queue import redis_url
from round_manager.rounds.chunks import Order, drafts_for
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, finished_labels
from round_manager.workspace.records import Method, RoundRow, now

CLEARLY_WORSE = 0.1
"""A drop in mean Dice. The current model drew many of the masks, so a small drop is normal."""


def retrain(
    workspace: Workspace,
    histories: Sequence[History],
    closing: RoundRow,
    base: str,
    track: Track,
    say: Callable[[str], None],
) -> RoundRow:
    """The row of the round after `closing`, naming the model that it is to use."""
    finished, settings = finished_labels(histories), workspace.ledger.settings()
    row = RoundRow(closing.number + 1, closing.model, now(), fingerprint(histories, base))
    if not finished:
        note = "Nothing is accepted yet, so nothing was trained. Drag a box on a few photos."
        return replace(row, model=base, note=note)
    if row.trained_on == closing.trained_on:
        return replace(row, note="Nothing new was accepted, so the model is unchanged.")

    examples = {
        photo.id: Example(
            workspace.photo(photo),
            partial(workspace.working_label, photo, finish.label),
            corrected=finish.method != Method.AS_PROPOSED,
        )
        for photo, finish in finished.items()
    }
    groups = workspace.groups(list(examples), copies=settings.recipe != Recipe.PAPER)
    if redis_url():  # Labels that were imported have no features yet, and workers can make them.
        bare = [photo for photo in examples if not workspace.features(photo).exists()]
        drafts_for(workspace, Order(model=base, photos=bare), track, "Extracting features")
    checkpoint = workspace.root / f"{row.trained_on}.checkpoint"
    training = Training(settings.recipe, settings.seed, settings.epochs, checkpoint, say)
    base_card = read_card(workspace.models / base)
    fit = fit_from_base(workspace.model(base), base_card, examples, groups, training, track)
    facts = fit.card.training
    row = replace(
        row,
        training=len(facts["photos"]),
        validation=len(facts["validation_photos"]),
        figures=json.dumps(fit.scores.figures),
    )
    guarded = settings.recipe == Recipe.FAST and base == settings.base
    if guarded and (objection := _objection(fit, workspace.model(closing.model), track)):
        return replace(row, note=objection)
    card = save_model(fit.model, fit.card, workspace.models, by_version=True)
    return replace(row, model=card.version)


def fingerprint(histories: Sequence[History], base: str) -> str:
    """Changes whenever a retrain would be given anything different."""
    lessons = [(photo.id, finish.label) for photo, finish in finished_labels(histories).items()]
    return hashlib.sha256(repr([base, lessons]).encode()).hexdigest()[:32]


def _objection(fit: Fit, current: Model[Any], track: Track) -> str | None:
    if not fit.validation or (new := mean(fit.scores.each)) >= ACCEPTABLE_DICE:
        return None
    old = mean(score(current, fit.validation, track).each)
    if old - new <= CLEARLY_WORSE:
        return None
    return (
        f"The retrained model was not made current: its mean Dice on {len(fit.validation)} "
        f"held-out photos is {new:.2f}, against {old:.2f}. Look for wrong accepts and reopen them."
    )
