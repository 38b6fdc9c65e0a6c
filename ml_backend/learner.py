"""A model that goes on training while photos are reviewed, and whether that is paying."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ml_backend.models.card import Card
from ml_backend.models.interface import Example, Model, Training
from ml_backend.progress import silently
from ml_backend.tasks.base import Task

AVERAGED_STEPS = 20
"""The weights that propose are a moving average over about this many steps."""
DICE_RANGE = (0.6, 0.9)
"""A label favours the model that drew it, so no credit is given above this range, or below."""


class Learner:
    def __init__(self, task: Task[Any], start: Model[Any], card: Card) -> None:
        """Begin as `start`, which `card` describes and which stays as it is."""
        self._task, self._start, self._card = task, start, card
        self._trained = self.model = start

    def gain_on(self, example: Example[Any]) -> float:
        """How much better than its start the learner proposes for a labelled photo, in Dice."""
        if self.model is self._start:
            return 0
        label, (low, high) = example.label(), DICE_RANGE
        proposals = (next(each.propose(example.photo)) for each in (self.model, self._start))
        ours, theirs = (min(max(self._task.dice(p.label, label), low), high) for p in proposals)
        return ours - theirs

    def train(self, examples: Sequence[Example[Any]], steps: int, seed: int) -> None:
        training = Training(seed=seed, steps=steps)
        self._trained = self._trained.fit(examples, training, silently)[0]
        share, shown = 1 - (1 - 1 / AVERAGED_STEPS) ** steps, self.model.weights()
        changed = self._changes(self._trained)
        self.model = self._with({n: shown[n].lerp(new, share) for n, new in changed.items()})

    def state(self) -> dict[str, Tensor]:
        """The weights that differ from the start's, for `restore`."""
        models = {"trained": self._trained, "shown": self.model}
        return {
            f"{part}/{name}": tensor.cpu().contiguous().clone()
            for part, model in models.items()
            for name, tensor in self._changes(model).items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        self._trained, self.model = (
            self._with({n.removeprefix(part): t for n, t in state.items() if n.startswith(part)})
            for part in ("trained/", "shown/")
        )

    def _changes(self, model: Model[Any]) -> dict[str, Tensor]:
        start = self._start.weights()
        floats = {n: tensor for n, tensor in model.weights().items() if tensor.is_floating_point()}
        return {n: tensor for n, tensor in floats.items() if not torch.equal(tensor, start[n])}

    def _with(self, changes: dict[str, Tensor]) -> Model[Any]:
        weights = {**self._start.weights(), **changes}
        return self._start.from_weights(self._card, weights) if changes else self._start
