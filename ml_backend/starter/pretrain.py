"""Train the starter from scratch: python -m ml_backend.starter.pretrain PHOTOS MASKS OUT"""

import logging
from pathlib import Path

import numpy as np
import torch
import typer

from ml_backend.datasets.sets import labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.files import require_unused
from ml_backend.models.card import Card
from ml_backend.models.store import save_model
from ml_backend.progress import on_terminal
from ml_backend.starter.decoder import Decoder
from ml_backend.starter.encoder import channels_of
from ml_backend.starter.lessons import ENCODER, lessons_from, tissue_sample
from ml_backend.starter.model import Starter
from ml_backend.starter.training import Lesson, Schedule, train
from ml_backend.starter.views import CLOSE_UP
from ml_backend.tasks import WOUND

SCHEDULE = Schedule(steps=15000, batch=16, rate=3e-3, prompted=0.35, from_scratch=True)
TERMS = (
    "Non-commercial use only. Trained on FUSeg 2021 (Wang et al., "
    "github.com/uwm-bigdata/wound-segmentation), labelled by its authors with the AZH Wound and "
    "Vascular Center, under CC BY-NC. The DINOv2 encoder (Meta AI) is under Apache-2.0."
)


def make_lessons(photos: Path, masks: Path, seed: int) -> list[Lesson]:
    with labelled_set(photos, Labels(masks), WOUND, on_terminal, logging.warning) as found:
        pairs = [(example.photo.pixels(), example.label()) for example in found.examples.values()]
    tissues = [tissue for pair in pairs if (tissue := tissue_sample(*pair)) is not None]
    return [
        lesson
        for index in on_terminal(range(len(pairs)), "Encoding")
        for lesson in lessons_from(np.random.default_rng([seed, index]), *pairs[index], tissues)
    ]


def pretrain(lessons: list[Lesson], seed: int, schedule: Schedule = SCHEDULE) -> Starter:
    torch.manual_seed(seed)
    decoder = Decoder(channels_of(ENCODER))
    sample = torch.cat([(k.view.codes * k.view.scales).flatten(0, 1)[::7] for k in lessons[::11]])
    decoder.mean.copy_(sample.mean(0))
    decoder.deviation.copy_(sample.std(0))
    starter = Starter(ENCODER, decoder)
    # A whole view holds three close-ups' worth of tokens, so it is drawn three times as often.
    pool = [k for k in lessons for _ in range(3 if len(k.view.codes) > CLOSE_UP else 1)]
    train(decoder, lambda rng: pool[rng.integers(len(pool))], schedule, seed, on_terminal)
    return starter


def save_starter(starter: Starter, views: int, seed: int, out: Path) -> None:
    facts = {
        "views": views,
        "seed": seed,
        **vars(SCHEDULE),
    }
    save_model(starter, Card(encoder=ENCODER, terms=TERMS, training=facts), out)


def main(photos: Path, masks: Path, out: Path, seed: int = 0) -> None:
    """Train the starter on FUSeg's training photos."""
    require_unused(out)
    lessons = make_lessons(photos, masks, seed)
    save_starter(pretrain(lessons, seed), len(lessons), seed, out)


if __name__ == "__main__":
    typer.run(main)
