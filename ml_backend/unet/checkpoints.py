"""The published Keras files, downloaded once into the user's cache."""

import hashlib
import io
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx
import platformdirs
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from ml_backend.errors import UserError
from ml_backend.files import write_atomically

CACHE_VARIABLE = "WOUND_ROUNDS_CACHE"
MAX_BYTES = 300_000_000
"""Room for the largest network together with its optimiser's state."""
PATIENCE_SECONDS = 60
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
PETWOUND_MODELS = (
    "https://raw.githubusercontent.com/Torbidos7/PetWound/"
    "2285eb5dc8179544a39d17cd8b0d4b036f282788/models"
)


@dataclass(frozen=True)
class Checkpoint:
    file: str
    url: str
    blob_sha1: str | None = None
    """The file's git object name, where its authors publish it in a repository."""
    zipped: bool = False


def _petwound(file: str, blob_sha1: str) -> Checkpoint:
    return Checkpoint(file, f"{PETWOUND_MODELS}/{file}", blob_sha1)


CHECKPOINTS = {
    "deepskin": _petwound(
        "efficientnet_deepskin_human.h5", "97e5524a093fcffacaf75c09423096eea8941a1d"
    ),
    "deepskin-mobilenet": _petwound(
        "mobilenet_deepskin_human.h5", "275d57f97b91c495abeddb9e593ceaa7e3c3003c"
    ),
    "petwound": _petwound(
        "efficientnet_petwound_animal.h5", "b1c0e072d1559a92eff86566750dcc1fc2fcbd9c"
    ),
    "petwound-mobilenet": _petwound(
        "mobilenet_petwound_animal.h5", "7f550b661646802c33d6f5ab96ee184c40504a33"
    ),
    "deepskin-semantic": Checkpoint(
        "efficientnetb3_deepskin_semantic_gray.h5",
        "https://drive.usercontent.google.com/download"
        "?id=1it-fXhSTFp49kS6I0_ceykZ8jqtYLPkL&export=download&confirm=t",
        zipped=True,
    ),
}


class _BadDownload(Exception):
    """Why what arrived is not the checkpoint."""


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("wound-rounds")


def fetch(name: str) -> Path:
    """The checkpoint's Keras file. A cached copy that fails its check is downloaded again."""
    if name not in CHECKPOINTS:
        raise UserError(f"{name} is not a checkpoint. Choose from {', '.join(CHECKPOINTS)}.")
    checkpoint = CHECKPOINTS[name]
    path = cache_folder() / checkpoint.file
    try:
        if not path.is_file() or _fault(checkpoint, path.read_bytes()):
            content = _download(name, checkpoint.url)
            if checkpoint.zipped:
                content = _unzip(content, checkpoint.file)
            if fault := _fault(checkpoint, content):
                raise _BadDownload(fault)
            write_atomically(path, content)
    # httpx raises ImportError and ValueError for proxy settings that it cannot use.
    except (_BadDownload, httpx.HTTPError, OSError, ImportError, ValueError) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        steps = "yourself, unzip it" if checkpoint.zipped else "yourself"
        raise UserError(
            f"{name} could not be downloaded ({cause}). "
            f"Save {checkpoint.url} {steps} and give it as --base FILE.h5."
        ) from error
    return path


def _download(name: str, url: str) -> bytes:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    content = io.BytesIO()
    with (
        httpx.stream("GET", url, follow_redirects=True, timeout=PATIENCE_SECONDS) as response,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        if response.status_code != httpx.codes.OK:
            raise _BadDownload(f"the server answered {response.status_code}")
        promised = int(response.headers.get("content-length", 0))
        task = bar.add_task(f"Downloading {name}", total=promised or None)
        for chunk in response.iter_bytes():
            content.write(chunk)
            _require_small(max(promised, content.tell()))
            bar.update(task, completed=response.num_bytes_downloaded)
    return content.getvalue()


def _unzip(content: bytes, file: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                if PurePosixPath(member.filename).name == file:
                    _require_small(member.file_size)
                    return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _BadDownload("it is not a whole zip file") from error
    raise _BadDownload(f"the zip file holds no {file}")


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise _BadDownload(f"it is over the limit of {MAX_BYTES / 10**6:g} MB")


def _fault(checkpoint: Checkpoint, content: bytes) -> str | None:
    if checkpoint.blob_sha1 is None:
        return None if content.startswith(HDF5_SIGNATURE) else "it is not an HDF5 file"
    digest = hashlib.sha1(b"blob %d\0" % len(content))
    digest.update(content)
    return (
        None if digest.hexdigest() == checkpoint.blob_sha1 else "its hash is not the published one"
    )
