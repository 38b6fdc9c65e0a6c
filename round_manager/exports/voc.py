"""Pascal VOC: an XML file for each photo, whose pixels count from 1, and class masks for wounds."""

import io
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from PIL import Image

from label_config.labels import Label, as_mask
from label_config.shapes import Mask, Region, Size
from round_manager.exports.entries import Entry
from round_manager.exports.geometry import polygon
from round_manager.exports.names import flat_names, printable
from round_manager.exports.splits import VALIDATION
from round_manager.exports.writer import Writer

PALETTE = [0, 0, 0, 128, 0, 0]


class Voc(Writer):
    layout = (
        "`JPEGImages/`, `Annotations/` and `ImageSets/`. "
        "Wounds also have masks in `SegmentationClass/`, as class 1."
    )

    def file_names(self, names: Mapping[str, str]) -> dict[str, str]:
        return flat_names(names, ".jpg")

    def photo_path(self, entry: Entry) -> str:
        return f"JPEGImages/{self.names[entry.id]}"

    def add(self, entry: Entry, label: Label, regions: Sequence[Region]) -> dict[str, str]:
        width, height = entry.size
        content = {
            "folder": "JPEGImages",
            "filename": self.names[entry.id],
            "source": {k: v for k, v in entry.facts.items() if k not in ("width", "height")},
            "size": {"width": width, "height": height, "depth": 3},
            "segmented": int(self.masked),
            "object": [{"name": self.category, **_shape(each, entry.size)} for each in regions],
        }
        indent(root := _filled(Element("annotation"), content))
        stem = self._stem(entry)
        paths = {"annotation": self.write(f"Annotations/{stem}.xml", tostring(root, "utf-8"))}
        if self.masked:
            paths["mask"] = self.write(f"SegmentationClass/{stem}.png", _class_mask(as_mask(label)))
        return paths

    def finish(self) -> None:
        for part, entries in (self.parts() or {"trainval": self.entries}).items():
            stems = "".join(f"{self._stem(entry)}\n" for entry in entries).encode()
            for kind in ("Main", "Segmentation") if self.masked else ("Main",):
                self.write(f"ImageSets/{kind}/{'val' if part == VALIDATION else part}.txt", stems)

    def _stem(self, entry: Entry) -> str:
        return PurePosixPath(self.names[entry.id]).stem


def _shape(region: Region, size: Size) -> dict[str, Any]:
    rows, columns = region.box.slices
    left, top = min(columns.start + 1, size[0]), min(rows.start + 1, size[1])
    box = {"xmin": left, "ymin": top, "xmax": max(columns.stop, left), "ymax": max(rows.stop, top)}
    shape = {"pose": "Unspecified", "truncated": 0, "difficult": 0, "bndbox": box}
    if region.mask is not None:
        points = enumerate((polygon(region.mask, region.box) + 1).tolist(), 1)
        shape["polygon"] = {k: v for n, (x, y) in points for k, v in ((f"x{n}", x), (f"y{n}", y))}
    return shape


def _filled(element: Element, content: Any) -> Element:
    """Fill an element. A dictionary gives children, and a list one child for each item."""
    if not isinstance(content, dict):
        element.text = "" if content is None else printable(str(content))
        return element
    for tag, value in content.items():
        for item in value if isinstance(value, list) else [value]:
            _filled(SubElement(element, tag), item)
    return element


def _class_mask(mask: Mask) -> bytes:
    image = Image.fromarray(mask.view(np.uint8))
    image.putpalette(PALETTE)
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
