"""Pick what an open photo is to be shown with. This reads the ledger and never writes it."""

from collections.abc import Sequence
from typing import Any

from label_config.labels import decode_label, encode_label, resize_label
from ml_backend.models.interface import Model
from ml_backend.photos.pictures import Photo, working_size
from ml_backend.tasks import Task
from round_manager.jobs.orders import Item, Pick
from round_manager.workspace.folder import Workspace
from round_manager.workspace.photo_files import DamagedPhoto
from round_manager.workspace.records import LabelRow, PhotoRow

NEARLY_SAME = 0.9
"""A label with this Dice against a rejected one is not shown, unless the recipe starts afresh."""


def pick(workspace: Workspace, model: Model[Any], photo: str) -> Pick:
    row = workspace.ledger.history(photo).photo
    try:
        workspace.whole_review_copy(photo, row.name)
    except DamagedPhoto:
        return Pick(photo=photo, label=None, damaged=True)
    return choose(workspace.task, model, open_item(workspace, photo), workspace.photo(row))


def choose(task: Task[Any], model: Model[Any], item: Item, photo: Photo) -> Pick:
    """The model's first candidate that is unlike every rejected label, or else the bare photo."""
    rejected = labels_of(item)
    for each in model.propose(photo):
        if all(task.dice(each.label, label) < NEARLY_SAME for label in rejected):
            return Pick(photo=item.photo, label=encode_label(each.label), score=each.score)
    return Pick(photo=item.photo, label=None)


def open_item(workspace: Workspace, photo: str) -> Item:
    """A photo with the labels that are not to be shown again."""
    history = workspace.ledger.history(photo)
    return item_of(workspace, history.photo, [] if history.afresh else history.rejected)


def item_of(workspace: Workspace, row: PhotoRow, labels: Sequence[LabelRow]) -> Item:
    return Item(
        photo=row.id,
        size=working_size(row.size),
        labels=list(map(workspace.ledger.encoded_label, labels)),
        corrected=any(label.corrected for label in labels),
    )


def labels_of(item: Item) -> list[Any]:
    """An item's labels at its review copy's size."""
    return [resize_label(decode_label(label), item.size) for label in item.labels]
