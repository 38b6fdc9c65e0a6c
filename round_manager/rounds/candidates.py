"""Pick what one open photo is to be shown with. This reads the ledger and never writes it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from label_config.labels import encode_label
from ml_backend.models.interface import Model
from round_manager.workspace.folder import Workspace
from round_manager.workspace.photo_files import DamagedPhoto
from round_manager.workspace.records import Kind


@dataclass(frozen=True)
class Pick:
    """A proposal that is not yet in the ledger."""

    photo: str
    label: str | None
    """Encoded. None for the bare photo."""
    kind: Kind | None
    """None for a photo whose files are damaged."""
    score: float = 0.0


def pick(
    workspace: Workspace, model: Model[Any], photo_id: str, most: int | None, nearly_same: float
) -> Pick:
    """The first of `most` candidates unlike every rejected label. With none, the bare photo."""
    history = workspace.ledger.history(photo_id)
    rejected = [workspace.working_label(history.photo, label) for label in history.rejected]
    try:
        workspace.whole_review_copy(photo_id, history.photo.name)
    except DamagedPhoto:
        return Pick(photo_id, None, None)
    for each in islice(model.propose(workspace.photo(history.photo)), most):
        if all(workspace.task.dice(each.label, label) < nearly_same for label in rejected):
            return Pick(photo_id, encode_label(each.label).decode(), Kind.REVIEW, each.score)
    declined = any(look.verdict.label is None for look in history.counted)
    return Pick(photo_id, None, Kind.HELD if declined else Kind.BOX)
