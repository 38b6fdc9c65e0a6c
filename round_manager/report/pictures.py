"""A bounded number of small pictures with their outlines."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml_backend.measuring.sizes import Measurement
from ml_backend.photos.outlines import ACCEPTED, TURNED_DOWN, outline_label, outline_scale
from ml_backend.photos.pictures import Colour, Pixels, encode_jpeg, read_photo, resize
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, Look, State
from round_manager.workspace.photo_files import DamagedPhoto
from round_manager.workspace.records import LabelRow, PhotoRow

MOST = 12
"""In each gallery."""
SIDE, SMALL_SIDE = 480, 240


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    jpeg: str
    """In Base64."""


def accepted_pictures(workspace: Workspace, histories: Sequence[History]) -> list[Picture]:
    """Pictures of finished photos, spread evenly over all of them."""
    finished = [history for history in histories if history.state == State.FINISHED]
    count = min(len(finished), MOST)
    return [_picture(workspace, finished[n * len(finished) // count], []) for n in range(count)]


def hardest_pictures(workspace: Workspace, histories: Sequence[History]) -> list[Picture]:
    """Pictures of the photos with the most proposals turned down, unfinished ones first."""
    hard = [(h, _refusals(h)) for h in histories if h.state != State.EXCLUDED]
    hard.sort(key=lambda pair: (-len(pair[1]), pair[0].state == State.FINISHED))
    return [_picture(workspace, history, refusals) for history, refusals in hard[:MOST] if refusals]


def _refusals(history: History) -> list[Look]:
    """One look for each proposal that was discarded or corrected."""
    judged = (look for look in history.valid if look.proposal.label)
    return list({k.proposal.id: k for k in judged if not k.accepted_unchanged}.values())


def _picture(workspace: Workspace, history: History, refusals: Sequence[Look]) -> Picture:
    pixels, words = small_copy(workspace, history.photo.id), []
    if refusals and (refused := refusals[-1].proposal.label):
        times = "once" if len(refusals) == 1 else f"{len(refusals)} times"
        words.append(f"Turned down {times}{draw_label(workspace, pixels, refused, TURNED_DOWN)}.")
    if finish := history.finish:
        how = f"{finish.label.method}{draw_label(workspace, pixels, finish.label, ACCEPTED)}"
        settled = f", settled by {finish.judge}" if finish.judge else ""
        words.append(f"Finished in round {finish.round}, {how}{settled}.")
    else:
        words.append(f"Still {history.state}.")
    return Picture(history.photo.name, " ".join(words), _embedded(pixels))


def measured_picture(
    workspace: Workspace, photo: PhotoRow, label: LabelRow, measurement: Measurement
) -> str:
    """A finished photo with its outline and its scale, as a JPEG in Base64."""
    pixels = small_copy(workspace, photo.id, SMALL_SIDE)
    outline_scale(pixels, measurement.scale.outline if measurement.scale else (), photo.size)
    draw_label(workspace, pixels, label, ACCEPTED)
    return _embedded(pixels)


def _embedded(pixels: Pixels) -> str:
    return base64.b64encode(encode_jpeg(pixels, quality=75)).decode()


def small_copy(workspace: Workspace, photo: str, side: int = SIDE) -> Pixels:
    """The photo, small. One whose files are damaged is a grey square."""
    try:
        pixels, (width, height) = read_photo(workspace.whole_review_copy(photo, photo))
    except DamagedPhoto:
        return np.full((side, side, 3), 128, np.uint8)
    zoom = side / max(width, height)
    return resize(pixels, (max(1, round(width * zoom)), max(1, round(height * zoom))))


def draw_label(workspace: Workspace, pixels: Pixels, row: LabelRow, colour: Colour) -> str:
    """Outline a label's regions. Returns what the outlines do not show, in brackets."""
    label = workspace.ledger.label(row)
    outline_label(pixels, label, colour)
    words = workspace.task.words(label)
    return f" ({words})" if words else ""
