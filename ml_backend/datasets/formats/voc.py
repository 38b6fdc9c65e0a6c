"""Pascal VOC: an XML file for each photo, whose pixels count from 1."""

from functools import partial
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from label_config.marks import UNNAMED, Mark, Markup, fill_pixels, fill_polygon
from label_config.shapes import Box


def read_voc(content: bytes) -> Markup | None:
    """None for XML of another kind."""
    try:
        if (root := fromstring(content)).tag != "annotation":
            return None
        ours = root.find("source/accepted_by") is not None
        width, height = (int(float(root.findtext(f"size/{n}") or 0)) for n in ("width", "height"))
        marks = [_mark(each, ours) for each in root.findall("object")]
    except (ParseError, ValueError, OverflowError, LookupError) as error:
        return Markup(fault=f"it is not VOC ({error})")
    sizes = [(width, height)] if width and height else []
    return Markup(marks, complete=ours, sizes=frozenset(sizes))


def _mark(element: Element, ours: bool) -> Mark:
    name, box, outline = (element.findtext("name") or UNNAMED).strip(), None, None
    if element.find("bndbox") is not None:
        sides = (element.findtext(f"bndbox/{n}", "") for n in ("xmin", "ymin", "xmax", "ymax"))
        left, top, right, bottom = np.asarray_chkfinite(list(sides), float).tolist()
        turn = element.findtext("attributes/attribute[name='rotation']/value") or 0
        box = Box(left - 1, top - 1, right - left + 1, bottom - top + 1)
        if float(turn):
            box = box.turned(float(turn), box.x + box.width / 2, box.y + box.height / 2)
    tags = (each for each in element.iterfind("polygon//") if each.tag[0] in "xy")
    if points := [float(each.text or "") for each in tags]:
        pixels = np.reshape(points, (-1, 2)) - 1
        outline = partial(fill_pixels, pixels) if ours else partial(fill_polygon, points)
    return Mark(name, outline, (lambda _: box) if box else None)
