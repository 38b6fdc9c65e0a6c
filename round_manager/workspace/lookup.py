"""Find photos by the name that a person typed, and by what they have in common."""

import os
from collections.abc import Sequence
from pathlib import Path

from ml_backend.errors import UserError
from ml_backend.photos.duplicates import split_groups
from ml_backend.photos.folders import folded
from ml_backend.photos.pictures import content_hash
from round_manager.sheets.details import Details
from round_manager.workspace.catalogue import Catalogue
from round_manager.workspace.records import PhotoRow, blind_name


def find_photo(catalogue: Catalogue, name: str) -> str:
    """The id of the photo with this name, of the only one whose name ends so, or of this file."""
    wanted = folded(Path(name).as_posix())
    if exact := catalogue.photo_at(wanted):
        return exact
    matches = {
        photo: path
        for path, photo in catalogue.paths().items()
        if wanted == blind_name(photo) or folded(path).endswith(f"/{wanted}")
    }
    if len(matches) > 1:
        raise UserError(f"{name} could be {' or '.join(matches.values())}. Give the full name.")
    if not matches and os.path.isfile(name) and (row := catalogue.photo(content_hash(Path(name)))):
        return row.id
    if not matches:
        raise UserError(f"No photo is called {name}. Use the name on the review screen.")
    return next(iter(matches))


def photo_with_id(catalogue: Catalogue, photo: str) -> PhotoRow:
    if not (row := catalogue.photo(photo)):
        raise UserError("This photo is no longer in the workspace. Reload the page.")
    return row


def find_groups(catalogue: Catalogue, photos: Sequence[str], *, copies: bool = True) -> list[int]:
    """A number for each photo, shared by those that belong on one side of a split."""
    thumbnails, details = catalogue.thumbnails(), catalogue.details()
    patients = [details.get(photo, Details()).patient for photo in photos]
    numbers = {photo: number for number, photo in enumerate(photos)}
    names = [
        (numbers[photo], name) for name, photo in catalogue.paths().items() if photo in numbers
    ]
    return split_groups([thumbnails[photo] for photo in photos], patients, names, copies=copies)
