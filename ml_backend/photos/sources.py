"""Labels that exist already: a folder of masks, a COCO file, or class folders."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from pydantic import BaseModel, FiniteFloat, ValidationError

from label_config.configs import Task
from label_config.labels import Finding, Label, names_a_wound, names_health
from label_config.shapes import Box, Size
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.folders import find_masks, folded, match_names, read_mask_for

Reader: TypeAlias = Callable[[Size], Label]
"""Gives one photo's label, at the size of its upright original."""

CLASSES = {"ulcer": True, "healthy": False}


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    diagnosis: str | None = None


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str | None = None
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


@dataclass(frozen=True)
class Labels:
    """Where the labels of a folder of photos are."""

    masks: Path | None = None
    boxes: Path | None = None

    def find(self, names: Sequence[str], task: Task) -> dict[str, Reader]:
        """A reader for each named photo that has a label. Boxes give findings, for either task."""
        if self.masks and self.boxes:
            raise UserError("Give --masks or --boxes, not both.")
        if self.boxes:
            return _from_coco(names, self.boxes)
        if self.masks:
            read = _boxes_of_mask if task == Task.DFU else read_mask_for
            return {n: partial(read, path) for n, path in find_masks(names, self.masks).items()}
        found = {name: _classes(name) for name in names}
        readers: dict[str, Reader] = {
            name: partial(Finding, ulcer=kinds.pop())
            for name, kinds in found.items()
            if len(kinds) == 1
        }
        if task == Task.DFU and readers:
            return readers
        raise UserError(
            "The photos need labels. Give --masks DIR or, with --task dfu, --boxes COCO.json "
            "or a folder with the subfolders ulcer and healthy."
        )


def _classes(name: str) -> set[bool]:
    return {CLASSES[part] for part in PurePosixPath(folded(name)).parent.parts if part in CLASSES}


def _boxes_of_mask(path: Path, size: Size) -> Finding:
    return Finding.of_mask(read_mask_for(path, size))


def _from_coco(names: Sequence[str], path: Path) -> dict[str, Reader]:
    try:
        coco = _Coco.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
        raise UserError(f"{path} is not a COCO file ({cause}). Export it again.") from error
    kinds = {category.id: category.name for category in coco.categories}
    used = {each.category_id for each in coco.annotations}
    wanted = {kind for kind in used if names_a_wound(kinds.get(kind, "ulcer"))}  # type: ignore[arg-type]
    if not wanted and len(used) > 1:
        listed = ", ".join(kinds.values())
        raise UserError(f"{path} has several categories ({listed}). Name the right one ulcer.")
    wanted = wanted or {kind for kind in used if not names_health(kinds[kind])}  # type: ignore[index]
    boxes = defaultdict(list)
    for each in coco.annotations:
        if each.category_id in wanted:
            boxes[each.image_id].append(Box(*each.bbox))
    matched = match_names([image.file_name for image in coco.images], names)
    found: dict[str, Reader] = {
        name: partial(_coco_finding, path, coco.images[index], boxes[coco.images[index].id])
        for index, name in matched.items()
    }
    if not found:
        raise UserError(f"No file_name in {path} matches a photo, such as {names[0]}.")
    return found


def _coco_finding(path: Path, image: _Image, boxes: list[Box], size: Size) -> Finding:
    if (stated := (image.width or size[0], image.height or size[1])) != size:
        sizes = "{}x{}, but the photo, upright, is {}x{}".format(*stated, *size)
        raise UnreadablePhoto(f"{path} gives {image.file_name} as {sizes}. Correct the file.")
    if boxes and image.diagnosis == "healthy":
        raise UnreadablePhoto(f"{path} calls {image.file_name} healthy but boxes it. Remove one.")
    return Finding.of(size, bool(boxes) or image.diagnosis == "ulcer", boxes)
