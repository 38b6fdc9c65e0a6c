"""Commands that move the rounds along."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ml_backend.progress import on_terminal, status_line
from round_manager.cli.options import (
    WORKSPACE,
    Base,
    Boxes,
    Classes,
    Epochs,
    Json,
    Masks,
    Photos,
    RecipeOption,
    Seed,
    TaskOption,
    Unmarked,
    WorkspaceOption,
    open_workspace,
    say,
    say_json,
    sync_if_running,
    warn,
)

commands = typer.Typer()


@commands.command()
def status(as_json: Json = False, root: WorkspaceOption = WORKSPACE) -> None:
    """Say where the round stands and what to do next."""
    from round_manager.status.summary import status
    from round_manager.status.text import describe_status

    workspace = open_workspace(root)
    live = sync_if_running(workspace)
    now = status(workspace)
    if as_json:
        say_json({**asdict(now), "ledger_alone": not live})
    else:
        say(describe_status(now))


@commands.command("next")
def next_(
    base: Base = None,
    detach: Annotated[
        bool | None,
        typer.Option(
            "--detach/--attached",
            help="Return while the round goes on, or stop it if this command is stopped.",
        ),
    ] = None,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Collect the verdicts, retrain, and open the next round. With REDIS_URL, workers help."""
    from round_manager.jobs.detached import follow, start_round
    from round_manager.jobs.queue import redis_url
    from round_manager.processes import give_way
    from round_manager.rounds.steps import next_round
    from round_manager.status.text import describe_round
    from round_manager.studio.access import bind
    from round_manager.studio.screen import StudioScreen

    workspace = open_workspace(root)
    bind(workspace)
    screen, closing = StudioScreen(workspace, warn), workspace.ledger.current_round().number
    if not (bool(redis_url()) if detach is None else detach):
        give_way()
        return say(
            describe_round(workspace, next_round(workspace, screen, on_terminal, warn, base))
        )
    process = start_round(workspace, base)
    warn("The round goes on without this command; 'status' shows its progress.")
    if not detach:
        with status_line() as show:
            follow(workspace, closing, process, show)
        say(describe_round(workspace, workspace.ledger.current_round()))
    return None


@commands.command()
def rollback(root: WorkspaceOption = WORKSPACE) -> None:
    """Open a round with the previous model. Every verdict is kept."""
    from round_manager.rounds.steps import roll_back
    from round_manager.status.text import describe_round
    from round_manager.studio.screen import StudioScreen

    workspace = open_workspace(root)
    row = roll_back(workspace, StudioScreen(workspace, warn), on_terminal)
    say(describe_round(workspace, row))


@commands.command()
def simulate(
    photos: Photos,
    masks: Masks = None,
    boxes: Boxes = None,
    label: Classes = None,
    unmarked: Unmarked = False,
    task: TaskOption = None,
    passes: Annotated[int, typer.Option(min=1, max=50, help="Passes of review.")] = 3,
    accept_only: Annotated[bool, typer.Option("--accept-only", help="Never mend.")] = False,
    seed: Seed = 0,
    base: Base = None,
    recipe: RecipeOption = None,
    epochs: Epochs = None,
    as_json: Json = False,
    root: Annotated[
        Path | None,
        typer.Option("--workspace", "-w", help="A new folder. Default: wound-rounds-simulation-N."),
    ] = None,
) -> None:
    """Forecast the effort: run the rounds on labelled photos with a simulated reviewer."""
    from itertools import count

    from ml_backend.datasets.sets import labelled_set
    from ml_backend.datasets.sources import Labels
    from ml_backend.files import require_unused
    from ml_backend.registry import find_base
    from round_manager.simulation.loop import Simulation, describe_passes
    from round_manager.workspace.creation import create_workspace

    unused = (path for n in count(1) if not (path := Path(f"wound-rounds-simulation-{n}")).exists())
    root = root or next(unused)
    require_unused(root)
    _, chosen = find_base(base, recipe, task)
    labels = Labels(masks, boxes, label or (), unmarked)
    with labelled_set(photos, labels, chosen, on_terminal, warn) as references:
        workspace = create_workspace(root, base, task=task, recipe=recipe, epochs=epochs, seed=seed)
        simulation = Simulation(workspace, references, accept_only)
        results = list(simulation.run(passes, on_terminal, warn))
        total, yardstick = len(references.examples), simulation.yardstick_seconds()
    if as_json:
        rows = [asdict(each) for each in results]
        say_json({"photos": total, "yardstick_seconds": yardstick, "passes": rows})
    else:
        say(describe_passes(results, total, yardstick))
    warn(f"These results are simulated. The workspace is {root}.")
