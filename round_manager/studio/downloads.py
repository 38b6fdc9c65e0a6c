"""Fetch the photo of a task that someone else made, from Label Studio alone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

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
            raise UnreadablePhoto(str(error).replace(str(path), _name(address))) from error


def take_in(workspace: Workspace, client: Client, address: str) -> PhotoRow:
    """Add a task's photo to the workspace, unless it is there."""
    with downloaded(workspace, client, address) as path:
        return enter_photo(workspace.ledger, copy_photo(workspace, _name(address), path))[0]


def _name(address: str) -> str:
    """A local file's path, or an upload's name less the prefix that Label Studio gave it."""
    parts = urlsplit(address)
    query = parse_qs(parts.query)
    upload = PurePosixPath(query.get("filepath", [unquote(parts.path)])[0]).name
    return relative_name(query.get("d", [re.sub(r"^[0-9a-f]{8}-", "", upload)])[0])
