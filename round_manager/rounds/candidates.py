"""Pick what one open photo is to be shown with. This reads the ledger and never writes it."""

from dataclasses import dataclass
from typing import Any

from label_config.labels import encode_label
from ml_backend.models.interface import Model
from round_manager.workspace.folder import Workspace
from round_manager.workspace.photo_files import DamagedPhoto

NEARLY_SAME = 0.9
"""A label with this Dice against a rejected one is not shown, unless the recipe starts afresh."""


@dataclass(frozen=True)
class Pick:
    """A proposal that is not yet in the ledger."""

    photo: str
    label: str | None
    """Encoded. None for the bare photo."""
    score: float = 0.0
    damaged: bool = False
    """The photo's files cannot be read."""


def pick(workspace: Workspace, model: Model[Any], photo_id: str) -> Pick:
    """The model's first candidate that is unlike every rejected label, or else the bare photo."""
    history = workspace.ledger.history(photo_id)
    passed_over = [] if history.afresh else history.rejected
    rejected = [workspace.working_label(history.photo, label) for label in passed_over]
    try:
        workspace.whole_review_copy(photo_id, history.photo.name)
    except DamagedPhoto:
        return Pick(photo_id, None, damaged=True)
    for each in model.propose(workspace.photo(history.photo)):
        if all(workspace.task.dice(each.label, label) < NEARLY_SAME for label in rejected):
            return Pick(photo_id, encode_label(each.label).decode(), each.score)
    return Pick(photo_id, None)
