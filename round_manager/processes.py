"""Background work. A child cannot outlive its parent, even if that is killed."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

PARENT = "WOUND_ROUNDS_PARENT"
RESTART_SECONDS = 10
REST_SECONDS = 5


@contextmanager
def child(
    module: str, *arguments: str, env: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module that calls `exit_with_parent`. Ctrl-C reaches the parent alone."""
    env = {**env, PARENT: str(os.getpid())}
    process = _start(module, *arguments, env=env, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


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
    return _start(module, *arguments, stdout=log, stderr=log, flag="CREATE_NO_WINDOW")


def exit_with_parent() -> None:
    """Watch by polling. On Windows, a thread that waits on standard input hangs imports."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(os.environ[PARENT]))
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(0)

    if PARENT in os.environ:
        in_background(watch)


def in_background(job: Callable[[], object]) -> None:
    threading.Thread(target=job, daemon=True).start()


def give_way(niceness: int = 5) -> None:
    """Let the review come first, by slowing this thread and those that it starts.

    Only Linux can slow one thread. Elsewhere the main thread slows its process, and others nothing.
    """
    if sys.platform == "linux" or threading.current_thread() is threading.main_thread():
        if hasattr(os, "nice"):
            os.nice(niceness)
        else:
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


def free_memory_at_rest() -> None:
    """Return to the system what glibc keeps after a network has run, which can be a gigabyte."""
    if not (trim := sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None)):
        return

    def watch() -> None:
        while True:
            used = time.process_time()
            time.sleep(REST_SECONDS)
            if time.process_time() - used < REST_SECONDS / 10:
                trim(0)

    in_background(watch)


def _start(
    module: str, *arguments: str, flag: str = "CREATE_NEW_PROCESS_GROUP", **options: Any
) -> subprocess.Popen[bytes]:
    """Start a module away from the terminal's Ctrl-C. On Windows, `flag` does that."""
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, flag, 0),
        **options,
    )
