"""Every architecture and every named base, and the way from a name to a loaded model."""

import pkgutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from label_config.configs import TaskName
from ml_backend.errors import UserError
from ml_backend.files import cache_folder, make_parent
from ml_backend.models.card import Card
from ml_backend.models.interface import Model
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import CARD, read_card, read_weights, save_model
from ml_backend.photos.pictures import content_hash
from ml_backend.tasks import DFU, TASKS, WOUND, Task
from ml_backend.unet.checkpoints import CHECKPOINTS, fetch

STARTER = Path(__file__).parent / "starter" / "weights"
UNETS = ("unet-efficientnet", "unet-mobilenet", "unet-semantic")
MSCNNS = ("mscnn", "mscnn-resnet", "mscnn-rcnn")
"""The DFU paper's fused model, and each of its extractors alone."""

ARCHITECTURES: dict[str, dict[Task[Any], str]] = {
    "starter": {WOUND: "ml_backend.starter.model:Starter", DFU: "ml_backend.detector:Detector"},
    "starter-dfu": {DFU: "ml_backend.detector:Detector"},
    **{name: {WOUND: "ml_backend.unet.model:UNet"} for name in UNETS},
    **{name: {DFU: "ml_backend.mscnn.model:MultiScale"} for name in MSCNNS},
}
"""The class for each task that a card's architecture serves, its own task first. The classes are
imported when they are needed, since they bring in torch."""


def _published(name: str) -> Path:
    file = fetch(name)
    source = f"{CHECKPOINTS[name].url}, with a SHA-256 that starts {content_hash(file)}"
    return _converted(file, f"No licence is stated for these weights. From {source}.")


def _untrained(name: str) -> Path:
    def make() -> tuple[Model[Any], str]:
        from ml_backend.mscnn.model import TERMS, MultiScale

        return MultiScale.from_backbones(name), TERMS

    return _built(name, make)


BASES: dict[str, Callable[[], Path]] = {
    "starter": lambda: STARTER,
    **{name: partial(_published, name) for name in CHECKPOINTS},
    **{name: partial(_untrained, name) for name in MSCNNS},
}


def find_base(
    name: str | None, recipe: Recipe | None, task: TaskName | None, models: Path | None = None
) -> tuple[Path, Task[Any]]:
    """The model and the task that a command's options ask for. The recipe gives the default."""
    wanted = TASKS[task] if task else None
    default = (wanted or WOUND).paper_base if recipe == Recipe.PAPER else "starter"
    folder = find_model(name or default, models)
    return folder, task_of(read_card(folder), wanted)


def find_model(name: str, models: Path | None = None) -> Path:
    """The folder of a base's name, a version that is among `models`, a folder or a Keras file.

    A published checkpoint is downloaded once, and any Keras file is converted once.
    """
    if name in BASES:
        return BASES[name]()
    if (path := Path(name)).is_file():
        return _converted(path, f"Those of the file {path.name}.")
    for folder in (path, *([models / path] if models else [])):
        if (folder / CARD).is_file():
            return folder
    if name == read_card(STARTER).version:
        return STARTER
    raise UserError(
        f"{name} is not a model. Give a model's folder, a Keras .h5 file, a name that 'status' "
        f"prints together with its workspace's -w, or one of: {', '.join(BASES)}."
    )


def task_of(card: Card, wanted: Task[Any] | None = None) -> Task[Any]:
    """The task that is `wanted`, if the model serves it, or by default the model's own."""
    if not (served := list(ARCHITECTURES.get(card.architecture, ()))):
        raise UserError(f"{card.version} comes from a newer Wound Rounds. Upgrade to use it.")
    if wanted and wanted not in served:
        raise UserError(
            f"{card.version} is a model for --task {served[0].name}, not {wanted.name}."
        )
    return wanted or served[0]


def load_model(folder: Path, task: Task[Any] | None = None) -> Model[Any]:
    task = task_of(card := read_card(folder), task)
    return build_model(card, read_weights(folder), task)


def build_model(card: Card, weights: dict[str, Any], task: Task[Any]) -> Model[Any]:
    return pkgutil.resolve_name(ARCHITECTURES[card.architecture][task]).from_weights(card, weights)


def _converted(file: Path, terms: str) -> Path:
    def make() -> tuple[Model[Any], str]:
        from ml_backend.unet.conversion import convert
        from ml_backend.unet.model import UNet

        return UNet(*convert(file)), terms

    return _built(content_hash(file), make)


def _built(key: str, make: Callable[[], tuple[Model[Any], str]]) -> Path:
    folder = make_parent(cache_folder() / "converted-1" / key)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            model, terms = make()
            save_model(model, Card(terms=terms), folder)
    return folder
