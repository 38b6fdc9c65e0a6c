"""COCO, with one object for each region. Masks are run lengths, which keep holes."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from pycocotools.mask import frPyObjects

from label_config.labels import Label
from label_config.shapes import Region, Size
from ml_backend.tasks import Task
from round_manager.exports.entries import Entry
from round_manager.exports.geometry import column_runs
from round_manager.exports.writer import Writer
from round_manager.results.courses import Course


class Coco(Writer):
    layout = "`photos/` and `annotations.json`. A split adds one such file for each part."
    holds_diagnosis = True

    def __init__(
        self, folder: Path, task: Task[Any], entries: Sequence[Entry], courses: Sequence[Course]
    ) -> None:
        super().__init__(folder, task, entries, courses)
        self._shapes: dict[str, list[dict[str, Any]]] = {}

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        self._shapes[entry.id] = [coco_shape(region, entry.size) for region in regions]
        return {}

    def finish(self) -> None:
        numbers = {entry.id: number for number, entry in enumerate(self.entries, 1)}
        shapes = ((photo, shape) for photo in numbers for shape in self._shapes[photo])
        for number, (photo, shape) in enumerate(shapes, 1):
            shape.update(id=number, image_id=numbers[photo], category_id=1, iscrowd=0)
        files = {f"annotations-{part}.json": entries for part, entries in self.parts().items()}
        for path, entries in {"annotations.json": self.entries, **files}.items():
            content = {
                "info": {"description": "Exported by Wound Rounds. See DATA_CARD.md."},
                "licenses": [],
                "categories": [{"id": 1, "name": self.category, "supercategory": self.category}],
                "images": [
                    {"id": numbers[entry.id], "file_name": self.names[entry.id], **entry.facts}
                    for entry in entries
                ],
                "annotations": [shape for entry in entries for shape in self._shapes[entry.id]],
            }
            self.write_json(path, content)


def coco_shape(region: Region, size: Size) -> dict[str, Any]:
    box, (width, height) = region.box, size
    if region.mask is None:
        return {"bbox": astuple(box), "area": round(box.width * box.height, 2)}
    runs = column_runs(region.mask, box, size)
    packed = frPyObjects({"size": [height, width], "counts": runs}, height, width)["counts"]
    segmentation = {"size": [height, width], "counts": packed.decode()}
    return {"bbox": astuple(box), "area": sum(runs[1::2]), "segmentation": segmentation}
