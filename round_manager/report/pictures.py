"""A bounded number of small pictures with their outlines."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from label_config.labels import Finding, Label, is_empty, resize_label
from label_config.shapes import size_of
from ml_backend.photos.reading import Pixels, encode_jpeg, read_photo, resize
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, Look, State
from round_manager.workspace.records import Outcome

MOST = 12
"""In each gallery."""
SIDE = 480
ACCEPTED, TURNED_DOWN = (0, 229, 255), (255, 214, 0)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    jpeg: str
    """In Base64."""


def accepted_pictures(workspace: Workspace, histories: Sequence[History]) -> list[Picture]:
    """Spread evenly over the finished photos."""
    finished = [history for history in histories if history.state == State.FINISHED]
    count = min(len(finished), MOST)
    return [_picture(workspace, finished[n * len(finished) // count], []) for n in range(count)]


def hardest_pictures(workspace: Workspace, histories: Sequence[History]) -> list[Picture]:
    """Those with the most proposals turned down, and among equals the unfinished ones."""
    hard = [(h, _refusals(h)) for h in histories if h.state != State.EXCLUDED]
    hard.sort(key=lambda pair: (-len(pair[1]), pair[0].state == State.FINISHED))
    return [_picture(workspace, history, refusals) for history, refusals in hard[:MOST] if refusals]


def _refusals(history: History) -> list[Look]:
    """One look for each proposal that was discarded or corrected."""
    judged = (look for look in history.looks if look.verdict.outcome != Outcome.VOID)
    return list({k.proposal.id: k for k in judged if not k.accepted_unchanged}.values())


def _picture(workspace: Workspace, history: History, refusals: Sequence[Look]) -> Picture:
    pixels, (width, height) = read_photo(workspace.review_copy(history.photo.id))
    zoom, words = SIDE / max(width, height), []
    pixels = resize(pixels, (max(1, round(width * zoom)), max(1, round(height * zoom))))
    if refusals:
        _outline(pixels, label := workspace.ledger.label(refusals[-1].proposal.label), TURNED_DOWN)
        times = "once" if len(refusals) == 1 else f"{len(refusals)} times"
        words.append(f"Turned down {times}{_reading(label)}.")
    if finish := history.finish:
        _outline(pixels, label := workspace.ledger.label(finish.label), ACCEPTED)
        words.append(f"Finished in round {finish.round}, {finish.method}{_reading(label)}.")
    else:
        words.append(f"Still {history.state}.")
    jpeg = base64.b64encode(encode_jpeg(pixels, quality=75)).decode()
    return Picture(history.photo.name, " ".join(words), jpeg)


def _reading(label: Label) -> str:
    """What an outline does not show."""
    if isinstance(label, Finding):
        return f" ({label.diagnosis}{'' if label.located else ', no box'})"
    return " (no wound)" if is_empty(label) else ""


def _outline(pixels: Pixels, label: Label, colour: tuple[int, int, int]) -> None:
    label = resize_label(label, size_of(pixels))
    if isinstance(label, Finding):
        spans = [(b.x, b.y, b.x + b.width, b.y + b.height) for b in label.boxes]
        rings = [np.array([(x, y), (r, y), (r, b), (x, b)], np.int32) for x, y, r, b in spans]
    else:
        rings = cv2.findContours(label.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.polylines(pixels, rings, True, colour, 2, cv2.LINE_AA)
