"""An RQ worker for one workspace. It keeps its models loaded, and may be killed at any moment."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from ml_backend.errors import UserError
from ml_backend.photos.pictures import Photo
from ml_backend.progress import Say, silently
from round_manager.jobs.queue import CHUNK, ROUND, open_queue
from round_manager.jobs.request import Request
from round_manager.processes import give_way, in_background
from round_manager.rounds.chunks import do_chunk
from round_manager.rounds.steps import next_round
from round_manager.status.text import describe_round
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace

MOST_ATTEMPTS = 3


def work(workspace: Workspace, say: Say) -> None:
    jobs: dict[str | None, Callable[..., None]] = {
        ROUND: partial(_run_round, workspace, say),
        CHUNK: lambda folder, n: do_chunk(
            workspace, workspace.root / PurePath(folder).name, int(n)
        ),
    }

    class OwnJob(Job):
        """Runs only our two jobs. Stock RQ would import and call whatever a job names."""

        success_callback = failure_callback = stopped_callback = None

        @property
        def func(self) -> Any:
            return jobs[self.func_name]

    class Worker(SimpleWorker):
        def request_stop(self, *_: Any) -> None:
            os._exit(0)

    give_way()
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    queue, waiting = open_queue(workspace), False
    blank = Photo((64, 64), lambda: np.zeros((64, 64, 3), np.uint8))
    model = workspace.models.load(workspace.ledger.current_round().model)
    model.probabilities(blank)  # Loads the encoder.
    in_background(partial(_requeue_forever, workspace, queue))
    while True:
        try:
            queue.connection.ping()
            say(f"Working for {workspace.root}.")
            waiting, options = False, {"job_class": OwnJob, "serializer": JSONSerializer}
            Worker([queue.name], connection=queue.connection, **options).work()  # type: ignore[arg-type]
        except RedisError as error:
            if not waiting:
                say(f"Redis cannot be used ({type(error).__name__}). Check REDIS_URL. Waiting.")
            waiting = True
        time.sleep(1)


def _run_round(workspace: Workspace, say: Say) -> None:
    with suppress(UserError), workspace.locks.hold("job", "Another worker has the round."):
        if not (request := Request.read(workspace)) or request.state != "waiting":
            return
        request.attempts += 1
        request.write(workspace)
        try:
            request.message, request.state = _close_round(workspace, request, say), "done"
        except (UserError, OSError) as error:
            request.message, request.state = str(error), "failed"
        request.write(workspace)
        say(request.message)


def _close_round(workspace: Workspace, request: Request, say: Say) -> str:
    if request.attempts > MOST_ATTEMPTS:
        raise UserError(f"{MOST_ATTEMPTS} workers died on this round. See their logs and memory.")
    screen = StudioScreen(workspace, say)
    if (row := workspace.ledger.current_round()).number > request.closing:
        screen.sync()  # An earlier attempt got as far as opening the round.
    else:
        row = next_round(workspace, screen, silently, say, request.base)
    return describe_round(workspace, row)


def _requeue_forever(workspace: Workspace, queue: Queue) -> None:
    """Queue the round again if its worker has died or Redis has lost it."""
    while True:
        time.sleep(2)
        request = Request.read(workspace)
        if request and request.state == "waiting" and not workspace.locks.is_held("job"):
            with suppress(RedisError):
                if queue.is_empty():
                    queue.enqueue(ROUND, result_ttl=0)
