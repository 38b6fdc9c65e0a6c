"""Split labelled photos, train from a base, and score the result on the photos held out."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ml_backend.models.interface import Example, Model, Training
from ml_backend.models.metrics import Overlap
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import Card
from ml_backend.progress import Track

VALIDATION_SHARE = 0.1
MOST_SCORED = 100


@dataclass(frozen=True)
class Fit:
    model: Model
    card: Card
    validation: list[Example]
    overlaps: list[Overlap]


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


def score(model: Model, examples: Sequence[Example], track: Track) -> list[Overlap]:
    return [
        Overlap.of(next(model.propose(example.photo)).mask, example.mask())
        for example in track(examples, "Scoring")
    ]


def fit_from_base(
    base: Model,
    base_card: Card,
    examples: dict[str, Example],
    groups: Sequence[Hashable],
    training: Training,
    track: Track,
) -> Fit:
    """`examples` are keyed by their photo's content hash, and `groups` follows their order."""
    if training.recipe == Recipe.PAPER:
        groups = range(len(examples))  # The paper splits at random.
    held = hold_out(groups, VALIDATION_SHARE, training.seed)
    taught = [photo for index, photo in enumerate(examples) if index not in held]
    validation = [photo for index, photo in enumerate(examples) if index in held]
    model, losses = base.fit([examples[photo] for photo in taught], training, track)
    scored = [examples[photo] for photo in validation[:MOST_SCORED]]
    overlaps = score(model, scored, track)
    pooled = Overlap.pooled(overlaps)
    facts = {
        "recipe": training.recipe,
        "seed": training.seed,
        "f1": pooled.dice if overlaps else None,
        "iou": pooled.iou if overlaps else None,
        "losses": [round(loss, 4) for loss in losses],
        "photos": taught,
        "validation_photos": validation,
    }
    card = Card(base=base_card.version, terms=base_card.terms, training=facts)
    return Fit(model, card, scored, overlaps)
