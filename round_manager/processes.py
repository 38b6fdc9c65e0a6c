"""Background work. A child cannot outlive its parent, even if that is killed."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

CHILD = "WOUND_ROUNDS_CHILD"
RESTART_SECONDS = 10


@contextmanager
def child(
    module: str, *arguments: str, env: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module that calls `exit_with_parent`. Ctrl-C reaches the parent alone."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    env = {**env, CHILD: "1"}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, env=env, process_group=0, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


@contextmanager
def kept_running(module: str, *arguments: str, env: dict[str, str]) -> Iterator[None]:
    """Run a module as `child` does, and again whenever it ends."""
    over = threading.Event()

    def keep() -> None:
        while not over.is_set():
            with child(module, *arguments, env=env) as process:
                while process.poll() is None and not over.wait(0.5):
                    pass
            over.wait(RESTART_SECONDS)

    (keeper := threading.Thread(target=keep, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def detach(module: str, *arguments: str, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Run a module that outlives this process and its terminal."""
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def exit_with_parent() -> None:
    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    if CHILD in os.environ:
        in_background(watch)


def in_background(job: Callable[[], object]) -> None:
    threading.Thread(target=job, daemon=True).start()


def give_way(niceness: int = 5) -> None:
    """Let the review come first. On Linux this slows only this thread and those that it starts."""
    if sys.platform != "win32":
        os.nice(niceness)
