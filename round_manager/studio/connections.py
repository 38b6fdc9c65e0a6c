"""Give a round's project its photos and its backend."""

from collections.abc import Sequence

from round_manager.studio.access import Access
from round_manager.studio.client import Client
from round_manager.studio.marker import BACKEND
from round_manager.workspace.folder import Workspace


def photo_addresses(
    workspace: Workspace, client: Client, project: int, photos: Sequence[str], upload: bool
) -> dict[str, str]:
    """Where the browser finds each review copy. With no shared disk, they are uploaded once."""
    if not upload:
        copies = {
            photo: workspace.review_copy(photo).relative_to(workspace.root) for photo in photos
        }
        return {photo: f"/data/local-files/?d={path.as_posix()}" for photo, path in copies.items()}
    known = {photo_of(path) for path in client.uploads(project).values()}
    client.upload(project, [workspace.review_copy(photo) for photo in photos if photo not in known])
    return {photo_of(path): f"/data/{path}" for path in client.uploads(project).values()}


def photo_of(upload: str) -> str:
    """The photo that an uploaded review copy shows."""
    return upload.rpartition("-")[2].removesuffix(".jpg")


def serve_copies(workspace: Workspace, client: Client, project: int) -> None:
    path = str(workspace.review_copies)
    storages = client.call("GET", "storages/localfiles/", project=project)
    if not any(storage["path"] == path for storage in storages):
        storage = {"project": project, "path": path, "title": "Review copies (do not sync)"}
        client.call("POST", "storages/localfiles/", {**storage, "regex_filter": "^$"})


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
    if not ours:
        client.call("POST", "ml/", backend)
    elif ours[0]["url"] != backend["url"]:
        client.call("PATCH", f"ml/{ours[0]['id']}", backend)
    # Event webhooks carry no credentials, so the backend could only refuse them.
    for webhook in client.call("GET", "webhooks/", project=project):
        if webhook["url"].startswith(access.backend_url):
            client.call("DELETE", f"webhooks/{webhook['id']}/")
