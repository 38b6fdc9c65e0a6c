"""What each idea adds to three passes with the simulated reviewer.

python benchmarks/rounds.py SET... where each SET holds photos/ and masks/.
"""

import logging
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from round_manager.rounds.planner import Policy

from ml_backend.datasets.sets import labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.progress import silently
from ml_backend.tasks import WOUND
from round_manager.simulation.loop import Simulation
from round_manager.workspace.creation import create_workspace

VARIANTS = {
    "default": (Policy(), False),
    "accept-only": (Policy(), True),
    "accept-only, one candidate": (Policy(candidates=1), True),
    "one candidate": (Policy(candidates=1), False),
    "no early boxes": (Policy(box_share=0), False),
    "never box all": (Policy(least_yield=0), False),
    "not diverse": (Policy(diverse=False), False),
    "repeat discards": (Policy(nearly_same=2), False),
}


def main(
    sets: list[Path],
    variant: Annotated[list[str] | None, typer.Option(help="Default: all.")] = None,
    seeds: int = 3,
    features: Annotated[Path | None, typer.Option(help="Keep features here between runs.")] = None,
) -> None:
    print(
        "set | variant | finished by pass, % | strict | looks | boxed | clicks | seconds a retrain"
    )
    for folder in sets:
        found = labelled_set(
            folder / "photos", Labels(folder / "masks"), WOUND, silently, logging.warning
        )
        with found as references, TemporaryDirectory() as cache:
            for name in variant or VARIANTS:
                policy, accept_only = VARIANTS[name]
                runs = []
                for seed in range(seeds):
                    with TemporaryDirectory() as scratch:
                        workspace = create_workspace(Path(scratch, "workspace"), seed=seed)
                        (workspace.root / "features").symlink_to(
                            (features or Path(cache)).resolve()
                        )
                        simulation = Simulation(workspace, references, accept_only, policy)
                        runs.append(
                            [astuple(p) for p in simulation.run(3, silently, logging.warning)]
                        )
                finished, strict, looks, boxed, clicks, seconds = np.mean(runs, 0).T
                photos = len(references.examples)
                shares = ", ".join(f"{100 * n / photos:.1f}" for n in finished)
                print(
                    f"{folder.name} | {name} | {shares}"
                    f" | {strict[-1] / photos:.1%} | {looks[-1] / photos:.2f}"
                    f" | {boxed[-1] / photos:.1%} | {clicks[-1]:.0f} | {seconds[1:].mean():.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
