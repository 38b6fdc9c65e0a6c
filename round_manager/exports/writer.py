"""What each format provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from label_config.labels import Label
from label_config.shapes import Region
from ml_backend.files import make_parent
from ml_backend.tasks import Task
from round_manager.exports.entries import Entry
from round_manager.exports.names import nested_names
from round_manager.results.courses import Course


class Writer(ABC):
    layout: ClassVar[str]
    """For the data card."""
    holds_diagnosis: ClassVar[bool] = False
    """Whether the format can tell an ulcer that has no box from a healthy photo."""
    measures: ClassVar[bool] = False
    """Whether it holds sizes and closures."""

    def __init__(
        self, folder: Path, task: Task[Any], entries: Sequence[Entry], courses: Sequence[Course]
    ) -> None:
        self.folder, self.entries, self.courses = folder, entries, courses
        self.category, self.masked = task.category, task.has_masks
        self.names = self.file_names({entry.id: entry.name for entry in entries})

    def file_names(self, names: Mapping[str, str]) -> dict[str, str]:
        return nested_names(names)

    def photo_path(self, entry: Entry) -> str:
        return f"photos/{self.names[entry.id]}"

    @abstractmethod
    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        """Take one photo's full-size label, on any thread. Returns the paths of its own files."""

    def finish(self) -> None:  # noqa: B027
        """Write the files that cover all photos."""

    def write(self, path: str, content: bytes) -> str:
        make_parent(self.folder / path).write_bytes(content)
        return path

    def write_json(self, path: str, content: Any, indent: int | None = None) -> None:
        with (self.folder / path).open("w", encoding="utf-8") as file:
            json.dump(content, file, indent=indent, ensure_ascii=False)

    def parts(self) -> dict[str, Sequence[Entry]]:
        """The entries in each part of the split, if there is one."""
        parts = sorted({entry.split for entry in self.entries if entry.split})
        return {part: [entry for entry in self.entries if entry.split == part] for part in parts}
