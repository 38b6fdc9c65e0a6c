"""Bring photos, and any labels that they already have, into a workspace."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path, PurePosixPath

from label_config.labels import Label, encode_label, regions_of, resize_label
from label_config.shapes import union
from ml_backend.datasets.sources import Reader
from ml_backend.errors import UnreadablePhoto
from ml_backend.files import write_atomically
from ml_backend.photos.duplicates import thumbnail
from ml_backend.photos.folders import folded
from ml_backend.photos.pictures import content_hash, encode_jpeg, read_photo, working_size
from ml_backend.progress import Say, Track
from ml_backend.threads import in_parallel
from round_manager.sheets.details import Details
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import Ledger, digest_of
from round_manager.workspace.records import (
    Kind,
    Method,
    Outcome,
    PhotoRow,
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
        extras = {"already here": self.known, "with labels": self.labelled, "skipped": self.skipped}
        return ", ".join([f"{self.added} added", *(f"{n} {k}" for k, n in extras.items() if n)])


@dataclass(frozen=True)
class Copied:
    row: PhotoRow
    thumbnail: bytes


def add_photos(
    workspace: Workspace,
    photos: Mapping[str, Path],
    labels: Mapping[str, Reader],
    track: Track,
    warn: Say,
    details: Mapping[str, Details] | None = None,
) -> Intake:
    """Copy photos in. A file that cannot be used is named through `warn`, and the rest go on."""

    def copy_in(name: str) -> tuple[str, Copied | UnreadablePhoto]:
        try:
            return name, copy_photo(workspace, name, photos[name])
        except UnreadablePhoto as error:
            return name, error

    intake = Intake()
    for name, copied in in_parallel(copy_in, list(photos), track, "Reading photos"):
        try:
            if isinstance(copied, UnreadablePhoto):
                raise copied
            row, new = enter_photo(workspace.ledger, copied)
            intake += Intake(added=new, known=not new)
            if details and name in details:
                _describe(workspace.ledger, row, details[name], warn)
            if name in labels:
                import_label(workspace, row, labels[name](row.size))
                intake.labelled += 1
        except UnreadablePhoto as error:
            warn(f"Skipped: {error}")
            intake.skipped += 1
    return intake


def copy_photo(workspace: Workspace, name: str, path: Path) -> Copied:
    """Write a photo's files into the workspace. The ledger does not know of it yet."""
    photo = content_hash(path)
    if workspace.ledger.is_removed(photo):
        advice = "Delete it there too, or bring it back with 'add --again'."
        raise UnreadablePhoto(f"{path} was removed with its patient. {advice}")
    if row := workspace.ledger.photo(photo):
        return Copied(replace(row, name=name), b"")
    pixels, size = read_photo(path)
    write_atomically(workspace.original(photo), path.read_bytes())
    write_atomically(workspace.review_copy(photo), encode_jpeg(pixels))
    return Copied(PhotoRow(photo, name, *size), thumbnail(pixels))


def enter_photo(ledger: Ledger, copied: Copied) -> tuple[PhotoRow, bool]:
    """Enter a copied photo in the ledger. Returns its row, and whether it is new."""
    name, photo = copied.row.name, copied.row.id
    with ledger.transaction():
        if ledger.photo_at(folded(name)) not in (None, photo):
            name = str(PurePosixPath(name).with_stem(f"{PurePosixPath(name).stem}-{photo[:8]}"))
        known, row = ledger.photo(photo), replace(copied.row, name=name)
        if not known:
            ledger.add_photo(row, copied.thumbnail)
        ledger.add_path(folded(name), name, photo)
    return known or row, not known


def import_label(workspace: Workspace, row: PhotoRow, label: Label, by: str = "imported") -> None:
    """Finish a photo with a label from elsewhere. Boxes around wounds only guide a proposal."""
    ledger, adopted = workspace.ledger, workspace.task.adopt(label)
    kind, method, model = Kind.IMPORTED, Method.IMPORTED, None
    if adopted is None:
        if ledger.history(row.id).looks:
            return
        size, outliner = working_size(row.size), workspace.outliner(row)
        boxes = (region.box for region in regions_of(resize_label(label, size)))
        adopted = union(map(outliner.in_box, boxes), size)
        kind, method, model = Kind.OUTLINED, Method.BOXED, ledger.current_round().model
        if not adopted.any():  # It would be shown as "no wound", which the boxes deny.
            return
    content = encode_label(adopted)
    with ledger.transaction():
        earlier = [p.label for p in ledger.history(row.id).proposals if p.kind == kind and p.label]
        # The same file again must not undo what a reviewer has done with the photo since.
        if earlier and earlier[-1].digest == digest_of(content):
            return
        stored = ledger.add_label(row.id, content, method, by, model)
        proposal = ledger.add_proposal(row.id, kind, stored)
        if kind == Kind.IMPORTED:
            ledger.add_verdict(row.id, VerdictRow(proposal.id, by, Outcome.ACCEPTED, stored, now()))


def _describe(ledger: Ledger, row: PhotoRow, new: Details, warn: Say) -> None:
    """Store a photo's details. An empty cell leaves what an earlier sheet said."""
    old = ledger.details(row.id).get(row.id, Details())
    if old.patient and new.patient not in (None, old.patient):
        warn(f"{row.name} was of patient {old.patient}, and is now of {new.patient}.")
    given = {name: value for name, value in asdict(new).items() if value is not None}
    ledger.set_details(row.id, replace(old, **given))
