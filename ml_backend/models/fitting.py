"""Split labelled photos, train from a base, and score the result on the photos held out."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from label_config.labels import Finding
from ml_backend.models.interface import Example, Model, Training
from ml_backend.models.metrics import Overlap, likeness, summary
from ml_backend.models.store import Card
from ml_backend.parallel import in_parallel
from ml_backend.progress import Track

VALIDATION_SHARE = 0.1
MOST_SCORED = 100


@dataclass(frozen=True)
class Scores:
    each: list[float]
    """Each proposal's likeness to its label."""
    figures: dict[str, Any]
    """By name. One that is undefined on these photos is None."""


@dataclass(frozen=True)
class Fit:
    model: Model[Any]
    card: Card
    validation: list[Example[Any]]
    scores: Scores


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


def score(model: Model[Any], examples: Sequence[Example[Any]], track: Track) -> Scores:
    if not examples:
        return Scores([], {})
    pairs = in_parallel(
        lambda e: (next(model.propose(e.photo)), e.label()), examples, track, "Scoring"
    )
    if isinstance(examples[0].label(), Finding):
        from ml_backend.dfu.metrics import figures

        found = list(pairs)
        return Scores(
            [likeness(proposal.label, truth) for proposal, truth in found], figures(found)
        )
    overlaps = [Overlap.of(proposal.label, truth) for proposal, truth in pairs]
    return Scores([each.dice for each in overlaps], summary(overlaps))


def fit_from_base(
    base: Model[Any],
    base_card: Card,
    examples: dict[str, Example[Any]],
    groups: Sequence[Hashable],
    training: Training,
    track: Track,
) -> Fit:
    """`examples` are keyed by their photo's content hash, and `groups` follows their order."""
    held = hold_out(groups, VALIDATION_SHARE, training.seed)
    taught = [photo for index, photo in enumerate(examples) if index not in held]
    validation = [photo for index, photo in enumerate(examples) if index in held]
    model, losses = base.fit([examples[photo] for photo in taught], training, track)
    some = random.Random(training.seed).sample(validation, min(len(validation), MOST_SCORED))
    scores = score(model, scored := [examples[photo] for photo in some], track)
    facts = {
        "recipe": training.recipe,
        "seed": training.seed,
        "figures": scores.figures,
        "losses": [round(loss, 4) for loss in losses],
        "photos": taught,
        "validation_photos": validation,
    }
    card = Card(base=base_card.version, terms=base_card.terms, training=facts)
    return Fit(model, card, scored, scores)
