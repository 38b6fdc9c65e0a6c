"""Pretrained files, from a folder that the user names or, once, from Hugging Face."""

import os
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ml_backend.errors import UserError


@dataclass(frozen=True)
class Pretrained:
    role: str
    repository: str
    revision: str
    variable: str
    """The environment variable that names a folder with the files."""
    files: tuple[str, ...] = ("model.safetensors",)

    def folder(self) -> Path:
        return [self._file(name) for name in self.files][-1].parent

    def is_here(self) -> bool:
        """Whether the files can be had with no download."""
        return bool(os.environ.get(self.variable)) or all(map(self._cached, self.files))

    def damaged(self) -> UserError:
        return UserError(
            f"{self.folder()} is not a whole copy of {self.repository}. Fetch it again."
        )

    def _file(self, name: str) -> Path:
        advice = (
            f"Save {' and '.join(self.files)} from https://huggingface.co/{self.repository} "
            f"in a folder, and set {self.variable} to that folder."
        )
        if folder := os.environ.get(self.variable):
            if not (path := Path(folder) / name).is_file():
                raise UserError(f"The {self.role} is not at {path}. {advice}")
            return path
        if cached := self._cached(name):
            return cached
        try:
            return Path(hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # The hub client raises its HTTP library's errors as well.
            cause = type(error).__name__
            raise UserError(
                f"The {self.role} could not be downloaded ({cause}). {advice}"
            ) from error

    def _cached(self, name: str) -> Path | None:
        found = try_to_load_from_cache(self.repository, name, revision=self.revision)
        return Path(found) if isinstance(found, str) else None
