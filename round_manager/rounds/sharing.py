"""Share proposing and training with any workers. What they return is checked before it is used."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import batched
from typing import Any

from label_config.labels import Finding, decode_label
from ml_backend.models.interface import Model, Training
from ml_backend.progress import Track
from ml_backend.registry import build_model
from ml_backend.threads import in_parallel
from round_manager.jobs.dispatch import answers_to, count_workers
from round_manager.jobs.orders import LOSSES, PICKS, Item, Pick, Proposing, Teaching
from round_manager.rounds.candidates import item_of, open_item, pick
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import LabelRow, PhotoRow

CHUNK = 16
"""The most photos in one job."""
MOST_SHARED = 1000
"""A retrain draws about this many different photos, however many there are."""
REFUSED = "A worker's answer is not used, so its job is done here. Check its version and memory."


def picks_for(workspace: Workspace, model: str, photos: Sequence[str], track: Track) -> list[Pick]:
    picks: dict[str, Pick] = {}
    if photos and (workers := count_workers(workspace)):
        whole = [open_item(workspace, p) for p in photos if workspace.has_review_copy(p)]
        orders = _in_chunks(model, whole, workers)
        answers = answers_to(workspace, orders, track, "Proposing") if orders else []
        for order, answer in zip(orders, answers, strict=True):
            picks |= {each.photo: each for each in _checked_picks(workspace, order, answer)}
    if left := [photo for photo in photos if photo not in picks]:
        from ml_backend.models.batches import photos_at_once

        job = partial(pick, workspace, workspace.models.load(model))
        picks |= {p.photo: p for p in in_parallel(job, left, track, "Proposing", photos_at_once())}
    return [picks[photo] for photo in photos]


def train_on_workers(
    workspace: Workspace,
    base: str,
    labels: Mapping[PhotoRow, LabelRow],
    training: Training,
    track: Track,
    taught: Sequence[str],
) -> tuple[Model[Any], list[float]] | None:
    """The model and its losses, if a worker gives them. All of them first make missing features."""
    if not (workers := count_workers(workspace)):
        return None
    items = {row.id: item_of(workspace, row, [label]) for row, label in labels.items()}
    lacking = [
        Item(photo=photo, size=item.size)
        for photo, item in items.items()
        if not workspace.features(photo).exists()
    ]
    teaching = Teaching(
        model=base,
        items=[items[photo] for photo in taught],
        recipe=training.recipe,
        seed=training.seed,
        epochs=training.epochs,
    )
    features = _in_chunks(base, lacking[:MOST_SHARED], workers)
    answer = answers_to(workspace, [*features, teaching], track, "Training")[-1]
    return _checked_model(workspace, base, answer) if answer else None


def _in_chunks(model: str, items: Sequence[Item], workers: int) -> list[Proposing]:
    """Equal chunks, as many for each worker."""
    turns = math.ceil(len(items) / workers / CHUNK) or 1
    size = math.ceil(len(items) / workers / turns) or 1
    return [Proposing(model=model, items=list(part)) for part in batched(items, size, strict=False)]


def _checked_picks(workspace: Workspace, order: Proposing, answer: bytes | None) -> list[Pick]:
    if answer is None:
        return []
    try:
        picks = PICKS.validate_json(answer)
        if all(map(partial(_fits, workspace), picks, order.items, strict=True)):
            return picks
    except ValueError, KeyError, TypeError:
        pass
    logging.warning(REFUSED)
    return []


def _fits(workspace: Workspace, new: Pick, item: Item) -> bool:
    """Whether a pick is for this photo, with a label of the task's kind and the photo's size."""
    if new.photo != item.photo or new.damaged:
        return False
    if new.label is None:
        return True
    stored = json.loads(new.label)
    if tuple(stored["size"]) != item.size or sum(stored.get("runs", ())) > math.prod(item.size):
        return False
    return isinstance(decode_label(new.label), Finding) != workspace.task.has_masks


def _checked_model(
    workspace: Workspace, base: str, answer: bytes
) -> tuple[Model[Any], list[float]] | None:
    from safetensors import SafetensorError
    from safetensors.torch import load

    from ml_backend.models.features import are_finite

    try:
        if are_finite(weights := load(answer)):
            losses = weights.pop(LOSSES).tolist()
            return build_model(workspace.models.card(base), weights, workspace.task), losses
    except SafetensorError, KeyError, RuntimeError:
        pass
    logging.warning(REFUSED)
    return None
