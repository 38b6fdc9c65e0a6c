"""LabelMe: a JSON file for each photo, under the photo's name."""

import io
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from pydantic import Base64Bytes, BaseModel, FiniteFloat, ValidationError

from label_config.marks import Mark, Markup, ellipse, fill_polygon
from label_config.rle import ResultError
from label_config.shapes import Box, Mask, Size
from label_config.vocabulary import healthy_answers


class _Shape(BaseModel, coerce_numbers_to_str=True):
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]]
    shape_type: str | None = None
    mask: Base64Bytes | None = None


class _File(BaseModel):
    shapes: list[_Shape]
    flags: dict[str, bool] | None = None
    imageWidth: int | None = None
    imageHeight: int | None = None


def read_labelme(content: Any) -> Markup:
    try:
        file = _File.model_validate(content)
    except ValidationError as error:
        return Markup(fault=f"its {'.'.join(map(str, error.errors()[0]['loc']))} is damaged")
    flags, marks = file.flags or {}, [_mark(shape) for shape in file.shapes if shape.points]
    healthy = [False for name in healthy_answers(flags) if flags[name]]
    sizes = [(file.imageWidth, file.imageHeight)] if file.imageWidth and file.imageHeight else []
    return Markup(marks, frozenset(healthy), sizes=frozenset(sizes))


def _mark(shape: _Shape) -> Mark:
    points, kind = np.array(shape.points), shape.shape_type or "polygon"
    box = Box(*points.min(0).tolist(), *np.ptp(points, 0).tolist())
    if kind in ("rectangle", "rotation", "oriented_rectangle"):
        return Mark(shape.label, box=lambda _: box)
    if kind == "circle":
        radius = float(np.hypot(box.width, box.height))
        return Mark(shape.label, partial(fill_polygon, ellipse(*shape.points[0], radius, radius)))
    if shape.mask:
        return Mark(shape.label, partial(_pasted, shape.mask, box))
    return Mark(shape.label, partial(fill_polygon, points) if kind == "polygon" else None)


def _pasted(png: bytes, box: Box, size: Size) -> Mask:
    whole = Image.new("L", size)
    try:
        whole.paste(Image.open(io.BytesIO(png), formats=["PNG"]), (int(box.x), int(box.y)))
    except (OSError, ValueError, OverflowError, Image.DecompressionBombError) as error:
        raise ResultError("its mask is damaged") from error
    return np.asarray(whole) > 0
