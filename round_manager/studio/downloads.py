"""Fetch the photo of a task that someone else made, from Label Studio alone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from ml_backend.datasets.formats.label_studio import path_in
from ml_backend.errors import UnreadablePhoto
from ml_backend.files import scratch_folder
from ml_backend.photos.folders import relative_name
from round_manager.studio.client import Client
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import copy_photo, enter_photo
from round_manager.workspace.records import PhotoRow


def address_in(task: dict[str, Any], field: str) -> str:
    data = task.get("data")
    return str(data.get(field) or data.get("$undefined$") or "") if isinstance(data, dict) else ""


@contextmanager
def downloaded(workspace: Workspace, client: Client, address: str) -> Iterator[Path]:
    """A passing copy of the photo. Errors name the photo, and not that copy."""
    with scratch_folder(workspace.root, "download") as folder:
        client.download(address, path := folder / "photo")
        try:
            yield path
        except UnreadablePhoto as error:
            error.args = (str(error).replace(str(path), _name(address)),)
            raise


def take_in(workspace: Workspace, client: Client, address: str) -> PhotoRow:
    """Add a task's photo to the workspace, unless it is there."""
    with downloaded(workspace, client, address) as path:
        return enter_photo(workspace, copy_photo(workspace, _name(address), path, path.parent))[0]


def upload_in(address: str) -> str | None:
    """The path of an uploaded file below Label Studio's data folder."""
    found = re.search(r"(?:^|/)(upload/\d+/[^/]+)$", path_in(address))
    return f"media/{found[1]}" if found and "?d=" not in address else None


def _name(address: str) -> str:
    """A local file's path, or an upload's name less the prefix that Label Studio gave it."""
    if "?d=" in address:
        return relative_name(path_in(address))
    return relative_name(re.sub(r"^[0-9a-f]{8}-", "", PurePosixPath(path_in(address)).name))
