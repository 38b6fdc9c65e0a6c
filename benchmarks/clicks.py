"""How often one click mends a wrong first proposal of the starter, and how often it does harm.

python benchmarks/clicks.py SET...
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from label_config.shapes import Click, Mask, corrective_click, depths, region_at, resize_mask
from ml_backend.gestures import apply_prompt
from ml_backend.models.metrics import ACCEPTABLE_DICE, dice
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import read_mask
from ml_backend.progress import silently
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos

WORSE = 0.05


def off_centre(rng: np.random.Generator, click: Click, wrong: Mask) -> Click:
    """A click anywhere in the same error that is at least half as deep inside it."""
    depth = depths(region_at(wrong, click.pixel))
    y, x = rng.choice(np.argwhere(depth >= depth.max() / 2))
    return Click(x + 0.5, y + 0.5, click.adds)


def measure(workspace: Workspace, folder: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    for history in workspace.ledger.histories():
        outliner = workspace.outliner(photo := history.photo)
        mask = next(outliner.model().propose(outliner.photo)).label
        reference = read_mask((folder / "masks" / photo.name).with_suffix(".png"))
        reference = resize_mask(reference, outliner.photo.size)
        if (before := dice(mask, reference)) < ACCEPTABLE_DICE and reference.any():
            click = corrective_click(mask, reference)
            wrong = (mask != reference) & (reference == click.adds)
            clicks = click, off_centre(rng, click, wrong)
            rows.append(
                [before, *(dice(apply_prompt(mask, c, outliner), reference) for c in clicks)]
            )
    before, *afters = np.transpose(rows)
    for where, after in zip(("centre", "off centre"), afters, strict=True):
        mended, worse = np.sum(after >= ACCEPTABLE_DICE), np.sum(after < before - WORSE)
        print(f"{folder.name}, {where}: of {len(rows)} wrong, {mended} mended, {worse} made worse")


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            workspace = create_workspace(Path(scratch, "workspace"))
            add_photos(workspace, find_photos(folder / "photos"), silently, print)
            measure(workspace, folder)
