"""Bring photos, and any masks that they already have, into a workspace."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path, PurePosixPath

from label_config.shapes import Mask
from ml_backend.errors import UnreadablePhoto
from ml_backend.files import write_atomically
from ml_backend.photos.folders import folded, read_mask_for
from ml_backend.photos.likeness import thumbnail
from ml_backend.photos.reading import content_hash, encode_jpeg, read_photo
from ml_backend.progress import Track
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import (
    Kind,
    Method,
    Outcome,
    PhotoRow,
    ProposalRow,
    VerdictRow,
    now,
)


@dataclass
class Intake:
    added: int = 0
    known: int = 0
    labelled: int = 0
    skipped: int = 0

    @property
    def seen(self) -> int:
        return self.added + self.known + self.skipped

    def __add__(self, other: "Intake") -> "Intake":
        return Intake(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        extras = {"already here": self.known, "with masks": self.labelled, "skipped": self.skipped}
        return ", ".join([f"{self.added} added", *(f"{n} {k}" for k, n in extras.items() if n)])


def add_photos(
    workspace: Workspace,
    photos: Mapping[str, Path],
    masks: Mapping[str, Path],
    track: Track,
    warn: Callable[[str], None],
) -> Intake:
    """A file that cannot be used is named through `warn`, and the rest go on."""
    intake = Intake()
    for name in track(list(photos), "Reading photos"):
        try:
            row, new = _add_photo(workspace, name, photos[name])
            intake.added += new
            intake.known += not new
            if name in masks:
                _import_mask(workspace.ledger, row, read_mask_for(masks[name], row.size))
                intake.labelled += 1
        except UnreadablePhoto as error:
            warn(f"Skipped: {error}")
            intake.skipped += 1
    return intake


def _add_photo(workspace: Workspace, name: str, path: Path) -> tuple[PhotoRow, bool]:
    ledger, photo = workspace.ledger, content_hash(path)
    if ledger.photo_at(folded(name)) not in (None, photo):
        taken = PurePosixPath(name)
        name = str(taken.with_stem(f"{taken.stem}-{photo[:8]}"))
    if row := ledger.photo(photo):
        ledger.add_path(folded(name), name, photo)
        return row, False
    pixels, size = read_photo(path)
    write_atomically(workspace.original(photo), path.read_bytes())
    write_atomically(workspace.review_copy(photo), encode_jpeg(pixels))
    row = PhotoRow(photo, name, *size)
    with ledger.transaction():
        ledger.add_photo(row, thumbnail(pixels))
        ledger.add_path(folded(name), name, photo)
    return row, True


def _import_mask(ledger: Ledger, row: PhotoRow, mask: Mask) -> None:
    with ledger.transaction():
        stored, history = ledger.store_mask(mask), ledger.histories(row.id)[row.id]
        # The same file again must not undo what a reviewer has done with the photo since.
        if any(p.kind == Kind.IMPORTED and p.mask == stored for p in history.proposals):
            return
        number = ledger.current_round().number
        proposal = ledger.add_proposal(ProposalRow(row.id, number, stored, Kind.IMPORTED))
        verdict = VerdictRow(proposal, "imported", Outcome.ACCEPTED, stored, now(), Method.IMPORTED)
        ledger.record_verdict(verdict)
