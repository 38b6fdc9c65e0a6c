"""Delete what Label Studio has of removed photos. Nothing else ever deletes a task."""

from contextlib import suppress
from pathlib import PurePosixPath

from ml_backend.progress import Say
from round_manager.studio.access import Access
from round_manager.studio.client import Client, Refused
from round_manager.studio.marker import ERASURE, photo_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links, TaskRow
from round_manager.workspace.removal import erase_files


def purge(workspace: Workspace, client: Client, say: Say) -> bool:
    """Delete the tasks and uploads of removed photos. Returns whether there were any."""
    ledger, links = workspace.ledger, Links(workspace.ledger)
    erase_files(workspace)
    if not (photos := ledger.unpurged()):
        return False
    rows = [row for photo in photos for row in links.tasks_of(photo)]
    if client.server().is_stock:
        _delete_by_api(client, links, photos, rows, say)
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


def _delete_by_api(
    client: Client, links: Links, photos: set[str], rows: list[TaskRow], say: Say
) -> None:
    """Delete all that a stock server allows, having named the files that it keeps."""
    uploads, files = {row.upload for row in rows if row.upload}, {r.file for r in rows if r.file}
    for project in links.projects():
        for upload, path in client.uploads(project.id).items():
            if photo_of(path) in photos:
                uploads.add(upload)
                files.add(f"media/{path}")
    if files:
        shown = sorted({PurePosixPath(file).parent.name for file in files})
        exports = [
            f"{place}/project-{n}-at-*" for n in shown for place in ("export", f"media/export/{n}")
        ]
        say(
            f"{client.url} keeps a removed patient's files, which cannot be deleted from here. "
            "Delete these in its data folder. Those with a star are any exports made there."
        )
        say("\n".join([*sorted(files), *exports]))
    for project in links.projects():
        # A closed round's links may be out of date, and an id may now be another photo's.
        listed = {(t["id"], t["created_at"]) for t in client.tasks(project.id, "id,created_at")}
        for row in rows:
            if (row.id, row.created_at) in listed:
                client.call("DELETE", f"tasks/{row.id}/")
    for upload in uploads:
        with suppress(Refused):  # It went with its project, or is a colleague's.
            client.call("DELETE", f"import/file-upload/{upload}")
