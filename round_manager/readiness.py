"""What `up` and `serve` check before the review opens."""

import shutil
from collections.abc import Collection
from pathlib import Path

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.workspace.folder import Workspace

SPARE_BYTES = 500 * 10**6
"""For Label Studio's database, and the next photos' features."""


def require_space(root: Path, new_photos: Collection[Path]) -> None:
    """The workspace keeps a copy of each photo."""
    needed = SPARE_BYTES + sum(path.stat().st_size for path in new_photos if path.exists())
    folder = next(each for each in (root.resolve(), *root.resolve().parents) if each.exists())
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UserError(
            f"{folder} has {free / 1e9:.1f} GB free, and {needed / 1e9:.1f} are needed. "
            "Free some, or put the workspace on another disk with -w."
        )


def require_models(workspace: Workspace, say: Say, warn: Say) -> None:
    """Check the device, and fetch what is missing. The review can do without the box model."""
    from ml_backend.models.device import best_device
    from ml_backend.models.sam import SAM
    from ml_backend.starter.encoder import files_of

    say(f"The models run on: {best_device()}.")
    encoder = workspace.models.card(workspace.ledger.current_round().model).encoder
    wanted = [files_of(encoder) if encoder else None, SAM if workspace.task.has_masks else None]
    for files in filter(None, wanted):
        if not files.is_here():
            say(f"Downloading the {files.role}, once.")
        try:
            files.folder()
        except UserError as error:
            if files is not SAM:
                raise
            warn(f"Boxes will not work yet: {error}")
