"""The published Keras files, downloaded once into the user's cache."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from ml_backend.errors import UserError
from ml_backend.files import (
    cache_folder,
    make_parent,
    scratch_folder,
    write_atomically,
)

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


def fetch(name: str) -> Path:
    """The checkpoint's Keras file. A cached copy that fails its check is downloaded again."""
    if name not in CHECKPOINTS:
        raise UserError(f"{name} is not a checkpoint. Choose from {', '.join(CHECKPOINTS)}.")
    checkpoint = CHECKPOINTS[name]
    path = cache_folder() / checkpoint.file
    try:
        if not path.is_file() or _fault(checkpoint, path.read_bytes()):
            with scratch_folder(make_parent(path).parent, "download") as folder:
                file = _download(name, checkpoint.url, folder)
                content = _unzip(file, checkpoint.file) if checkpoint.zipped else file.read_bytes()
            if fault := _fault(checkpoint, content):
                raise _BadDownload(fault)
            write_atomically(path, content)
    except (_BadDownload, OSError) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        steps = "yourself, unzip it" if checkpoint.zipped else "yourself"
        raise UserError(
            f"{name} could not be downloaded ({cause}). "
            f"Save {checkpoint.url} {steps} and give it as --base FILE.h5."
        ) from error
    return path


class _Progress(tqdm):  # type: ignore[misc]
    """A progress bar that stops a download at the limit."""

    def __bool__(self) -> bool:
        return True  # pooch passes over a false bar, as tqdm's is when the size is unknown.

    def update(self, size: int) -> None:
        _require_small(max(self.total, self.n + size))
        super().update(size)


def _download(name: str, url: str, folder: Path) -> Path:
    """Save the file in `folder`. It is unchecked, since pooch knows no git object names."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    with _Progress(desc=f"Downloading {name}", unit="B", unit_scale=True) as bar:
        downloader = pooch.HTTPDownloader(progressbar=bar, timeout=PATIENCE_SECONDS)
        return Path(pooch.retrieve(url, None, name, folder, downloader=downloader))


def _unzip(archive_file: Path, file: str) -> bytes:
    try:
        with zipfile.ZipFile(archive_file) as archive:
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
