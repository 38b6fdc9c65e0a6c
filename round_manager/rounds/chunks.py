"""Run a model over photos in chunks, with the help of any workers that share the workspace.

Whoever holds a chunk's file lock does the chunk. A killed worker's lock falls free at once, and
the process that asked does whatever is left, so no chunk depends on Redis.
"""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, TypeAdapter

from ml_backend.files import scratch_folder, write_atomically
from ml_backend.parallel import in_parallel
from ml_backend.progress import Track, silently
from round_manager.jobs.queue import offer_chunks, redis_url
from round_manager.rounds.drafting import Draft, draft
from round_manager.workspace.folder import Workspace

CHUNK = 8
_DRAFTS = TypeAdapter(list[Draft])


class Order(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    model: str
    photos: list[str]
    candidates: int | None = 1
    nearly_same: float = 1


def drafts_for(workspace: Workspace, order: Order, track: Track, step: str) -> list[Draft]:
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
        answers = (_DRAFTS.validate_json((folder / f"{n}.drafts").read_bytes()) for n in starts)
        return [each for answer in answers for each in answer]


def do_chunk(workspace: Workspace, folder: Path, start: int, *, wait: bool = False) -> None:
    order, answer = folder / f"{start}.order", folder / f"{start}.drafts"
    if not order.exists():
        return
    with suppress(Timeout), FileLock(folder / f"{start}.lock", timeout=-1 if wait else 0):
        if not answer.exists():
            drafts = _work(workspace, Order.model_validate_json(order.read_bytes()), silently, "")
            write_atomically(answer, _DRAFTS.dump_json(drafts), durable=False)


def _work(workspace: Workspace, order: Order, track: Track, step: str) -> list[Draft]:
    model = workspace.model(order.model)

    def one(photo: str) -> Draft:
        return draft(workspace, model, photo, order.candidates, order.nearly_same)

    return list(in_parallel(one, order.photos, track, step))
