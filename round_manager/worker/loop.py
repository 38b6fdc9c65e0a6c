"""Take jobs for as long as Redis and the backend answer, and wait for them when they do not."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import AuthenticationError, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.jobs.queue import JOB, SILENCE, open_queue
from round_manager.processes import give_way, in_background
from round_manager.studio.access import Access
from round_manager.worker.access import BackendDown
from round_manager.worker.backend import Backend, Withdrawn
from round_manager.worker.errands import carry_out, warm_up

IDLE_SECONDS = 10
"""After this long with no job, the worker asks whether the backend is still the same."""


def work(access: Callable[[], Access], say: Say) -> None:
    """`access` gives the backend's address and password, which change when `up` starts again."""
    give_way()
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    said = ""
    while True:
        try:
            backend = Backend(known := access())
            (queue := open_queue(backend.greeting.workspace)).connection.ping()
            warm_up(backend)
            worker = _Worker(queue, backend, lambda: access() == known, say)
            say(said := f"Working for {backend.url}.")
            worker.work(logging_level="WARNING")
        except AuthenticationError as error:
            raise UserError("Redis refused the password. Check REDIS_URL.") from error
        except (BackendDown, RedisError) as error:
            cause = f"Redis cannot be used ({type(error).__name__}). Check REDIS_URL."
            if said != (line := f"{error if isinstance(error, BackendDown) else cause} Waiting."):
                say(said := line)
        time.sleep(1)


class _Worker(SimpleWorker):
    """Keeps its models between jobs, so it does not fork. A thread gives its heartbeats instead."""

    max_connection_wait_time = 3

    def __init__(self, queue: Queue, backend: Backend, is_current: Callable[[], bool], say: Say):
        def run(ticket: str) -> None:
            try:
                carry_out(backend, str(ticket), say)
            except Withdrawn:
                pass
            except BackendDown:
                self._stop_requested = True  # RQ gives the job to another worker.
                raise

        class Errand(queue.job_class):  # type: ignore[misc,name-defined]
            @property
            def func(self) -> Any:
                return {JOB: run}[self.func_name]

        super().__init__(
            [queue.name],
            connection=queue.connection,
            job_class=Errand,
            serializer=queue.serializer,
            worker_ttl=IDLE_SECONDS + 15,
            maintenance_interval=IDLE_SECONDS,
        )
        self._backend, self._is_current = backend, is_current

    def execute_job(self, job: Job, queue: Queue) -> None:
        over = threading.Event()

        def beat() -> None:
            while not over.wait(SILENCE / 5):
                with suppress(RedisError, AttributeError):  # The job may just have ended.
                    self.maintain_heartbeats(job)

        in_background(beat)
        try:
            super().execute_job(job, queue)
        finally:
            over.set()

    def clean_registries(self) -> None:
        """Stop, so as to start afresh, if the backend has changed or Redis has lost this worker."""
        super().clean_registries()  # type: ignore[no-untyped-call]
        with suppress(UserError):
            same = self._backend.greet().workspace == self._backend.greeting.workspace
            if same and self._is_current() and self.connection.hexists(self.key, "birth"):
                return
        raise StopRequested

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        super().heartbeat(SILENCE, pipeline)
        self.connection.expire(self.key, SILENCE)  # It may have made the key anew, for good.

    def get_heartbeat_ttl(self, job: Job) -> int:
        return SILENCE

    def request_stop(self, *_: Any) -> None:
        os._exit(0)
