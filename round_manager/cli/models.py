"""Commands that run or train a model on plain folders, with no Label Studio."""

from pathlib import Path
from typing import Annotated

import typer

from ml_backend.models.recipes import PAPER_EPOCHS, Recipe
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Epochs,
    Json,
    Masks,
    ModelName,
    Photos,
    RecipeOption,
    Seed,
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
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Also write the raw probabilities as .npy.")
    ] = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Write a mask and boxes for every photo."""
    from ml_backend.batch import predict_folder
    from ml_backend.models.store import load_model, read_card
    from ml_backend.photos.folders import find_photos

    found, folder = find_photos(photos), _model_folder(model, root)
    count = predict_folder(load_model(folder), found, out, probabilities, on_terminal, warn)
    say(f"Wrote {count} predictions by {read_card(folder).version} to {out}.")


@commands.command()
def train(
    photos: Photos,
    masks: Masks,
    out: Out,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    onnx: Annotated[bool, typer.Option("--onnx", help="Also write a U-Net as model.onnx.")] = False,
) -> None:
    """Train a model on photos that have masks."""
    from ml_backend.batch import train_folder
    from ml_backend.models.bases import find_model
    from ml_backend.models.interface import Training

    training = Training(recipe or Recipe.FAST, seed, epochs or PAPER_EPOCHS, say=warn)
    card = train_folder(find_model(base, recipe), photos, masks, out, training, onnx, on_terminal)
    say(f"Trained {card.version} on {len(card.training['photos'])} photos, into {out}.")
    if card.training["f1"] is not None:
        scores = "F1 {f1:.3f}, IoU {iou:.3f}".format(**card.training)
        say(f"On held-out photos: {scores}.")


@commands.command()
def evaluate(
    photos: Photos,
    masks: Masks,
    model: ModelName = None,
    as_json: Json = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Score a model on photos that have masks."""
    from ml_backend.models.fitting import score
    from ml_backend.models.metrics import summary
    from ml_backend.models.store import load_model, read_card
    from ml_backend.photos.sets import labelled_set

    folder = _model_folder(model, root)
    with labelled_set(photos, masks, on_terminal, warn) as found:
        overlaps = score(load_model(folder), list(found.examples.values()), on_terminal)
    figures = {"model": read_card(folder).version, "photos": len(overlaps), **summary(overlaps)}
    if as_json:
        say_json(figures)
    else:
        say("\n".join(f"{name:<18}{value}" for name, value in figures.items()))


def _model_folder(name: str | None, root: Path) -> Path:
    from ml_backend.models.bases import find_model
    from round_manager.workspace.folder import Workspace

    if name or (root == WORKSPACE and not Workspace.exists(root)):
        return find_model(name)
    workspace = Workspace(root)
    return workspace.models / workspace.ledger.current_round().model
