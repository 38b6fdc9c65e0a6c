"""Two tables: a row for each photo, and a row for each wound or photo that has none."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from label_config.labels import Label
from label_config.shapes import Region
from ml_backend.measuring.sizes import Measured
from round_manager.exports.entries import Entry, Provenance
from round_manager.exports.writer import Writer
from round_manager.results.table import (
    PHOTOS,
    SCALE,
    Cells,
    Row,
    photos_csv,
    size_cells,
    with_other_columns,
)

COLUMNS = (
    *("regions", "region", "area_px", "perimeter_px", "length_px", "width_px"),
    *("area_cm2", "perimeter_cm", "length_cm", "width_cm"),
    *("box_x_px", "box_y_px", "box_width_px", "box_height_px", "box_width_cm", "box_height_cm"),
    *("split", *(field.name for field in fields(Provenance))),
    *("day", "group", "area_mm2", *SCALE[1:]),
)


class Csv(Writer):
    layout = (
        "`photos/`, `photos.csv` with a row for each photo, and `wounds.csv` with one for each "
        "wound or photo without one. Areas are flat projections."
    )
    holds_diagnosis = measures = True

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        return {}

    def finish(self) -> None:
        columns = ["photo", "name", "patient", "wound", "species", "date", "pixels_per_cm"]
        columns += [*([] if self.masked else ["diagnosis"]), *COLUMNS]
        wounds = [(row, entry.details) for entry in self.entries for row in self._wounds(entry)]
        self.write("wounds.csv", with_other_columns(columns, wounds))
        photos = {entry.photo: self._photo(entry) for entry in self.entries}
        self.write(PHOTOS, photos_csv(photos, self.courses, self.masked))

    def _photo(self, entry: Entry) -> Row:
        more: Cells = {} if self.masked else {"diagnosis": entry.diagnosis}
        more |= {"reviewed": "yes" if entry.reviewers else "imported"}
        more |= {"photo": self.photo_path(entry), "split": entry.split, **asdict(entry.provenance)}
        return Row(entry.name, entry.details, entry.measurement, more)

    def _wounds(self, entry: Entry) -> list[Cells]:
        regions, photo = entry.measurement.regions, {"photo": self.photo_path(entry), **entry.facts}
        if not entry.located:
            return [photo]
        photo["regions"] = len(regions)
        rows = [{**photo, "region": n, **_sizes(each)} for n, each in enumerate(regions, 1)]
        return rows or [photo if entry.diagnosis else photo | size_cells("area", 0, 0)]


def _sizes(region: Measured) -> Cells:
    """A region's measures by column. A box tells nothing of area or edge, so those stay empty."""
    cells: Cells = {"box_x_px": region.box.x, "box_y_px": region.box.y}
    outline = ("area", "perimeter", "length", "width") if region.px.length else ()
    for name in ("box_width", "box_height", *outline):
        cells |= size_cells(name, getattr(region.px, name), getattr(region.mm, name, None))
    return cells
