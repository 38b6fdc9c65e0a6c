"""Find the model folder for a name, a folder or a Keras file."""

from pathlib import Path

from filelock import FileLock

from ml_backend.errors import UserError
from ml_backend.files import make_parent
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import CARD, Card, save_model
from ml_backend.photos.reading import content_hash
from ml_backend.unet.checkpoints import CHECKPOINTS, cache_folder, fetch

STARTER = Path(__file__).parents[1] / "starter" / "weights"
DEFAULTS = {Recipe.FAST: "starter", Recipe.PAPER: "deepskin"}


def find_model(name: str | None, recipe: Recipe | None = None) -> Path:
    """A published checkpoint is downloaded once, and any Keras file is converted once."""
    name = name or DEFAULTS[recipe or Recipe.FAST]
    if name == "starter":
        return STARTER
    if name in CHECKPOINTS:
        return _converted(fetch(name), f"MIT, from {CHECKPOINTS[name].url}")
    if (path := Path(name)).is_file():
        return _converted(path, f"Those of the file {path.name}.")
    if (path / CARD).is_file():
        return path
    raise UserError(
        f"{name} is not a model. Give a model's folder, a Keras .h5 file, "
        f"or one of: starter, {', '.join(CHECKPOINTS)}."
    )


def _converted(file: Path, terms: str) -> Path:
    folder = make_parent(cache_folder() / "converted-1" / content_hash(file))
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            from ml_backend.unet.conversion import convert
            from ml_backend.unet.model import UNet

            save_model(UNet(*convert(file)), Card(terms=terms), folder)
    return folder
