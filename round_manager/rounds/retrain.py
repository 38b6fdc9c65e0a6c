"""Retrain from the base on the finished labels, and keep the result unless it is clearly worse."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import mean

from ml_backend.models.interface import Training
from ml_backend.models.metrics import ACCEPTABLE_DICE
from ml_backend.models.store import save_model
from ml_backend.progress import Say, Track
from ml_backend.trainer import Fit, fit_from_base, score
from round_manager.rounds.sharing import train_on_workers
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, finished_labels
from round_manager.workspace.lookup import find_groups
from round_manager.workspace.records import RoundRow, now
from round_manager.workspace.removal import is_tainted

CLEARLY_WORSE = 0.1
"""A drop in mean Dice. The current model drew many of the masks, so a small drop is normal."""


def retrain(
    workspace: Workspace,
    histories: Sequence[History],
    closing: RoundRow,
    base: str,
    track: Track,
    say: Say,
) -> RoundRow:
    """Train, and return the row of the round after `closing`, which names the model to use."""
    finished, settings = finished_labels(histories), workspace.ledger.settings()
    trained_on = fingerprint(histories, base)
    if not finished:
        note = "Nothing is accepted yet, so nothing was trained. Mend a few proposals."
        return _following(closing, base, trained_on, note)
    current = base if is_tainted(workspace, closing.model) else closing.model
    if (trained_on, current) == (closing.trained_on, closing.model):
        note = "Nothing new was accepted, so the model is unchanged."
        return _following(closing, closing.model, trained_on, note)

    examples = {row.id: workspace.example(row, finish.label) for row, finish in finished.items()}
    groups = find_groups(workspace.ledger, list(examples), copies=settings.recipe.guarded)
    checkpoint = workspace.root / f"{trained_on}.checkpoint"
    training = Training(settings.recipe, settings.seed, settings.epochs, checkpoint, say)
    start = workspace.models.load(base), workspace.models.card(base)
    labels = {row: finish.label for row, finish in finished.items()}
    elsewhere = partial(train_on_workers, workspace, base, labels, training, track)
    fit = fit_from_base(workspace.task, *start, examples, groups, training, track, elsewhere)
    guarded = settings.recipe.guarded and base == settings.base
    if guarded and (objection := _objection(workspace, fit, current, track)):
        return _following(closing, current, trained_on, objection)
    card = save_model(fit.model, fit.card, workspace.models.folder, by_version=True)
    return replace(
        _following(closing, card.version, trained_on, fit.note),
        training=len(card.training["photos"]),
        validation=len(card.training["validation_photos"]),
        scored=len(fit.validation),
        figures=json.dumps(fit.scores.figures),
    )


def fingerprint(histories: Sequence[History], base: str) -> str:
    """A hash that changes whenever a retrain would be given anything different."""
    lessons = [
        (photo.id, finish.label.digest) for photo, finish in finished_labels(histories).items()
    ]
    return hashlib.sha256(repr([base, lessons]).encode()).hexdigest()[:32]


def _following(closing: RoundRow, model: str, trained_on: str, note: str) -> RoundRow:
    fallback = closing.fallback if model == closing.model else closing.number
    return RoundRow(closing.number + 1, model, now(), fallback, trained_on, note=note)


def _objection(workspace: Workspace, fit: Fit, current: str, track: Track) -> str | None:
    """Why the retrained model must not replace the `current` one, if it is clearly worse."""
    if not fit.validation or (new := mean(fit.scores.each)) >= ACCEPTABLE_DICE:
        return None
    old = mean(score(workspace.task, workspace.models.load(current), fit.validation, track).each)
    if old - new <= CLEARLY_WORSE:
        return None
    return (
        f"The retrained model was not made current. On {len(fit.validation)} held-out photos its "
        f"mean Dice is {new:.2f}, and that of {current}, which is kept, is {old:.2f}. "
        "Look for wrong accepts and reopen them."
    )
