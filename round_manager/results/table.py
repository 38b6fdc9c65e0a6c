"""`photos.csv`, with a row for each photo, and the cells that every table of sizes shares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ml_backend.measuring.sizes import Measurement
from round_manager.results.courses import Course
from round_manager.sheets.details import Details
from round_manager.sheets.writer import encode_csv

PHOTOS = "photos.csv"
DETAILS = ("patient", "wound", "group", "species", "date", "day")
SCALE = ("pixels_per_cm", "scale_source", "scale_length_mm", "scale_by", "scale_note")
Cells = dict[str, Any]


@dataclass(frozen=True)
class Row:
    name: str
    details: Details
    measurement: Measurement
    more: Cells = field(default_factory=dict)
    """The columns that come last."""


def photos_csv(rows: Mapping[str, Row], courses: Iterable[Course], masked: bool) -> bytes:
    """The table of `rows`, which go by the keys that the courses have for their photos."""
    areas = {photo: row.measurement.area_mm2 for photo, row in rows.items()}
    timing = {}
    for course in courses:
        closures = {photo: round(each, 2) for photo, each in course.closures(areas).items()}
        for photo, days in course.days.items():
            timing[photo] = {"group": course.group, "days_since_first": days}
            timing[photo]["closure_percent"] = closures.get(photo)
    table = []
    for photo, row in rows.items():
        cells = {"name": row.name, **dict.fromkeys(DETAILS), **row.details.given}
        cells.pop("pixels_per_cm", None)
        cells |= photo_cells(row.measurement, masked) | scale_cells(row.measurement)
        cells |= {"days_since_first": None, "closure_percent": None, **timing.get(photo, {})}
        table.append((cells | row.more, row.details))
    return with_other_columns(list(table[0][0]), table)


def with_other_columns(columns: Sequence[str], rows: Sequence[tuple[Cells, Details]]) -> bytes:
    """A table, followed by the sheet's other columns. One with a taken name gets a prefix."""
    names: dict[str, str] = {}
    for title in dict.fromkeys(title for _, details in rows for title in details.other):
        name, taken = title, {each.casefold() for each in (*columns, *names.values())}
        while name.casefold() in taken:
            name = f"sheet_{name}"
        names[title] = name
    whole = ({**cells, **{names[k]: v for k, v in each.other.items()}} for cells, each in rows)
    return encode_csv([*columns, *names.values()], whole)


def photo_cells(measurement: Measurement, masked: bool) -> Cells:
    """The whole area, and the largest region's lengths. Boxes' are named as such."""
    cells: Cells = {"regions": len(measurement.regions) if measurement.located else None}
    cells |= size_cells("area" if masked else "box_area", measurement.area_px, measurement.area_mm2)
    for name in ("length", "width") if masked else ("box_width", "box_height"):
        cells |= size_cells(name, *(getattr(sizes, name, None) for sizes in measurement.largest))
    return cells


def size_cells(name: str, px: float | None, mm: float | None) -> Cells:
    """One measure in each unit."""
    power, squared = (2, "2") if name.endswith("area") else (1, "")
    return {
        f"{name}_px": px and _plain(round(px, 2)),
        f"{name}_cm{squared}": mm and round(mm / 10**power, 4 + power),
        f"{name}_mm{squared}": mm and round(mm, 4),
    }


def scale_cells(measurement: Measurement) -> Cells:
    scale = measurement.scale
    made = (scale.source.value, scale.length, scale.by) if scale else (None, None, None)
    return dict(zip(SCALE, (measurement.pixels_per_cm, *made, measurement.doubt), strict=True))


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number
