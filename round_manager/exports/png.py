"""A mask of 0 and 255 for each photo."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from label_config.labels import Label, as_mask
from label_config.shapes import Region
from ml_backend.photos.folders import mask_names
from ml_backend.photos.pictures import encode_mask
from ml_backend.tasks import Task
from round_manager.exports.entries import Entry
from round_manager.exports.writer import Writer
from round_manager.results.courses import Course


class Png(Writer):
    layout = "`photos/`, and `masks/` with 255 on each wound or ulcer box and 0 elsewhere."

    def __init__(
        self, folder: Path, task: Task[Any], entries: Sequence[Entry], courses: Sequence[Course]
    ) -> None:
        super().__init__(folder, task, entries, courses)
        self._masks = mask_names(list(self.names.values()))

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        path = f"masks/{self._masks[self.names[entry.id]]}"
        return {"mask": self.write(path, encode_mask(as_mask(label)))}
