"""The default detector against the DFU paper's model and its parts, on the same splits.

python benchmarks/dfu.py PATCHES FUSEG, where PATCHES holds ulcer/ and healthy/, and FUSEG holds
train/ and validation/, each with photos/ and masks/. Every model gets the fast recipe.

Times are CPU time. Training starts with each photo's features cached, as it does in a round.
Prediction starts from the decoded photo, with no cache.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from label_config.labels import Finding
from ml_backend.datasets.sets import labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.files import FolderCache
from ml_backend.models.interface import Example, Model, Training
from ml_backend.mscnn.model import MultiScale
from ml_backend.mscnn.preprocessor import Preprocessor
from ml_backend.photos.duplicates import split_groups
from ml_backend.photos.pictures import Photo
from ml_backend.progress import on_terminal
from ml_backend.registry import MSCNN, STARTER, load_model
from ml_backend.tasks import DFU
from ml_backend.trainer import hold_out, score

Examples = Sequence[Example[Finding]]
Split = tuple[Examples, Examples]

DIAGNOSIS = ("accuracy", "sensitivity", "specificity", "f1", "mcc", "auc")
BOXES = ("map_50", "iou")
TIMES = ("train, s", "predict, ms")
TIMED_PHOTOS = 9


def fused_with(preprocessor: Preprocessor) -> MultiScale:
    return replace(MultiScale.from_backbones("mscnn"), preprocessor=preprocessor)


MODELS: dict[str, Callable[[], Model[Finding]]] = {
    "default": partial(load_model, STARTER, DFU),
    **{name: partial(MultiScale.from_backbones, name) for name in MSCNN},
}
ON_PATCHES_ONLY: dict[str, Callable[[], Model[Finding]]] = {
    "mscnn-no-greyscale": partial(fused_with, Preprocessor(grey=False)),
    "mscnn-no-denoising": partial(fused_with, Preprocessor(denoise=False)),
}


@contextmanager
def opened(photos: Path, labels: Labels, cache: Path) -> Iterator[tuple[Examples, list[bytes]]]:
    """The examples, with their features under `cache`, and their thumbnails."""
    with labelled_set(photos, labels, DFU, on_terminal, print) as found:
        examples = [
            replace(example, photo=replace(example.photo, cache=FolderCache(cache / key)))
            for key, example in found.examples.items()
        ]
        yield examples, found.thumbnails


def stratified(examples: Examples, groups: Sequence[int], seed: int) -> Split:
    """80/20 within each diagnosis. A group of near-duplicates goes by its first photo's."""
    ulcer: dict[int, bool] = {}
    for example, group in zip(examples, groups, strict=True):
        ulcer.setdefault(group, example.label().ulcer)
    held: set[int] = set()
    for diagnosis in False, True:
        kind = [group for group in groups if ulcer[group] == diagnosis]
        held.update(kind[index] for index in hold_out(kind, 0.2, seed))
    pairs = list(zip(examples, groups, strict=True))
    return [e for e, group in pairs if group not in held], [e for e, g in pairs if g in held]


def prediction_seconds(model: Model[Finding], photo: Photo) -> float:
    decoded, started = Photo(photo.size, photo.pixels().copy), time.process_time()
    next(model.propose(decoded))
    return time.process_time() - started


def measure(base: Model[Finding], split: Split, names: Sequence[str], seed: int) -> list[str]:
    taught, held = split
    for example in on_terminal(taught, "Caching features"):
        base.probabilities(example.photo)
    started = time.process_time()
    model, _ = base.fit(taught, Training(seed=seed), on_terminal)
    training = time.process_time() - started
    figures = score(DFU, model, held, on_terminal).figures
    prediction = statistics.median(prediction_seconds(model, e.photo) for e in held[:TIMED_PHOTOS])
    cells = ["undefined" if figures[name] is None else f"{figures[name]:.3f}" for name in names]
    return [*cells, f"{training:.0f}", f"{1000 * prediction:.0f}"]


def main() -> None:
    rows = MODELS | ON_PATCHES_ONLY
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patches", type=Path)
    parser.add_argument("fuseg", type=Path)
    parser.add_argument("--models", nargs="+", choices=list(rows), default=list(rows))
    parser.add_argument("--every", type=int, default=1, help="train on every nth FUSeg photo")
    parser.add_argument("--cache", type=Path, help="keep features here between runs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        cache = options.cache or Path(stack.enter_context(TemporaryDirectory()))
        patches, thumbnails = stack.enter_context(opened(options.patches, Labels(), cache))
        diagnoses = stratified(patches, split_groups(thumbnails), options.seed)
        train, validation = (
            stack.enter_context(opened(folder / "photos", Labels(folder / "masks"), cache))[0]
            for folder in (options.fuseg / "train", options.fuseg / "validation")
        )
        boxes = train[:: options.every], validation
        for name, (taught, held) in ("patches", diagnoses), ("FUSeg", boxes):
            ulcers = sum(example.label().ulcer for example in held)
            print(f"{name}: {len(taught)} to train, {len(held)} to score ({ulcers} with ulcers)")
        print(" | ".join(["model", *DIAGNOSIS, *TIMES, *BOXES, *TIMES]))
        for name in options.models:
            cells = measure(base := rows[name](), diagnoses, DIAGNOSIS, options.seed)
            cells += measure(base, boxes, BOXES, options.seed) if name in MODELS else ["-"] * 4
            print(" | ".join([name, *cells]), flush=True)


if __name__ == "__main__":
    main()
