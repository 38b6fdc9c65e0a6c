"""Run `next` in a process of its own, which goes on without the command that started it."""

import subprocess
import time
from pathlib import Path

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.jobs.activity import current_activity
from round_manager.processes import detach
from round_manager.workspace.folder import ROUND_LOGS, Workspace

ERROR = "Error: "


def start_round(workspace: Workspace, base: str | None) -> subprocess.Popen[bytes] | None:
    """Start it, and wait until `status` shows it. Returns None if one is on its way already."""
    with workspace.locks.hold("request"):
        if workspace.locks.is_held("round"):
            if base:
                raise UserError("A round is on its way. Change the base when it is open.")
            return None
        for old in workspace.root.glob(ROUND_LOGS):
            old.unlink()
        arguments = ["next", "--attached", "-w", str(workspace.root)]
        with (log := _log(workspace, workspace.ledger.current_round().number)).open("wb") as file:
            process = detach(
                "round_manager", *arguments, *(["--base", base] if base else []), log=file
            )
        while process.poll() is None and not workspace.locks.is_held("round"):
            time.sleep(0.05)
    if process.poll():
        raise UserError(_cause_in(log))
    return process


def follow(
    workspace: Workspace, closing: int, process: subprocess.Popen[bytes] | None, show: Say
) -> None:
    """Show the progress until the round after `closing` is open."""
    while (activity := current_activity(workspace)) or (process and process.poll() is None):
        show(activity or "Opening the round")
        time.sleep(0.25)
    if workspace.ledger.current_round().number == closing:
        raise UserError(_cause_in(_log(workspace, closing)))


def failure(workspace: Workspace) -> str | None:
    """Why the last detached `next` left this round open, if it did."""
    log = _log(workspace, workspace.ledger.current_round().number)
    over = log.exists() and not any(map(workspace.locks.is_held, ("request", "round")))
    return _cause_in(log) if over else None


def _log(workspace: Workspace, closing: int) -> Path:
    return workspace.root / ROUND_LOGS.replace("*", str(closing))


def _cause_in(log: Path) -> str:
    last = log.read_text("utf-8").strip().rpartition("\n")[2] if log.exists() else ""
    stopped = "It was stopped before it opened the round. Nothing is lost; run 'next' again."
    return last.removeprefix(ERROR) if last.startswith(ERROR) else stopped
