"""What the simulated reviewer spends on a set, with and without learning during the pass.

python benchmarks/rounds.py SET... where each SET holds photos/ and masks/.
"""

import logging
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from ml_backend.datasets.sets import LabelledSet, labelled_set
from ml_backend.datasets.sources import Labels
from ml_backend.progress import silently
from ml_backend.tasks import WOUND
from round_manager.simulation.loop import Simulation
from round_manager.workspace.creation import create_workspace

VARIANTS = {
    "default": (1, {"accept_only": False}),
    "no learning": (1, {"accept_only": False, "learns": False}),
    "accept-only": (3, {"accept_only": True}),
}
COLUMNS = "reviewer_seconds", "finished", "strict", "looks", "clicks", "boxes"


def run(references: LabelledSet, variant: str, seed: int, features: Path) -> list[float]:
    """The columns for each photo, then the mean Dice and the yardstick's seconds."""
    (passes, options), photos = VARIANTS[variant], len(references.examples)
    with TemporaryDirectory() as scratch:
        workspace = create_workspace(Path(scratch, "workspace"), seed=seed)
        (workspace.root / "features").symlink_to(features.resolve())
        simulation = Simulation(workspace, references, **options)
        *_, last = simulation.run(passes, silently, logging.warning)
        shares = [getattr(last, name) / photos for name in COLUMNS]
        return [*shares, last.mean_dice or 0, simulation.yardstick_seconds() / photos]


def main(
    sets: list[Path],
    variant: Annotated[list[str] | None, typer.Option(help="Default: all.")] = None,
    seeds: int = 3,
    features: Annotated[Path | None, typer.Option(help="Keep features here between runs.")] = None,
) -> None:
    print("set", "variant", *COLUMNS, "mean Dice", "yardstick", "seconds by seed", sep=" | ")
    for folder in sets:
        labels = Labels(folder / "masks")
        found = labelled_set(folder / "photos", labels, WOUND, silently, logging.info)
        with found as references, TemporaryDirectory() as cache:
            for name in variant or VARIANTS:
                runs = [run(references, name, n, features or Path(cache)) for n in range(seeds)]
                means = (f"{fmean(column):.3f}" for column in zip(*runs, strict=True))
                by_seed = ", ".join(f"{each[0]:.2f}" for each in runs)
                print(folder.name, name, *means, by_seed, sep=" | ", flush=True)


if __name__ == "__main__":
    typer.run(main)
