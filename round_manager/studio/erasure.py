"""Erase a patient from a workspace and its Label Studio, and say what is left elsewhere."""

from contextlib import suppress

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.studio.access import Access
from round_manager.studio.client import Refused, StudioDown
from round_manager.studio.launcher import briefly
from round_manager.studio.purge import purge
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links
from round_manager.workspace.removal import Removal, erase_files, is_tainted, remove_patient


def erase_patient(workspace: Workspace, patient: str, say: Say, warn: Say) -> None:
    ledger, access = workspace.ledger, Access.read(workspace)
    unfinished = bool(ledger.unerased() or ledger.unpurged() and access.url)
    with suppress(StudioDown, Refused):  # So that the newest uploads are known.
        StudioScreen(workspace, warn).sync()
    erase_files(workspace)
    try:
        removal = remove_patient(workspace, patient)
    except NoSuchPatient:
        if not unfinished:
            raise
        say(f"No photo is of patient {patient}. An earlier removal had not finished.")
        removal = Removal([], [], [], [], [])
    else:
        say(f"Photos of patient {patient} removed: {len(removal.photos)}.")
        say(_about_models(workspace, removal))
