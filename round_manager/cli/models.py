"""Commands that run or train a model on plain folders, with no Label Studio."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from label_config.configs import TaskName
from ml_backend.models.recipes import Recipe
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Boxes,
    Classes,
    Epochs,
    Json,
    Masks,
    ModelName,
    Patterns,
    Photos,
    RecipeOption,
    ScaleOption,
    Seed,
    Sheet,
    TaskOption,
    Unmarked,
    WorkspaceOption,
    say,
    say_json,
    warn,
)

if TYPE_CHECKING:
    from ml_backend.tasks import Task

commands = typer.Typer()

Out = Annotated[Path, typer.Option(help="A new or empty folder.")]


@commands.command()
def predict(
    photos: Photos,
    out: Out,
    model: ModelName = None,
    task: TaskOption = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Also write the raw probabilities as .npy.")
    ] = False,
    outlines: Annotated[
        bool, typer.Option("--outlines", help="Also write pictures of the outlines and scales.")
    ] = False,
    scale: ScaleOption = None,
    sheet: Sheet = None,
    pattern: Patterns = None,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write a mask, boxes and measurements for every photo. Nobody has reviewed them."""
    from ml_backend.photos.folders import find_photos
    from round_manager.results.predictions import write_predictions
    from round_manager.sheets.study import Study

    found = find_photos(photos)
    told = Study(sheet=sheet, patterns=pattern or [], scale=scale).describe(found, warn)
    folder, chosen = _chosen_model(model, task, root)
    say(
        write_predictions(
            chosen, folder, found, told, out, probabilities, outlines, on_terminal, warn
        )
    )


@commands.command()
def train(
    photos: Photos,
    out: Out,
    masks: Masks = None,
    boxes: Boxes = None,
    label: Classes = None,
    unmarked: Unmarked = False,
    sheet: Sheet = None,
    task: TaskOption = None,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    onnx: Annotated[bool, typer.Option("--onnx", help="Also write a U-Net as model.onnx.")] = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Train a model on photos with masks or boxes, or on the class folders ulcer and healthy."""
    from ml_backend.batch import train_set
    from ml_backend.datasets.sets import labelled_set
    from ml_backend.datasets.sources import Labels
    from ml_backend.files import require_unused, write_atomically
    from ml_backend.models.interface import Training
    from ml_backend.models.metrics import describe_figures
    from ml_backend.models.store import read_card
    from ml_backend.registry import find_base, load_model
    from ml_backend.unet.onnx_file import as_onnx, require_unet
    from round_manager.sheets.reader import read_sheet
    from round_manager.workspace.folder import MODELS

    require_unused(out)
    folder, chosen = find_base(base, recipe, task, root / MODELS)
    model, card = load_model(folder, chosen), read_card(folder)
    if onnx:
        require_unet(model)
    training = Training(recipe or Recipe.FAST, seed, epochs, say=warn)
    labels = Labels(masks, boxes, label or (), unmarked)
    with labelled_set(photos, labels, chosen, on_terminal, warn) as found:
        details = read_sheet(sheet, found.paths, warn) if sheet else {}
        patients = {found.hashes[name]: each.patient for name, each in details.items()}
        card = train_set(chosen, model, card, found, patients, out, training, on_terminal)
    if onnx:
        write_atomically(out / "model.onnx", as_onnx(require_unet(load_model(out))))
    say(f"Trained {card.version} on {len(card.training['photos'])} photos, into {out}.")
    if figures := card.training["figures"]:
        say(f"On {card.training['scored']} held-out photos:\n{describe_figures(figures)}")


@commands.command()
def evaluate(
    photos: Photos,
    masks: Masks = None,
    boxes: Boxes = None,
    label: Classes = None,
    unmarked: Unmarked = False,
    model: ModelName = None,
    task: TaskOption = None,
    as_json: Json = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Score a model on labelled photos, given as for train."""
    from ml_backend.datasets.sets import labelled_set
    from ml_backend.datasets.sources import Labels
    from ml_backend.models.metrics import describe_figures
    from ml_backend.models.store import read_card
    from ml_backend.registry import load_model
    from ml_backend.trainer import score

    folder, chosen = _chosen_model(model, task, root)
    labels = Labels(masks, boxes, label or (), unmarked)
    with labelled_set(photos, labels, chosen, on_terminal, warn) as found:
        scores = score(
            chosen, load_model(folder, chosen), list(found.examples.values()), on_terminal
        )
    card = read_card(folder)
    if taught := len(found.examples.keys() & set(card.training.get("photos", []))):
        warn(f"The model was trained on {taught} of these photos, so the figures are optimistic.")
    figures = {"model": card.version, "photos": len(scores.each), **scores.figures}
    if as_json:
        say_json(figures)
    else:
        say(describe_figures(figures))


def _chosen_model(name: str | None, task: TaskName | None, root: Path) -> tuple[Path, Task[Any]]:
    """The named model or else the workspace's current one. An untrained default is said."""
    from ml_backend.registry import find_base
    from round_manager.workspace.folder import MODELS, Workspace

    if not name and root == WORKSPACE and not Workspace.exists(root):
        warn(
            f"There is no workspace in {Path.cwd()}, so this uses the starter, which has not "
            "learnt from your photos. Name your workspace with -w, or a model with --model."
        )
        return find_base(None, None, task)
    if name and name not in (path.name for path in root.glob(f"{MODELS}/*")):
        return find_base(name, None, task)
    workspace = Workspace(root)
    current, settings = workspace.ledger.current_round().model, workspace.ledger.settings()
    if not name and current == settings.base:
        warn(f"This uses the workspace's base, {current}, which has not learnt from its rounds.")
    return find_base(name or current, None, task or settings.task, workspace.models.folder)
