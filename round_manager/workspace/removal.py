"""Erase a patient's photos from a workspace."""

import shutil
from dataclasses import dataclass

from ml_backend.errors import UserError
from ml_backend.photos.pictures import content_hash
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links
from round_manager.workspace.pseudonyms import refresh_key


@dataclass(frozen=True)
class Removal:
    photos: list[str]
    models: list[str]
    """Those that were trained on the photos."""
    tasks: list[int]
    """Of adopted projects, which are never altered."""


def remove_patient(workspace: Workspace, patient: str) -> Removal:
    ledger, busy = workspace.ledger, "A round is being prepared. Run this again when it is open."
    with (
        workspace.locks.hold("round", busy),
        workspace.locks.hold("proposing"),
        workspace.locks.hold("sync"),
    ):
        wanted, details = patient.strip().casefold(), ledger.details()
        photos = {p for p, each in details.items() if (each.patient or "").casefold() == wanted}
        if not wanted or not photos:
            raise UserError(
                f"No photo is of patient {patient}. Check the id, "
                "or name each photo's patient with 'round-manager add PHOTOS --sheet FILE'."
            )
        with ledger.transaction():
            for photo in photos:
                ledger.remove_photo(photo)
        erase_files(workspace)
    cards = map(workspace.models.card, workspace.models.versions())
    models = [
        card.version for card in cards if photos.intersection(card.training.get("photos", []))
    ]
    tasks = [row.task for row in Links(ledger).sources().values() if row.photo in photos]
    return Removal(sorted(photos), models, tasks)


def erase_files(workspace: Workspace) -> None:
    """Delete what removed photos have left on disk. A killed removal is finished by this."""
    photos = workspace.ledger.unpurged()
    # The originals go last, so that one being there shows that the rest may be too.
    if not any(workspace.original(photo).exists() for photo in photos):
        return
    for pattern in ("report.html", "*.checkpoint", ".draft-*", "*/.draft-*"):
        for path in workspace.root.glob(pattern):
            path.unlink(missing_ok=True)
    for upload in workspace.studio.glob("media/upload/*/*"):
        if content_hash(upload) in photos:
            upload.unlink()
    refresh_key(workspace)
    workspace.ledger.compact()
    for photo in photos:
        shutil.rmtree(workspace.features(photo), ignore_errors=True)
        workspace.review_copy(photo).unlink(missing_ok=True)
        workspace.original(photo).unlink(missing_ok=True)
