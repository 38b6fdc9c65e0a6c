"""Erase a patient's photos from a workspace."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ml_backend.errors import UserError
from round_manager.workspace.drafts import clear_drafts
from round_manager.workspace.folder import LEARNER, ROUND_LOGS, Workspace
from round_manager.workspace.links import Links
from round_manager.workspace.photo_files import FEATURES, ORIGINALS, REVIEW
from round_manager.workspace.pseudonyms import refresh_key


@dataclass(frozen=True)
class Removal:
    photos: int
    models: list[str]
    """Those that have learnt from the photos."""
    tasks: list[int]
    """Of adopted projects, which are never altered."""


def remove_patient(workspace: Workspace, patient: str) -> Removal:
    """Take a patient out of the ledger. `erase_files` deletes what that leaves on disk."""
    ledger, wanted = workspace.ledger, patient.strip().casefold()
    with ledger.transaction():
        details = ledger.details()
        photos = {p for p, each in details.items() if (each.patient or "").casefold() == wanted}
        if not wanted or not photos:
            raise UserError(
                f"No photo is of patient {patient}. If they were removed, nothing is left to do. "
                "Else check the id, or name the patients with 'round-manager add PHOTOS --sheet'."
            )
        tasks = [row.task for row in Links(ledger).sources().values() if row.photo in photos]
        for photo in photos:
            ledger.remove_photo(photo)
        settings = ledger.settings()
        if any(
            wanted in (each or "").casefold() for each in (settings.adding, settings.adding_with)
        ):
            ledger.change_settings(adding=None, adding_with=None)
    models = [each for each in workspace.models.versions() if workspace.models.knows(each, photos)]
    return Removal(len(photos), models, tasks)


def is_tainted(workspace: Workspace, model: str) -> bool:
    """Whether a model has learnt from a photo that was removed."""
    return workspace.models.knows(model, workspace.ledger.removed())


def erase_files(workspace: Workspace) -> list[Path]:
    """Delete what removed photos have left on disk. A killed removal is finished by this.

    Returns the exports and reports whose drafts could not be deleted.
    """
    ledger = workspace.ledger
    if not (photos := ledger.unerased()):
        return []
    with ledger.transaction():  # A killed `add` may have left a photo that is not in the ledger.
        known = set(ledger.paths().values())
        for folder in (ORIGINALS, REVIEW, FEATURES):
            for path in workspace.root.glob(f"{folder}/*"):
                if path.stem not in known:
                    shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(True)
    for pattern in ("report.html", LEARNER, ROUND_LOGS, "*.checkpoint", ".draft-*"):
        for path in workspace.root.glob(pattern):
            path.unlink(missing_ok=True)
    drafts = clear_drafts(workspace)
    refresh_key(workspace)
    ledger.compact()
    for photo in photos:
        ledger.mark_erased(photo)
    return drafts
