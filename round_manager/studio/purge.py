"""Delete what Label Studio has of removed photos. Nothing else ever deletes a task."""

from contextlib import suppress

from round_manager.studio.access import Access
from round_manager.studio.client import Client, Refused
from round_manager.studio.marker import ERASURE, photo_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links, TaskRow
from round_manager.workspace.removal import erase_files


def purge(workspace: Workspace, client: Client) -> bool:
    """Delete the tasks and uploads of removed photos. Returns whether there were any."""
    ledger, links = workspace.ledger, Links(workspace.ledger)
    erase_files(workspace)
    if not (photos := ledger.unpurged()):
        return False
    rows = [row for photo in photos for row in links.tasks_of(photo)]
    if client.server().is_stock:
        _delete_by_api(client, links, photos, rows)
    else:
        others = {each["id"] for each in client.projects("id")} - {p.id for p in links.projects()}
        spared = others if Access.read(workspace).external else ()
        client.call("POST", ERASURE, {"photos": list(photos), "spared": list(spared)})
    for row in rows:
        links.save_task(TaskRow(row.id, row.created_at, None, None))
    ledger.compact()
    for photo in photos:
        ledger.mark_purged(photo)
    return True


def _delete_by_api(client: Client, links: Links, photos: set[str], rows: list[TaskRow]) -> None:
    """All that a stock server allows. The files stay on its disk."""
    for project in links.projects():
        # A closed round's links may be out of date, and an id may now be another photo's.
        listed = {(t["id"], t["created_at"]) for t in client.tasks(project.id, "id,created_at")}
        for row in rows:
            if (row.id, row.created_at) in listed:
                client.call("DELETE", f"tasks/{row.id}/")
        for upload, path in client.uploads(project.id).items():
            if photo_of(path) in photos:
                client.call("DELETE", f"import/file-upload/{upload}")
    for upload in (row.upload for row in rows if row.upload):
        with suppress(Refused):  # It went with its project.
            client.call("DELETE", f"import/file-upload/{upload}")
