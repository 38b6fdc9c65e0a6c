"""Commands that run or train a model on plain folders, with no Label Studio."""

from pathlib import Path
from typing import Annotated

import typer

from label_config.configs import Task
from ml_backend.models.recipes import Recipe
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Boxes,
    Epochs,
    Json,
    Masks,
    ModelName,
    Photos,
    RecipeOption,
    Seed,
    Sheet,
    TaskOption,
    WorkspaceOption,
    say,
    say_json,
    warn,
)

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
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write a mask and boxes for every photo."""
    from ml_backend.batch import predict_folder
    from ml_backend.models.store import load_model, read_card
    from ml_backend.photos.folders import find_photos

    found, (folder, task) = find_photos(photos), _chosen_model(model, task, root)
    count = predict_folder(load_model(folder, task), found, out, probabilities, on_terminal, warn)
    say(f"Wrote {count} predictions by {read_card(folder).version} to {out}.")


@commands.command()
def train(
    photos: Photos,
    out: Out,
    masks: Masks = None,
    boxes: Boxes = None,
    sheet: Sheet = None,
    task: TaskOption = None,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    onnx: Annotated[bool, typer.Option("--onnx", help="Also write a U-Net as model.onnx.")] = False,
) -> None:
    """Train a model on photos with masks or boxes, or on the class folders ulcer and healthy."""
    from ml_backend.batch import train_set
    from ml_backend.files import require_unused, write_atomically
    from ml_backend.models.bases import find_model
    from ml_backend.models.interface import Training
    from ml_backend.models.metrics import describe_figures
    from ml_backend.models.store import load_model, read_card
    from ml_backend.photos.sets import labelled_set
    from ml_backend.photos.sheets import read_sheet
    from ml_backend.photos.sources import Labels
    from ml_backend.unet.phone import as_onnx, require_unet

    require_unused(out)
    card = read_card(folder := find_model(base, recipe, task))
    model = load_model(folder, task := card.task(task))
    if onnx:
        require_unet(model)
    training = Training(recipe or Recipe.FAST, seed, epochs, say=warn)
    with labelled_set(photos, Labels(masks, boxes), task, on_terminal, warn) as found:
        details = read_sheet(sheet, list(found.paths), warn) if sheet else {}
        patients = {found.hashes[name]: each.patient for name, each in details.items()}
        card = train_set(model, card, found, patients, out, training, on_terminal)
    if onnx:
        write_atomically(out / "model.onnx", as_onnx(require_unet(load_model(out))))
    say(f"Trained {card.version} on {len(card.training['photos'])} photos, into {out}.")
    if figures := card.training["figures"]:
        say(f"On held-out photos:\n{describe_figures(figures)}")


@commands.command()
def evaluate(
    photos: Photos,
    masks: Masks = None,
    boxes: Boxes = None,
    model: ModelName = None,
    task: TaskOption = None,
    as_json: Json = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Score a model on labelled photos, given as for train."""
    from ml_backend.models.fitting import score
    from ml_backend.models.metrics import describe_figures
    from ml_backend.models.store import load_model, read_card
    from ml_backend.photos.sets import labelled_set
    from ml_backend.photos.sources import Labels

    folder, task = _chosen_model(model, task, root)
    with labelled_set(photos, Labels(masks, boxes), task, on_terminal, warn) as found:
        scores = score(load_model(folder, task), list(found.examples.values()), on_terminal)
    card = read_card(folder)
    if taught := len(found.examples.keys() & set(card.training.get("photos", []))):
        warn(f"The model was trained on {taught} of these photos, so the figures are optimistic.")
    figures = {"model": card.version, "photos": len(scores.each), **scores.figures}
    if as_json:
        say_json(figures)
    else:
        say(describe_figures(figures))


def _chosen_model(name: str | None, task: Task | None, root: Path) -> tuple[Path, Task]:
    from ml_backend.models.bases import find_model
    from ml_backend.models.store import read_card
    from round_manager.workspace.folder import Workspace

    if name or (root == WORKSPACE and not Workspace.exists(root)):
        folder = find_model(name)
    else:
        workspace = Workspace(root)
        folder = workspace.models / workspace.ledger.current_round().model
        task = task or workspace.task
    return folder, read_card(folder).task(task)
