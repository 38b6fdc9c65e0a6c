"""Carry out one order."""

import hashlib
from functools import partial
from typing import Any

import numpy as np
import torch
from safetensors.torch import save

from ml_backend.files import cache_folder
from ml_backend.models.batches import photos_at_once
from ml_backend.models.interface import Example, Training
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Say
from ml_backend.threads import in_parallel
from round_manager.jobs.orders import LOSSES, PICKS, Item, Pick, Teaching
from round_manager.rounds.candidates import choose, labels_of
from round_manager.worker.backend import Backend, Errand


def warm_up(backend: Backend) -> None:
    """Load the current model and its encoder, so that the first job need not."""
    blank = Photo((64, 64), lambda: np.zeros((64, 64, 3), np.uint8))
    backend.model(backend.greeting.model).probabilities(blank)


def carry_out(backend: Backend, ticket: str, say: Say) -> None:
    errand = Errand(backend, ticket)
    order, model = errand.order, backend.model(errand.order.model)
    if not isinstance(order, Teaching):

        def propose(item: Item) -> Pick:
            return choose(backend.task, model, item, errand.photo(item))

        picks = in_parallel(propose, order.items, errand.track, "", photos_at_once())
        errand.answer(PICKS.dump_json(list(picks)))
        return
    say(f"Training on {len(order.items)} photos.")
    digest = hashlib.sha256(order.model_dump_json().encode()).hexdigest()[:32]
    checkpoint = cache_folder() / f"{digest}.checkpoint"
    examples = [Example(errand.photo(i), partial(_label_of, i), i.corrected) for i in order.items]
    training = Training(order.recipe, order.seed, order.epochs, checkpoint, say)
    trained, losses = model.fit(examples, training, errand.track)
    weights = {name: each.cpu().contiguous() for name, each in trained.weights().items()}
    errand.answer(save({**weights, LOSSES: torch.tensor(losses, dtype=torch.float64)}))
    checkpoint.unlink(missing_ok=True)


def _label_of(item: Item) -> Any:
    return labels_of(item)[0]
