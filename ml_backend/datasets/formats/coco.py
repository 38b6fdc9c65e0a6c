"""COCO: boxes, polygons and run lengths."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as runs
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, ValidationError, field_validator

from label_config.marks import UNNAMED, Mark, Markup, fill_polygon
from label_config.rle import ResultError
from label_config.shapes import Box, Mask, Size, union
from label_config.vocabulary import names_a_wound, names_health
from ml_backend.datasets.formats.entries import Entry, Source
from ml_backend.errors import UserError


class _Record(BaseModel, coerce_numbers_to_str=True):
    """A record whose ids are text, since tools write the same one as 1 and as "1"."""


class _Image(_Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None
    diagnosis: str | None = None
    accepted_by: Any = None
    """Our own exports have this, and hold only finished photos."""


class _Runs(_Record):
    size: tuple[int, int]
    counts: list[NonNegativeInt] | str


class _Turn(_Record):
    rotation: FiniteFloat = 0
    """CVAT's: degrees about the box's centre."""


class _Annotation(_Record):
    image_id: str
    category_id: str | None = None
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    segmentation: list[list[FiniteFloat]] | list[FiniteFloat] | _Runs | None = None
    attributes: _Turn = _Turn()

    @field_validator("bbox", "segmentation", mode="before")
    @classmethod
    def _blank_is_none(cls, given: Any) -> Any:
        return None if given in ([], [[]], {}, "", [0, 0, 0, 0]) else given

    @field_validator("attributes", mode="before")
    @classmethod
    def _only_the_turn(cls, given: Any) -> _Turn:
        return _Turn.model_validate(given if isinstance(given, dict) else {})


class _Category(_Record):
    id: str
    name: str


class _Coco(_Record):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


def read_coco(path: Path, content: Any) -> Source:
    coco, marks = _validated(path, content), defaultdict(list)
    names = {None: UNNAMED} | {each.id: each.name for each in coco.categories}
    for each in coco.annotations:
        if each.bbox or each.segmentation:  # Some tools leave an empty one behind.
            name = names.get(each.category_id, str(each.category_id))
            outline = partial(_outline, each.segmentation) if each.segmentation else None
            marks[each.image_id].append(Mark(name, outline, each.bbox and partial(_box, each)))
    entries = [Entry(each.file_name, _markup(each, marks[each.id]), path) for each in coco.images]
    return Source("COCO", entries, [each.name for each in coco.categories], lists_photos=True)


def _validated(path: Path, content: Any) -> _Coco:
    def refusal(cause: object) -> UserError:
        return UserError(f"{path} is not a COCO file ({cause}). Export it again.")

    try:
        coco = _Coco.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise refusal(f"{'.'.join(map(str, first['loc'][:3]))}: {first['msg']}") from error
    files: dict[str, str] = {}
    for image in coco.images:
        if files.setdefault(image.id, image.file_name) != image.file_name:
            raise refusal(f"{files[image.id]} and {image.file_name} share the id {image.id}")
    if strays := {each.image_id for each in coco.annotations} - files.keys():
        raise refusal(f"an annotation has the image_id {min(strays)}, and no image does")
    listed = {None, *(category.id for category in coco.categories)}
    if coco.categories and (unlisted := {each.category_id for each in coco.annotations} - listed):
        raise refusal(f"an annotation has the category_id {unlisted.pop()}, and no category does")
    return coco


def _markup(image: _Image, marks: list[Mark]) -> Markup:
    said = image.diagnosis or ""
    diagnoses = [True] if names_a_wound(said) else [False] if names_health(said) else []
    sizes = [(image.width, image.height)] if image.width and image.height else []
    return Markup(marks, frozenset(diagnoses), bool(image.accepted_by), frozenset(sizes))


def _box(annotation: _Annotation, _size: Size) -> Box:
    box = Box(*annotation.bbox or (0, 0, 0, 0))
    if not annotation.attributes.rotation:
        return box
    return box.turned(annotation.attributes.rotation, box.x + box.width / 2, box.y + box.height / 2)


def _outline(given: Any, size: Size) -> Mask:
    if not isinstance(given, _Runs):
        polygons = given if isinstance(given[0], list) else [given]
        return union((fill_polygon(points, size) for points in polygons), size)
    if given.size != size[::-1]:
        sizes = "{}x{}, but the photo, upright, is {}x{}".format(*given.size[::-1], *size)
        raise ResultError(f"its mask is for {sizes}")
    try:
        packed = given.model_dump() | {"size": list(given.size)}
        if isinstance(given.counts, list):
            packed = runs.frPyObjects(packed, *given.size)
        mask = np.ascontiguousarray(runs.decode(packed), bool)
        if np.count_nonzero(mask) != runs.area(packed):
            raise ValueError
    except (ValueError, OverflowError) as error:
        raise ResultError("its run lengths do not add up to the photo's size") from error
    return mask
