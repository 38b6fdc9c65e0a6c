"""Give a round's project its photos and its backend."""

from collections.abc import Sequence

from round_manager.studio.access import Access
from round_manager.studio.client import Client
from round_manager.studio.marker import BACKEND, COPIES, photo_of
from round_manager.workspace.decisions import exclude
from round_manager.workspace.folder import Workspace
from round_manager.workspace.photo_files import DAMAGED, REVIEW, DamagedPhoto


def photo_addresses(
    workspace: Workspace, client: Client, project: int, photos: Sequence[str], upload: bool
) -> dict[str, str]:
    """Where the browser finds each review copy. With no shared disk, they are uploaded once.

    A photo that cannot be uploaded for being damaged is set aside, and has no address.
    """
    if not upload:
        return {photo: f"{COPIES}?d={REVIEW}/{photo}.jpg" for photo in photos}
    known, copies = {photo_of(path) for path in client.uploads(project).values()}, []
    for photo in (photo for photo in photos if photo not in known):
        try:
            copies.append(workspace.whole_review_copy(photo, photo))
        except DamagedPhoto:
            exclude(workspace.ledger, photo, DAMAGED)
    client.upload(project, copies)
    uploads = client.uploads(project).values()
    return {photo_of(path): f"{client.sub_path}/data/{path}" for path in uploads}


def connect_backend(client: Client, access: Access, project: int) -> None:
    backend = {
        "project": project,
        "title": BACKEND,
        "url": access.backend_url,
        "is_interactive": True,
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": access.backend_user,
        "basic_auth_pass": access.backend_password,
    }
    ours = [each for each in client.call("GET", "ml/", project=project) if each["title"] == BACKEND]
    if ours:
        client.call("PATCH", f"ml/{ours[0]['id']}", backend)
    else:
        client.call("POST", "ml/", backend)
    # Event webhooks carry no credentials, so the backend could only refuse them.
    for webhook in client.call("GET", "webhooks/", project=project):
        if webhook["url"].startswith(access.backend_url):
            client.call("DELETE", f"webhooks/{webhook['id']}/")
