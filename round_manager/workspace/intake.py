"""Bring photos, and any labels that they already have, into a workspace."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path, PurePosixPath

from label_config.configs import Task
from label_config.labels import Finding, Label, as_mask
from label_config.shapes import Prompt, union
from ml_backend.errors import UnreadablePhoto
from ml_backend.files import write_atomically
from ml_backend.parallel import in_parallel
from ml_backend.photos.details import Details
from ml_backend.photos.folders import folded
from ml_backend.photos.likeness import thumbnail
from ml_backend.photos.reading import content_hash, encode_jpeg, read_photo, working_size
from ml_backend.photos.sources import Reader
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
    warn: Callable[[str], None],
    details: Mapping[str, Details] | None = None,
) -> Intake:
    """A file that cannot be used is named through `warn`, and the rest go on."""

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
    """The photo's row, and whether it is new."""
    name, photo = copied.row.name, copied.row.id
    with ledger.transaction():
        if ledger.photo_at(folded(name)) not in (None, photo):
            name = str(PurePosixPath(name).with_stem(f"{PurePosixPath(name).stem}-{photo[:8]}"))
        known, row = ledger.photo(photo), replace(copied.row, name=name)
        ledger.add_photo(row, copied.thumbnail)
        ledger.add_path(folded(name), name, photo)
    return known or row, not known


def import_label(workspace: Workspace, row: PhotoRow, label: Label, by: str = "imported") -> None:
    """A label that exists already finishes its photo. Boxes around wounds only guide a proposal."""
    ledger, kind = workspace.ledger, Kind.IMPORTED
    if workspace.task == Task.WOUND and isinstance(label, Finding) and label.ulcer:
        if ledger.histories(row.id)[row.id].looks:
            return
        size, outline = working_size(row.size), workspace.outliner(row)
        boxes = (box.scaled(size[0] / row.width, size[1] / row.height) for box in label.boxes)
        label, kind = union((outline(Prompt(box)) for box in boxes), size), Kind.OUTLINED
    elif workspace.task == Task.WOUND:
        label = as_mask(label)
    elif not isinstance(label, Finding):
        label = Finding.of_mask(label)
    with ledger.transaction():
        stored, history = ledger.store_label(label), ledger.histories(row.id)[row.id]
        earlier = [each.label for each in history.proposals if each.kind == kind]
        # The same file again must not undo what a reviewer has done with the photo since.
        if earlier[-1:] == [stored]:
            return
        number = ledger.current_round().number
        proposal = ledger.add_proposal(ProposalRow(row.id, number, stored, kind))
        if kind == Kind.IMPORTED:
            verdict = VerdictRow(proposal, by, Outcome.ACCEPTED, stored, now(), Method.IMPORTED)
            ledger.record_verdict(verdict)


def _describe(ledger: Ledger, row: PhotoRow, new: Details, warn: Callable[[str], None]) -> None:
    """An empty cell leaves what an earlier sheet said."""
    old = ledger.details(row.id).get(row.id, Details())
    if old.patient and new.patient not in (None, old.patient):
        warn(f"{row.name} was of patient {old.patient}, and is now of {new.patient}.")
    given = {name: value for name, value in asdict(new).items() if value is not None}
    ledger.set_details(row.id, replace(old, **given))
