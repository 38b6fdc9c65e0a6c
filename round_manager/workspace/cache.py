"""Keep a workspace's cache of features and embeddings under its cap."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from round_manager.workspace.photo_files import FEATURES, PhotoFiles

MOST_BYTES = 6 * 10**9
"""Enough for the features of about 3,000 photos."""


def trim_cache(files: PhotoFiles, needed: Collection[str]) -> None:
    """Drop the photos that were last worked on longest ago, but none that is `needed` soon."""
    weighed = sorted((*_weigh(folder), folder) for folder in files.root.glob(f"{FEATURES}/*"))
    excess = sum(size for _, size, _ in weighed) - MOST_BYTES
    for _, size, folder in weighed:
        if excess > 0 and folder.name not in needed:
            excess -= size
            with suppress(OSError):  # Another process may be writing there.
                for path in folder.glob("*.safetensors"):
                    path.unlink()
                folder.rmdir()


def _weigh(folder: Path) -> tuple[float, int]:
    """When a photo's cache was last written to, and its bytes."""
    try:
        return folder.stat().st_mtime, sum(path.stat().st_size for path in folder.iterdir())
    except OSError:  # As a file is renamed into place.
        return float("inf"), 0
