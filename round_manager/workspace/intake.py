"""Bring photos, and any labels that they already have, into a workspace."""

import tempfile
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path, PurePosixPath

from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import make_parent, move_into_place, scratch_folder, write_atomically
from ml_backend.photos.duplicates import thumbnail
from ml_backend.photos.folders import folded
from ml_backend.photos.pictures import content_hash, encode_jpeg, read_photo
from ml_backend.progress import Say, Track
from ml_backend.threads import in_parallel
from round_manager.sheets.details import Details
from round_manager.sheets.study import Description, Study
from round_manager.workspace.decisions import include
from round_manager.workspace.folder import Workspace
from round_manager.workspace.imports import Importer
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.lookup import photo_with_id
from round_manager.workspace.photo_files import DAMAGED
from round_manager.workspace.records import PhotoRow
from round_manager.workspace.scales import Scales, remember_reference, set_reference


class RemovedPhoto(UnreadablePhoto):
    def __init__(self, path: Path, photo: str) -> None:
        advice = "Delete it there too, or bring it back with 'add --again'."
        super().__init__(f"{path} was removed with its patient. {advice}")
        self.photo = photo


@dataclass
class Intake:
    added: int = 0
    known: int = 0
    restored: int = 0
    labelled: int = 0
    skipped: int = 0

    @property
    def seen(self) -> int:
        return self.added + self.known + self.skipped

    def __add__(self, other: Intake) -> Intake:
        return Intake(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        extras = {"already here": self.known, "restored": self.restored}
        extras |= {"with labels": self.labelled, "skipped": self.skipped}
        return ", ".join([f"{self.added} added", *(f"{n} {k}" for k, n in extras.items() if n)])


@dataclass(frozen=True)
class Copied:
    row: PhotoRow
    source: Path
    thumbnail: bytes = b""
    moves: dict[Path, Path] = field(default_factory=dict)
    """Its files in a scratch folder, and the place of each."""


def add_photos(
    workspace: Workspace,
    photos: Mapping[str, Path],
    track: Track,
    warn: Say,
    description: Description | None = None,
    importer: Importer | None = None,
) -> Intake:
    """Copy photos in. A file that cannot be used is named through `warn`, and the rest go on."""

    def copy_in(name: str) -> tuple[str, Copied | UnreadablePhoto]:
        try:
            return name, copy_photo(workspace, name, photos[name], scratch)
        except UnreadablePhoto as error:
            return name, error

    intake, taken = Intake(), []
    with scratch_folder(workspace.root, "intake") as scratch:
        for name, copied in in_parallel(copy_in, list(photos), track, "Reading photos"):
            try:
                if isinstance(copied, UnreadablePhoto):
                    raise copied
                with workspace.ledger.transaction():  # No kill parts a photo from its patient.
                    row, entered = enter_photo(workspace, copied)
                    if description:
                        _describe(workspace.ledger, row, name, description, warn)
            except UnreadablePhoto as error:
                warn(f"Skipped: {error}")
                intake.skipped += 1
                continue
            intake += entered + Intake(labelled=bool(importer and importer.take(name, row)))
            taken.append(row.id)
    Scales(workspace).search(taken, track)
    return intake


def describe_workspace(workspace: Workspace, study: Study, warn: Say) -> Description:
    """Give the photos that are there their details and what their scale comes from."""
    ledger, paths = workspace.ledger, workspace.ledger.paths()
    if (study.sheet or study.patterns) and not paths:
        raise UserError("The workspace has no photos to describe yet. Add some first.")
    told = study.describe(dict.fromkeys(paths), warn)
    with ledger.transaction():
        if told.reference:
            remember_reference(ledger, told.reference, warn)
        for name, photo in ledger.paths().items():  # With any that were added meanwhile.
            _describe(ledger, photo_with_id(ledger, photo), name, told, warn)
    return told


def copy_photo(workspace: Workspace, name: str, path: Path, scratch: Path) -> Copied:
    """Write the files of a photo that the workspace lacks, or has damaged, below `scratch`."""
    photo = content_hash(path)
    if workspace.ledger.is_removed(photo):
        raise RemovedPhoto(path, photo)
    row = workspace.ledger.photo(photo)
    if row and workspace.has_original(photo) and workspace.has_review_copy(photo):
        return Copied(replace(row, name=name), path)
    pixels, size = read_photo(path)
    draft, moves = Path(tempfile.mkdtemp(dir=scratch)), {}
    for place, content in (
        (workspace.original(photo), path.read_bytes()),
        (workspace.review_copy(photo), encode_jpeg(pixels)),
    ):
        write_atomically(draft / place.name, content)
        moves[draft / place.name] = place
    return Copied(PhotoRow(photo, name, *size), path, thumbnail(pixels), moves)


def enter_photo(workspace: Workspace, copied: Copied) -> tuple[PhotoRow, Intake]:
    """Enter a copied photo in the ledger. Its files move in under the ledger's lock, so that a
    file which the ledger does not know is never one that is being added.
    """
    ledger, name, photo = workspace.ledger, copied.row.name, copied.row.id
    with ledger.transaction():
        if ledger.is_removed(photo):
            raise RemovedPhoto(copied.source, photo)
        if ledger.photo_at(folded(name)) not in (None, photo):
            name = str(PurePosixPath(name).with_stem(f"{PurePosixPath(name).stem}-{photo[:8]}"))
        known, row = ledger.photo(photo), replace(copied.row, name=name)
        restored = bool(known and copied.moves)
        if restored:  # Unless it is a copy that came in beside this one.
            restored = not (workspace.has_original(photo) and workspace.has_review_copy(photo))
        for draft, place in copied.moves.items():
            move_into_place(draft, make_parent(place))
        if not known:
            ledger.add_photo(row, copied.thumbnail)
        elif ledger.history(photo).exclusion == DAMAGED:
            include(ledger, photo)
        ledger.add_path(folded(name), name, photo)
    return known or row, Intake(added=not known, known=bool(known), restored=restored)


def _describe(ledger: Ledger, row: PhotoRow, name: str, told: Description, warn: Say) -> None:
    """Store what is said of a photo. An empty cell leaves what an earlier sheet said."""
    if told.reference:
        set_reference(ledger, row.id, told.reference)
    if new := told.details.get(name):
        old = ledger.details(row.id).get(row.id, Details())
        if old.patient and new.patient not in (None, old.patient):
            warn(f"{row.name} was of patient {old.patient}, and is now of {new.patient}.")
        elif name != row.name and old.given and old.updated(new).given != old.given:
            warn(f"{name} is the same photo as {row.name}, which now has its details.")
        ledger.set_details(row.id, old.updated(new))
