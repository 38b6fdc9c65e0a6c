"""What one open photo is to be shown with. This reads the ledger and never writes it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from label_config.labels import empty_label, encode_label, is_empty
from ml_backend.models.interface import Model
from ml_backend.models.metrics import likeness
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import Kind


@dataclass(frozen=True)
class Draft:
    photo: str
    label: str
    """Encoded."""
    kind: Kind
    score: float = 0.0


def draft(
    workspace: Workspace, model: Model[Any], photo_id: str, most: int | None, nearly_same: float
) -> Draft:
    """The first of `most` candidates unlike every rejected label. With none, the bare photo."""
    history = workspace.ledger.histories(photo_id)[photo_id]
    photo = workspace.photo(history.photo)
    rejected = [workspace.working_label(history.photo, label) for label in history.rejected]
    for candidate in islice(model.propose(photo), most):
        if all(likeness(candidate.label, label) < nearly_same for label in rejected):
            return Draft(
                photo_id, encode_label(candidate.label).decode(), Kind.REVIEW, candidate.score
            )
    declined = any(
        look.proposal.kind == Kind.BOX and is_empty(workspace.ledger.label(look.verdict.label))
        for look in history.counted
    )
    bare = encode_label(empty_label(workspace.task, photo.size)).decode()
    return Draft(photo_id, bare, Kind.HELD if declined else Kind.BOX)
