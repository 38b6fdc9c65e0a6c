"""Child processes that cannot outlive their parent, even if it is killed."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def child(module: str, *arguments: str, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a module that calls `exit_with_parent`. Ctrl-C reaches the parent alone."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def exit_with_parent() -> None:
    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
