"""A table with a row for each wound, and one for each photo that has none."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from label_config.labels import Label
from label_config.shapes import Region
from ml_backend.photos.pictures import working_size
from ml_backend.tasks import Task
from round_manager.exports.entries import Entry, Provenance
from round_manager.exports.geometry import measure
from round_manager.exports.writer import Writer
from round_manager.sheets.details import Details
from round_manager.sheets.writer import encode_csv

BOX = ("box_x_px", "box_y_px", "box_width_px", "box_height_px")
OUTLINE = (
    *("area_px", "perimeter_px", "length_px", "width_px"),
    *("area_cm2", "perimeter_cm", "length_cm", "width_cm"),
)


class Csv(Writer):
    layout = "`photos/`, and `wounds.csv` with a row for each wound or photo without one."
    holds_diagnosis = True

    def __init__(self, folder: Path, task: Task[Any], entries: Sequence[Entry]) -> None:
        super().__init__(folder, task, entries)
        self._sizes: dict[str, list[dict[str, float]]] = {}
        self._columns = [
            *("photo", "name", *(field.name for field in fields(Details))),
            *([] if task.has_masks else ["diagnosis"]),
            *("regions", "region", *OUTLINE, *BOX, "box_width_cm", "box_height_cm"),
            *("split", *(field.name for field in fields(Provenance))),
        ]

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        self._sizes[entry.id] = [_sizes(entry, region) for region in regions]
        return {}

    def finish(self) -> None:
        rows = (row for entry in self.entries for row in self._rows(entry))
        self.write("wounds.csv", encode_csv(self._columns, rows))

    def _rows(self, entry: Entry) -> list[dict[str, object]]:
        sizes, photo = self._sizes[entry.id], {"photo": self.photo_path(entry), **entry.facts}
        if not entry.located:
            return [photo]
        photo["regions"] = len(sizes)
        healed = {"area_px": 0, "area_cm2": 0 if entry.details.pixels_per_cm else None}
        rows = [{**photo, "region": number, **each} for number, each in enumerate(sizes, 1)]
        return rows or [photo if entry.diagnosis else {**photo, **healed}]


def _sizes(entry: Entry, region: Region) -> dict[str, float]:
    """A region's measures by column. A box tells nothing of area or edge, so those stay empty."""
    pixels = {"box_width": region.box.width, "box_height": region.box.height}
    if region.mask is not None:
        pixels |= asdict(
            measure(region.mask, grain=max(entry.size) / max(working_size(entry.size)))
        )
    sizes = {"box_x_px": region.box.x, "box_y_px": region.box.y}
    for name, value in pixels.items():
        sizes[f"{name}_px"] = round(value, 2)
        if scale := entry.details.pixels_per_cm:
            unit, power = ("cm2", 2) if name == "area" else ("cm", 1)
            sizes[f"{name}_{unit}"] = round(value / scale**power, 4)
    return sizes
