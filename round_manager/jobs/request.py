"""A round that is asked of the workers. The file is the truth, so Redis may lose the job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel

from ml_backend.errors import UserError
from ml_backend.files import read_record, write_atomically
from ml_backend.progress import Say
from round_manager.jobs.activity import current_activity
from round_manager.jobs.queue import ROUND, open_queue
from round_manager.workspace.folder import Workspace

FILE = "request.json"


class Request(BaseModel):
    closing: int
    """The round to close."""
    base: str | None = None
    """The version of a new base."""
    attempts: int = 0
    state: Literal["waiting", "done", "failed"] = "waiting"
    message: str = ""

    @classmethod
    def read(cls, workspace: Workspace) -> Request | None:
        return read_record(workspace.root / FILE, cls, "Delete it, and run 'next' again.")

    def write(self, workspace: Workspace) -> None:
        write_atomically(workspace.root / FILE, self.model_dump_json().encode())


def open_request(workspace: Workspace) -> Request | None:
    """The request to close the round that is open now."""
    request = Request.read(workspace)
    return (
        request if request and request.closing == workspace.ledger.current_round().number else None
    )


def request_round(workspace: Workspace, base: str | None = None) -> None:
    """Queue the next round. Asking again while it is on its way changes nothing."""
    version = workspace.models.add(workspace.models.find(base)) if base else None
    with workspace.locks.hold("request"), _reaching_redis():
        (queue := open_queue(workspace)).connection.ping()
        if not (earlier := open_request(workspace)) or earlier.state != "waiting":
            Request(closing=workspace.ledger.current_round().number, base=version).write(workspace)
            queue.enqueue(ROUND, result_ttl=0)
        elif version not in (None, earlier.base):
            raise UserError("A round is already queued. Change the base when it is open.")


def queued_activity(workspace: Workspace) -> str | None:
    request = open_request(workspace)
    if request and request.state == "waiting":
        return "Waiting for a worker: 'round-manager worker' starts one"
    return None


def follow(workspace: Workspace, show: Say) -> str:
    """Show the progress until a worker has opened the round, and return its summary."""
    while True:
        time.sleep(0.25)
        if not (request := Request.read(workspace)) or request.state == "failed":
            raise UserError(request.message if request else "The queued round was withdrawn.")
        if request.state == "done":
            return request.message
        show(current_activity(workspace) or queued_activity(workspace) or "Opening the round")


@contextmanager
def _reaching_redis() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        advice = "Start it, or unset REDIS_URL to run the round here."
        raise UserError(f"Redis cannot be used ({type(error).__name__}). {advice}") from error
