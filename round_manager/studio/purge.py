"""Delete what Label Studio has of removed photos. Nothing else ever deletes a task."""

from contextlib import suppress

from round_manager.studio.client import Client, Refused
from round_manager.studio.connections import photo_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links, TaskRow
from round_manager.workspace.removal import erase_files


def purge(workspace: Workspace, client: Client) -> bool:
    """Delete the tasks and uploads of removed photos. Returns whether there were any."""
    ledger, links = workspace.ledger, Links(workspace.ledger)
    erase_files(workspace)
    if not (photos := ledger.unpurged()):
        return False
    for project in links.projects():
        # A closed round's links may be out of date, and an id may now be another photo's.
        listed = {(t["id"], t["created_at"]) for t in client.tasks(project.id, "id,created_at")}
        for row in (row for photo in photos for row in links.tasks_of(photo)):
            if (row.id, row.created_at) in listed:
                client.call("DELETE", f"tasks/{row.id}/")
        for upload, path in client.uploads(project.id).items():
            if photo_of(path) in photos:
                client.call("DELETE", f"import/file-upload/{upload}")
    for photo in photos:
        for row in links.tasks_of(photo):
            if row.upload:
                with suppress(Refused):  # It went with its project.
                    client.call("DELETE", f"import/file-upload/{row.upload}")
            links.save_task(TaskRow(row.id, row.created_at, None, None))
        ledger.mark_purged(photo)
    return True
