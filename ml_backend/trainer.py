"""Split labelled photos, train from a base, and score the result on the photos held out."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from ml_backend.models.card import Card
from ml_backend.models.interface import Example, Model, Training
from ml_backend.progress import Track
from ml_backend.tasks.base import Scores, Task
from ml_backend.threads import in_parallel

VALIDATION_SHARE = 0.1
MOST_HELD_OUT = 1 / 3
MOST_SCORED = 50


@dataclass(frozen=True)
class Fit:
    model: Model[Any]
    card: Card
    validation: list[Example[Any]]
    """The held-out photos that were scored."""
    scores: Scores
    note: str
    """Why there are no scores, if there are none."""


def hold_out(groups: Sequence[Hashable], share: float, seed: int) -> set[int]:
    """The indices of about `share` of the photos, in whole groups."""
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    held: set[int] = set()
    for indices in random.Random(seed).sample(list(members.values()), len(members)):
        if len(held) + len(indices) <= round(share * len(groups)):
            held.update(indices)
    return held


def choose_validation(groups: Sequence[Hashable], seed: int) -> set[int]:
    """The indices of the photos to score on: a tenth or, where groups are large, up to a third."""
    held = hold_out(groups, VALIDATION_SHARE, seed)
    if len(held) < round(VALIDATION_SHARE * len(groups)) / 2:
        sizes = Counter(group for index, group in enumerate(groups) if index not in held)
        smallest = min(sizes, key=lambda group: sizes[group])
        if len(held) + sizes[smallest] <= MOST_HELD_OUT * len(groups):
            held |= {index for index, group in enumerate(groups) if group == smallest}
    return held


def why_unscored(groups: Sequence[Hashable]) -> str:
    """The reason that `choose_validation` chose no photo."""
    if not round(VALIDATION_SHARE * len(groups)):
        cause = f"there are too few ({len(groups)}) to spare one"
    else:
        cause = (
            f"the {len(groups)} photos fall into {len(set(groups))} groups of one patient or of "
            "near-duplicates, and holding one out would take over a third of them"
        )
    return f"The model has no score, since no photo was held out: {cause}."


def score(
    task: Task[Any], model: Model[Any], examples: Sequence[Example[Any]], track: Track
) -> Scores:
    """Compare the model's best proposal for each example with its label."""
    if not examples:
        return Scores([], {})
    return task.score(
        in_parallel(lambda e: (next(model.propose(e.photo)), e.label()), examples, track, "Scoring")
    )


def fit_from_base(
    task: Task[Any],
    base: Model[Any],
    base_card: Card,
    examples: dict[str, Example[Any]],
    groups: Sequence[Hashable],
    training: Training,
    track: Track,
    elsewhere: Callable[[list[str]], tuple[Model[Any], list[float]] | None] = lambda _: None,
) -> Fit:
    """Train and score. `examples` go by content hash, and `groups` follows their order.

    `elsewhere` is offered the training first, on the photos that it is given.
    """
    held = choose_validation(groups, training.seed)
    taught = [photo for index, photo in enumerate(examples) if index not in held]
    validation = [photo for index, photo in enumerate(examples) if index in held]
    model, losses = elsewhere(taught) or base.fit([examples[p] for p in taught], training, track)
    some = random.Random(training.seed).sample(validation, min(len(validation), MOST_SCORED))
    scores = score(task, model, scored := [examples[photo] for photo in some], track)
    facts = {
        "recipe": training.recipe,
        "seed": training.seed,
        "figures": scores.figures,
        "scored": len(scored),
        "losses": [round(loss, 4) for loss in losses],
        "photos": taught,
        "validation_photos": validation,
    }
    card = base_card.model_copy(update={"base": base_card.version, "training": facts})
    return Fit(model, card, scored, scores, "" if held else why_unscored(groups))
