"""Run a model over photos in chunks, with the help of any workers that share the workspace.

Whoever holds a chunk's file lock does the chunk. A killed worker's lock falls free at once, and
the process that asked does whatever is left, so no chunk depends on Redis.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter

from ml_backend.files import scratch_folder, write_atomically
from ml_backend.progress import Track, silently
from ml_backend.threads import in_parallel
from round_manager.jobs.queue import offer_chunks, redis_url
from round_manager.rounds.candidates import Pick, pick
from round_manager.workspace.folder import Workspace

CHUNK = 8
MOST_SHARED = 1000
"""A retrain draws about this many different photos, however many there are."""
_PICKS = TypeAdapter(list[Pick])


class Order(BaseModel):
    model: str
    photos: list[str]


def picks_for(workspace: Workspace, order: Order, track: Track, step: str) -> list[Pick]:
    if not redis_url() or len(order.photos) <= CHUNK:
        return _work(workspace, order, track, step)
    with scratch_folder(workspace.root, "chunks") as folder:
        starts = range(0, len(order.photos), CHUNK)
        for start in starts:
            part = order.model_copy(update={"photos": order.photos[start : start + CHUNK]})
            write_atomically(
                folder / f"{start}.order", part.model_dump_json().encode(), durable=False
            )
        offer_chunks(workspace, folder.name, starts)
        for start in track(starts, f"{step}, in chunks"):
            do_chunk(workspace, folder, start)
        for start in starts:
            do_chunk(workspace, folder, start, wait=True)
        answers = (_PICKS.validate_json((folder / f"{n}.picks").read_bytes()) for n in starts)
        return [each for answer in answers for each in answer]


def share_out_features(
    workspace: Workspace, model: str, photos: Sequence[str], track: Track
) -> None:
    """Have any workers extract the features that training would otherwise make one by one."""
    if redis_url():
        lacking = [photo for photo in photos if not workspace.features(photo).exists()]
        picks_for(
            workspace,
            Order(model=model, photos=lacking[:MOST_SHARED]),
            track,
            "Extracting features",
        )


def do_chunk(workspace: Workspace, folder: Path, start: int, *, wait: bool = False) -> None:
    order, answer = folder / f"{start}.order", folder / f"{start}.picks"
    if not order.exists():
        return
    with suppress(Timeout), FileLock(folder / f"{start}.lock", timeout=-1 if wait else 0):
        if not answer.exists():
            picks = _work(workspace, Order.model_validate_json(order.read_bytes()), silently, "")
            write_atomically(answer, _PICKS.dump_json(picks), durable=False)


def _work(workspace: Workspace, order: Order, track: Track, step: str) -> list[Pick]:
    model = workspace.models.load(order.model)
    return list(in_parallel(partial(pick, workspace, model), order.photos, track, step))
