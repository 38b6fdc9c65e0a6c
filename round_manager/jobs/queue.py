"""The workspace's RQ queue. A job is JSON that points into the workspace, and holds no data."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from ml_backend.errors import UserError
from round_manager.workspace.folder import Workspace

if TYPE_CHECKING:
    from rq import Queue

ROUND, CHUNK = "round", "chunk"
"""The names of the only two jobs."""


def redis_url() -> str:
    return os.environ.get("REDIS_URL", "").strip()


def open_queue(workspace: Workspace) -> Queue:
    from redis import Redis
    from rq import Queue
    from rq.serializers import JSONSerializer

    try:
        connection = Redis.from_url(redis_url(), socket_connect_timeout=3)
    except ValueError as error:  # Its message may quote the password.
        raise UserError("Set REDIS_URL to an address such as redis://HOST:6379/0.") from error
    name = f"wound-rounds-{workspace.ledger.settings().id}"
    return Queue(name, connection, default_timeout=-1, serializer=JSONSerializer)


def offer_chunks(workspace: Workspace, folder: str, starts: Iterable[int]) -> None:
    from redis import RedisError

    queue = open_queue(workspace)
    jobs = [queue.prepare_data(CHUNK, (folder, start), result_ttl=0, ttl=86400) for start in starts]
    with suppress(RedisError):  # Whoever offers the chunks does those that nobody takes.
        queue.enqueue_many(jobs)
