"""Erase a patient from a workspace and its Label Studio, and say what is left elsewhere."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.studio.access import Access, connect
from round_manager.studio.launcher import briefly
from round_manager.studio.purge import purge
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.removal import Removal, erase_files, is_tainted, remove_patient


def erase_patient(workspace: Workspace, patient: str, say: Say, warn: Say) -> None:
    with suppress(UserError):  # So that the latest uploads are known.
        StudioScreen(workspace, warn).sync()
    with (
        workspace.locks.hold("round", "A round is being prepared. Run this again when it is open."),
        workspace.locks.hold("learning"),
        workspace.locks.hold("proposing"),
        workspace.locks.hold("sync"),
    ):
        try:
            for line in _account(workspace, patient, remove_patient(workspace, patient)):
                say(line)
        finally:  # Also where the patient has gone, with a removal that was killed.
            for target in erase_files(workspace):
                warn(f"{target} is being written, and may hold them. Delete it once it is there.")
            _purge_now(workspace, say, warn)
    say("Your own folders, earlier exports and saved reports are as they were.")


def _account(workspace: Workspace, patient: str, removal: Removal) -> Iterator[str]:
    yield f"Photos of patient {patient} removed: {removal.photos}."
    if not removal.models:
        yield "No model in the workspace was trained on them."
    else:
        based = is_tainted(workspace, workspace.ledger.settings().base)
        command = "next --base starter" if based else "next"
        yield f"Trained on them: {', '.join(removal.models)}. '{command}' retrains without them."
    if removal.tasks:
        tasks = ", ".join(map(str, removal.tasks))
        yield f"Delete these tasks of the adopted project, and their uploaded files: {tasks}."


def _purge_now(workspace: Workspace, say: Say, warn: Say) -> None:
    """Purge Label Studio. The workspace's own is started for that, if it is not running."""
    if not (access := Access.read(workspace)).url or not workspace.ledger.unpurged():
        return
    stopped = not access.external and not workspace.locks.is_held("up")
    try:
        with briefly(workspace) if stopped else nullcontext(connect(workspace)) as client:
            purge(workspace, client, say)
    except UserError as error:
        warn(f"{error} Their tasks are deleted as soon as Label Studio is reached again.")
