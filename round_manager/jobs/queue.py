"""A workspace's RQ queue. A job is JSON that holds a ticket for an order, and no data."""

import os
from typing import TYPE_CHECKING, Any

from ml_backend.errors import UserError

if TYPE_CHECKING:
    from rq import Queue

JOB = "order"
"""The name of the only job."""
SILENCE = 15
"""Seconds without a heartbeat after which a worker is taken for dead."""


def redis_url() -> str:
    return os.environ.get("REDIS_URL", "").strip()


def open_queue(workspace: str) -> Queue:
    """The queue of the workspace with this id."""
    from redis import Redis
    from rq import Queue
    from rq.job import Job
    from rq.serializers import JSONSerializer

    class OwnJob(Job):
        """Stock RQ would import and call whatever a job or its callbacks name."""

        success_callback = failure_callback = stopped_callback = None

        @property
        def func(self) -> Any:
            return None

    try:
        connection = Redis.from_url(redis_url(), socket_connect_timeout=3, socket_timeout=SILENCE)
    except ValueError as error:  # Its message may quote the password.
        raise UserError("Set REDIS_URL to an address such as redis://HOST:6379/0.") from error
    return Queue(
        f"wound-rounds-{workspace}",
        connection,
        default_timeout=-1,
        job_class=OwnJob,
        serializer=JSONSerializer,
    )
