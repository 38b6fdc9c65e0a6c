"""Fetch the photo of a task that someone else made, through Label Studio alone."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import httpx

from ml_backend.datasets.formats.label_studio import path_in
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import scratch_folder
from ml_backend.photos.folders import relative_name
from ml_backend.photos.names import UPLOAD
from round_manager.studio.client import Client, Refused
from round_manager.web import web_client
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import copy_photo, enter_photo
from round_manager.workspace.records import PhotoRow

MOST_PHOTO_BYTES = 250 * 2**20
PHOTO_ROUTES = re.compile(r"/(data/upload/|data/local-files/\?|storage-data/uploaded/\?)")
IN_STORAGE = re.compile(r"(?:s3|gs|azure-blob)://[^/]+/(.+)")


@dataclass(frozen=True)
class Address:
    text: str
    task: int = 0
    """Label Studio resolves a storage's address for a task whose project has that storage."""

    @property
    def name(self) -> str:
        """A file's path in its storage, or an upload's name less Label Studio's prefix."""
        if stored := IN_STORAGE.fullmatch(self.text):
            return relative_name(stored[1])
        if "?d=" in self.text:
            return relative_name(path_in(self.text))
        upload = UPLOAD.fullmatch(name := PurePosixPath(path_in(self.text)).name)
        return relative_name(upload[2] if upload else name)

    @property
    def upload(self) -> str | None:
        """The path of an uploaded file below Label Studio's data folder."""
        found = re.search(r"(?:^|/)(upload/\d+/[^/]+)$", path_in(self.text))
        elsewhere = "?d=" in self.text or IN_STORAGE.match(self.text)
        return f"media/{found[1]}" if found and not elsewhere else None


def address_in(task: dict[str, Any], field: str) -> Address:
    data, number = task.get("data"), task.get("id")
    text = (data.get(field) or data.get("$undefined$") or "") if isinstance(data, dict) else ""
    return Address(str(text), number if isinstance(number, int) else 0)


@contextmanager
def downloaded(workspace: Workspace, client: Client, address: Address) -> Iterator[Path]:
    """A passing copy of the photo. Errors name the photo, and not that copy."""
    with scratch_folder(workspace.root, "download") as folder:
        download(client, address, path := folder / "photo")
        try:
            yield path
        except UnreadablePhoto as error:
            error.args = (str(error).replace(str(path), address.name),)
            raise


def take_in(workspace: Workspace, client: Client, address: Address) -> PhotoRow:
    """Add a task's photo to the workspace, unless it is there."""
    with downloaded(workspace, client, address) as path:
        return enter_photo(workspace, copy_photo(workspace, address.name, path, path.parent))[0]


def download(client: Client, address: Address, target: Path) -> None:
    """Save a photo that Label Studio serves, or has in a storage. Other addresses are refused."""
    stored = IN_STORAGE.fullmatch(address.text)
    try:
        with client.send("GET", client.url + _route(client, address)) as response:
            _save(response, target)
    except Refused as error:
        if stored and error.location:
            return _download_signed(error.location, target)
        fix = "Check the project's storage." if stored else "Upload it again."
        raise UnreadablePhoto(
            f"Label Studio does not serve its photo ({error.status}). {fix}"
        ) from error
    return None


def _route(client: Client, address: Address) -> str:
    if IN_STORAGE.fullmatch(address.text):
        coded = base64.urlsafe_b64encode(address.text.encode(errors="replace")).decode()
        return f"/tasks/{address.task}/resolve/?fileuri={coded}"
    route = address.text.removeprefix(client.url).removeprefix(client.sub_path)
    climbs = ".." in re.split(r"[/\\=]", unquote(route))
    if not PHOTO_ROUTES.match(route) or climbs or not route.isprintable():
        raise UnreadablePhoto(
            f"its photo is not an upload, a local file or in a storage of {client.url}. "
            "Upload it there."
        )
    return route


def _download_signed(url: str, target: Path) -> None:
    """Follow a link that Label Studio has signed for its storage. It gets no token."""
    host = httpx.URL(url).netloc.decode()
    try:
        with web_client(url) as storage, storage.stream("GET", url) as response:
            if response.is_server_error:
                raise httpx.TransportError("")
            if not response.is_success:
                cause = f"the storage at {host} does not serve its photo ({response.status_code})"
                raise UnreadablePhoto(f"{cause}. Check the project's storage.")
            _save(response, target)
    except httpx.TransportError:  # Its message may quote the signature.
        raise UserError(
            f"The storage at {host} cannot be reached. Mend that, or have Label Studio proxy it: "
            "turn off pre-signed URLs in the storage's settings."
        ) from None


def _save(response: httpx.Response, target: Path) -> None:
    with target.open("wb") as file:
        for chunk in response.iter_bytes():
            if file.write(chunk) and file.tell() > MOST_PHOTO_BYTES:
                limit = f"{MOST_PHOTO_BYTES >> 20} MB"
                raise UnreadablePhoto(f"its photo is over {limit}. Upload a smaller copy.")
