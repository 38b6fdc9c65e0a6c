"""YOLO: a text file for each photo, with a box or a polygon a line, in shares of its size."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from label_config.marks import Mark, Markup, fill_pixels, fill_polygon
from label_config.shapes import Box, Mask, Size
from ml_backend.datasets.formats.entries import read_file
from ml_backend.errors import UserError

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names", "classes.names")
INSET = 0.25
"""Where in its pixel our exports put a vertex, so that rounding and truncating both find it."""


def read_yolo(content: bytes, names: Mapping[int, str], ours: bool) -> Markup | None:
    """None for text of another kind."""
    lines = [line.split() for line in content.decode("utf-8-sig", "replace").splitlines()]
    lines = list(filter(None, lines))
    if lines and not (len(lines[0]) > 4 and re.fullmatch(r"[\d.,e+-]+", "".join(lines[0][1:]))):
        return None
    try:
        return Markup([_mark(line, names) for line in lines], complete=ours)
    except ValueError, OverflowError:
        return Markup(fault="a line is not a class and a box or polygon, in shares from 0 to 1")


def class_names(folder: Path) -> dict[int, str]:
    """The names of the classes, from the folder of a label file or one of the two above it."""
    places = (folder.absolute(), *folder.absolute().parents[:2])
    files = (place / name for place in places for name in NAME_FILES)
    if not (path := next((each for each in files if each.is_file()), None)):
        return {}
    try:
        text = read_file(path).decode("utf-8-sig")
        names = yaml.safe_load(text)["names"] if ".y" in path.suffix else text.splitlines()
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name).strip() for number, name in pairs if str(name).strip()}
    except (yaml.YAMLError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f"{path} does not list the names of the classes. Correct it.") from error


def _mark(line: list[str], names: Mapping[int, str]) -> Mark:
    number, points = int(float(line[0])), np.array(line[1:], float).reshape(-1, 2)
    if len(points) < 2 or not (np.abs(points - 0.5) < 0.6).all():
        raise ValueError
    name = names.get(number, str(number))
    if len(points) > 2:
        return Mark(name, partial(_outline, points))
    box = Box(*(points[0] - points[1] / 2).tolist(), *points[1].tolist())
    return Mark(name, box=lambda size: box.scaled(*size))


def _outline(shares: NDArray[np.float64], size: Size) -> Mask:
    points = shares * size
    if (np.abs(points % 1 - INSET) < 0.02).all():
        return fill_pixels(points, size)
    return fill_polygon(points, size)
