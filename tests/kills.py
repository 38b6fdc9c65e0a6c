"""Run a command in a process that is killed at a chosen point."""

import multiprocessing
import os
import signal
import sys
from dataclasses import replace

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["timm", "ml_backend.starter.model", "round_manager.service", __name__]
)
WATCHED = (
    *(f"round_manager.{name}" for name in ("rounds.steps", "rounds.retrain", "exports.dataset")),
    *(f"round_manager.workspace.{name}" for name in ("intake", "links", "verdicts", "decisions")),
    *(f"round_manager.workspace.{name}" for name in ("migration", "removal", "drafts", "imports")),
    "round_manager.studio.purge",
    "round_manager.studio.client",
    "ml_backend.files",
)


def command(*arguments, killed_at=0):
    """Run a command, and kill it as it enters or leaves the nth function that has an effect.

    `killed_at` may also be the name of the function at whose start it is killed.
    Returns its exit code, and how many such points it passed.
    """
    calls = FORKS.RawValue("i", 0)
    process = FORKS.Process(target=_doomed, args=(arguments, dict(os.environ), killed_at, calls))
    process.start()
    process.join()
    return process.exitcode, calls.value


def _doomed(arguments, env, last_call, calls):
    from ml_backend.starter import model
    from round_manager.cli import main

    def count(frame, event, _):
        if event in ("call", "return") and frame.f_globals.get("__name__", "").startswith(WATCHED):
            calls.value += 1
        if last_call and last_call in (calls.value, frame.f_code.co_name):
            os.kill(os.getpid(), signal.SIGKILL)

    os.environ.clear()
    os.environ.update(env)
    model.RETRAIN = replace(model.RETRAIN, steps=2)
    sys.argv[1:] = map(str, arguments)
    sys.setprofile(count)
    main()
