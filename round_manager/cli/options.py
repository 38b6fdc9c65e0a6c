"""Options and output that several commands share."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from label_config.configs import TaskName
from ml_backend.models.recipes import Recipe

if TYPE_CHECKING:
    from round_manager.workspace.folder import Workspace

WORKSPACE = Path("wound-rounds-workspace")

WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "--workspace", "-w", envvar="WOUND_ROUNDS_WORKSPACE", help="The workspace folder."
    ),
]
Photos = Annotated[Path, typer.Argument(help="A folder of photos, searched with its subfolders.")]
SomePhotos = Annotated[Path | None, typer.Argument(help="A folder of photos to add.")]
PhotoName = Annotated[str, typer.Argument(help="The photo's name, as on the review screen.")]
Masks = Annotated[
    Path | None,
    typer.Option(help="The labels: a folder of masks, or any file or folder that --boxes takes."),
]
Boxes = Annotated[
    Path | None,
    typer.Option(help="The labels: COCO, YOLO, VOC, LabelMe or Label Studio's JSON."),
]
Classes = Annotated[
    list[str] | None,
    typer.Option("--label", help="A class, number or colour that is the wound. Repeatable."),
]
Unmarked = Annotated[
    bool,
    typer.Option("--unmarked-is-healthy", help="Take a photo with no box or outline as healthy."),
]
Sheet = Annotated[
    Path | None,
    typer.Option(
        help="A CSV or Excel file with each photo's patient, wound, group, date or day, and scale."
    ),
]
Patterns = Annotated[
    list[str] | None,
    typer.Option(
        "--pattern",
        help="Read details from names, as in 'Day {day}_{patient}-{wound}'. Repeatable.",
    ),
]
ScaleOption = Annotated[
    str | None,
    typer.Option(
        "--scale",
        help="What gives the photos their scale: marker:20mm, ring:16mm, 42.5px/cm or none.",
    ),
]
TaskOption = Annotated[
    TaskName | None,
    typer.Option("--task", help="wound: masks (default). dfu: a diagnosis and boxes."),
]
Base = Annotated[
    str | None, typer.Option(help="The model that every retrain starts from: a name or a path.")
]
ModelName = Annotated[
    str | None,
    typer.Option(
        help="A model's name, also as status prints it, or its path. "
        "Default: the workspace's current one, or 'starter'."
    ),
]
RecipeOption = Annotated[
    Recipe | None, typer.Option("--recipe", help="Default: fast. 'paper' implies the paper's base.")
]
Epochs = Annotated[
    int | None, typer.Option(min=1, help="Epochs of the paper's recipe. Default: as published.")
]
Seed = Annotated[int, typer.Option(min=0, help="Makes the run repeatable.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


def say(line: str) -> None:
    print(line, flush=True)


def warn(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=1))


def open_workspace(root: Path) -> Workspace:
    from round_manager.workspace.folder import Workspace

    return Workspace(root)


def sync_if_running(workspace: Workspace) -> bool:
    """Exchange verdicts and proposals with Label Studio, or say that the ledger stands alone."""
    from round_manager.studio.client import Refused, StudioDown
    from round_manager.studio.screen import StudioScreen
    from round_manager.workspace.removal import erase_files

    try:
        StudioScreen(workspace, warn).sync()
    except StudioDown:
        erase_files(workspace)
        warn("Label Studio cannot be reached, so this works from the ledger alone.")
        return False
    except Refused as error:
        warn(f"{error} This works from the ledger alone.")
        return False
    return True
