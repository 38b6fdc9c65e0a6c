"""Find the model folder for a name, a folder or a Keras file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from label_config.configs import Task
from ml_backend.errors import UserError
from ml_backend.files import make_parent
from ml_backend.models.interface import Model
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import CARD, Card, save_model
from ml_backend.photos.reading import content_hash
from ml_backend.unet.checkpoints import CHECKPOINTS, cache_folder, fetch

STARTER = Path(__file__).parents[1] / "starter" / "weights"
PAPER_BASES = {Task.WOUND: "deepskin", Task.DFU: "mscnn"}
MSCNN = ("mscnn", "mscnn-resnet", "mscnn-rcnn")
"""The DFU paper's fused model, and each of its extractors alone."""


def find_model(name: str | None, recipe: Recipe | None = None, task: Task | None = None) -> Path:
    """A published checkpoint is downloaded once, and any Keras file is converted once."""
    name = name or (PAPER_BASES[task or Task.WOUND] if recipe == Recipe.PAPER else "starter")
    if name == "starter":
        return STARTER
    if name in MSCNN:
        return _built(name, partial(_untrained, name))
    if name in CHECKPOINTS:
        return _converted(fetch(name), f"MIT, from {CHECKPOINTS[name].url}")
    if (path := Path(name)).is_file():
        return _converted(path, f"Those of the file {path.name}.")
    if (path / CARD).is_file():
        return path
    raise UserError(
        f"{name} is not a model. Give a model's folder, a Keras .h5 file, "
        f"or one of: starter, {', '.join([*CHECKPOINTS, *MSCNN])}."
    )


def _converted(file: Path, terms: str) -> Path:
    def make() -> tuple[Model[Any], str]:
        from ml_backend.unet.conversion import convert
        from ml_backend.unet.model import UNet

        return UNet(*convert(file)), terms

    return _built(content_hash(file), make)


def _untrained(name: str) -> tuple[Model[Any], str]:
    from ml_backend.mscnn.model import TERMS, MultiScale

    return MultiScale.from_backbones(name), TERMS


def _built(key: str, make: Callable[[], tuple[Model[Any], str]]) -> Path:
    folder = make_parent(cache_folder() / "converted-1" / key)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            model, terms = make()
            save_model(model, Card(terms=terms), folder)
    return folder
