"""YOLO: a text file for each photo, with a line for each region, in shares of the photo's size."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from label_config.labels import Label
from label_config.shapes import Box, Mask, Region, Size
from ml_backend.datasets.formats.yolo import INSET
from round_manager.exports.entries import Entry
from round_manager.exports.geometry import polygon
from round_manager.exports.names import flat_names
from round_manager.exports.splits import TEST, TRAIN, VALIDATION
from round_manager.exports.writer import Writer


class Yolo(Writer):
    layout = (
        "`data.yaml`, `images/`, and `labels/` with segments for wounds or boxes for ulcers. "
        "The boxes of wounds are in `boxes/`."
    )

    def file_names(self, names: Mapping[str, str]) -> dict[str, str]:
        return flat_names(names)

    def photo_path(self, entry: Entry) -> str:
        return str(PurePosixPath("images", entry.split or "", self.names[entry.id]))

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        def write(folder: str, lines: Iterable[str]) -> str:
            path = PurePosixPath(folder, entry.split or "", self.names[entry.id])
            return self.write(str(path.with_suffix(".txt")), "".join(lines).encode())

        boxes = (box_line(region.box, entry.size) for region in regions)
        if not self.masked:
            return {"annotation": write("labels", boxes)}
        segments = (segment_line(r.mask, r.box, entry.size) for r in regions if r.mask is not None)
        return {"annotation": write("labels", segments), "box_annotation": write("boxes", boxes)}

    def finish(self) -> None:
        keys, parts = {TRAIN: "train", VALIDATION: "val", TEST: "test"}, self.parts()
        lines = [f"{key}: images/{part}" for part, key in keys.items() if part in parts]
        lines = lines or ["train: images"]
        if VALIDATION not in parts:
            lines.append(f"val: {lines[0].split()[1]}  # Not held out. Export with --split.")
        lines += ["nc: 1", f"names: [{self.category}]", ""]
        self.write("data.yaml", "\n".join(lines).encode())


def box_line(box: Box, size: Size) -> str:
    centre = box.x + box.width / 2, box.y + box.height / 2
    return _line([centre, (box.width, box.height)], size)


def segment_line(mask: Mask, box: Box, size: Size) -> str:
    return _line((polygon(mask, box) + INSET).tolist(), size)


def _line(points: Iterable[Sequence[float]], size: Size) -> str:
    return "0" + "".join(f" {x / size[0]:.6f} {y / size[1]:.6f}" for x, y in points) + "\n"
