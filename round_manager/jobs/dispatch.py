"""Hand orders to the workers, and wait. The caller does whatever they leave undone."""

import time
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import TYPE_CHECKING

from ml_backend.progress import Track
from round_manager.jobs.orders import Order, Teaching
from round_manager.jobs.queue import JOB, open_queue, redis_url
from round_manager.jobs.tickets import Ticket, issued
from round_manager.workspace.folder import Workspace

if TYPE_CHECKING:
    from rq import Queue
    from rq.job import Job

RETRIES = 2
KEPT_SECONDS = 600
"""How long Redis remembers a job that is over."""


def count_workers(workspace: Workspace) -> int:
    """How many can work now. They need the backend, from which they fetch everything."""
    if not redis_url() or not workspace.locks.is_held("up"):
        return 0
    from redis import RedisError

    with suppress(RedisError):
        return _alive(open_queue(workspace.ledger.settings().id))
    return 0


def answers_to(
    workspace: Workspace, orders: Sequence[Order], track: Track, step: str
) -> list[bytes | None]:
    """Each order's answer, or None if no worker is left to give it. Training waits for the rest."""
    from redis import RedisError

    queue = open_queue(workspace.ledger.settings().id)
    with issued(workspace.root, orders) as tickets:
        with suppress(RedisError):
            _wait(queue, _enqueue(queue, orders, tickets), track, f"{step} on workers:")
        return [each.answer.read_bytes() if each.answer.exists() else None for each in tickets]


def _enqueue(queue: Queue, orders: Sequence[Order], tickets: Sequence[Ticket]) -> dict[Ticket, Job]:
    """A job that outlasts its ticket ends as soon as a worker asks for its order."""
    from rq import Retry
    from rq.job import Dependency

    jobs: dict[Ticket, Job] = {}
    for order, ticket in zip(orders, tickets, strict=True):
        earlier = list(jobs.values()) if isinstance(order, Teaching) else []
        jobs[ticket] = queue.enqueue(
            JOB,
            ticket.name,
            depends_on=Dependency(earlier, allow_failure=True) if earlier else None,
            retry=Retry(RETRIES),
            result_ttl=KEPT_SECONDS,
            failure_ttl=KEPT_SECONDS,
        )
    return jobs


def _wait(queue: Queue, jobs: dict[Ticket, Job], track: Track, step: str) -> None:
    checked = time.monotonic()
    for percent in track(range(100), step):
        while 100 * fmean(ticket.progress for ticket in jobs) < percent + 1:
            time.sleep(0.03)
            if time.monotonic() - checked > 1:
                if not _is_under_way(queue, jobs):
                    return
                checked = time.monotonic()


def _is_under_way(queue: Queue, jobs: dict[Ticket, Job]) -> bool:
    """Whether any answer may still come. A dead worker's job is queued again."""
    queue.started_job_registry.cleanup()
    wanted = [job.id for ticket, job in jobs.items() if not ticket.answer.exists()]
    found = queue.job_class.fetch_many(wanted, queue.connection, queue.serializer)
    states = {job.get_status(refresh=False) for job in found if job}
    return bool(states - {"finished", "failed", "stopped", "canceled"}) and _alive(queue) > 0


def _alive(queue: Queue) -> int:
    from rq.worker_registration import get_keys

    return sum(bool(queue.connection.exists(key)) for key in get_keys(queue=queue))
