"""Labels that exist already: a folder of masks, a COCO file, or class folders."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError, model_validator

from label_config.labels import Finding, Label
from label_config.shapes import Box, Size
from label_config.vocabulary import folder_says_ulcer, names_a_wound, names_health
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.folders import find_masks, folded, match_names, read_mask_for
from ml_backend.tasks import Task

Reader: TypeAlias = Callable[[Size], Label]
"""Gives one photo's label, at the size of its upright original."""


class _Record(BaseModel, coerce_numbers_to_str=True):
    """A record whose ids are text, since tools write the same one as 1 and as "1"."""


class _Image(_Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None
    diagnosis: str | None = None


class _Annotation(_Record):
    image_id: str
    category_id: str | None = None
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]

    @model_validator(mode="before")
    @classmethod
    def _box_the_polygons(cls, given: Any) -> Any:
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # Reported as no bbox.
            if not given.get("bbox"):
                points = np.concatenate(given["segmentation"]).reshape(-1, 2)
                return given | {"bbox": [*points.min(0).tolist(), *np.ptp(points, 0).tolist()]}
        return given


class _Category(_Record):
    id: str
    name: str


class _Coco(_Record):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


@dataclass(frozen=True)
class Labels:
    """Where the labels of a folder of photos are."""

    masks: Path | None = None
    boxes: Path | None = None

    def find(self, names: Sequence[str], task: Task[Any]) -> dict[str, Reader]:
        """A reader for each named photo that has a label. Boxes give findings, for either task."""
        if self.masks and self.boxes:
            raise UserError("Give --masks or --boxes, not both.")
        if self.boxes:
            return _from_coco(names, self.boxes)
        if self.masks:
            masks = find_masks(names, self.masks)
            return {name: partial(_from_mask, task, path) for name, path in masks.items()}
        readers: dict[str, Reader] = {
            name: partial(Finding, ulcer=kinds.pop())
            for name in names
            if len(kinds := _classes(name)) == 1
        }
        if readers and not task.has_masks:
            return readers
        raise UserError(
            "The photos need labels. Give --masks DIR or, with --task dfu, --boxes COCO.json "
            "or a folder with the subfolders ulcer and healthy."
        )


def _classes(name: str) -> set[bool]:
    """What a photo's folders call it: true for ulcer, and false for healthy."""
    said = map(folder_says_ulcer, PurePosixPath(name).parent.parts)
    return {ulcer for ulcer in said if ulcer is not None}


def _from_mask(task: Task[Any], path: Path, size: Size) -> Any:
    return task.adopt(read_mask_for(path, size))


def _from_coco(names: Sequence[str], path: Path) -> dict[str, Reader]:
    coco = _read_coco(path)
    wanted, boxes = _wound_categories(path, coco), defaultdict(list)
    for each in coco.annotations:
        if each.category_id in wanted:
            boxes[each.image_id].append(Box(*each.bbox))
    entries = defaultdict(list)
    for index, name in match_names([image.file_name for image in coco.images], names).items():
        entries[name].append(coco.images[index])
    if not entries:
        raise UserError(f"No file_name in {path} matches a photo, such as {names[0]}.")
    return {
        name: partial(_coco_finding, path, images, [b for each in images for b in boxes[each.id]])
        for name, images in entries.items()
    }


def _read_coco(path: Path) -> _Coco:
    def refusal(cause: object) -> UserError:
        return UserError(f"{path} is not a COCO file ({cause}). Export it again.")

    try:
        coco = _Coco.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise refusal(f"{where}: {first['msg']}" if where else "it is not an object") from error
    except (ValueError, RecursionError) as error:
        raise refusal(error) from error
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


def _wound_categories(path: Path, coco: _Coco) -> set[str | None]:
    """The categories named as wounds or, failing any, the only one that is not healthy."""
    named = {None: "ulcer"} | {category.id: category.name for category in coco.categories}
    used = {a.category_id: named.get(a.category_id, str(a.category_id)) for a in coco.annotations}
    if wounds := {kind for kind, name in used.items() if names_a_wound(name)}:
        return wounds
    others = {kind for kind, name in used.items() if not names_health(name)}
    if len(others) > 1:
        listed = ", ".join(used.values())
        raise UserError(f"{path} has several categories ({listed}). Name the right one ulcer.")
    return others


def _coco_finding(path: Path, images: list[_Image], boxes: list[Box], size: Size) -> Finding:
    """One photo's finding, from all its `images`: some tools write one for each annotator."""
    name, diagnoses = images[0].file_name, {folded(each.diagnosis or "") for each in images}
    for image in images:
        if (stated := (image.width or size[0], image.height or size[1])) != size:
            sizes = "{}x{}, but the photo, upright, is {}x{}".format(*stated, *size)
            raise UnreadablePhoto(f"{path} gives {name} as {sizes}. Correct the file.")
    for box in boxes:
        if max(astuple(box)) <= 1 or not Finding.of(size, True, [box]).boxes:
            fix = "Give x, y, width and height in pixels, on the photo."
            raise UnreadablePhoto(f"{path} gives {name} the box {list(astuple(box))}. {fix}")
    ulcer = bool(boxes) or "ulcer" in diagnoses
    if ulcer and "healthy" in diagnoses:
        raise UnreadablePhoto(f"{path} calls {name} healthy but gives it an ulcer. Remove one.")
    return Finding.of(size, ulcer, boxes)
