"""Recognise label files by their content."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from label_config.marks import Markup
from ml_backend.datasets.formats.coco import read_coco
from ml_backend.datasets.formats.entries import Entry, Source, read_file
from ml_backend.datasets.formats.label_studio import photos_of_tasks, read_label_studio
from ml_backend.datasets.formats.labelme import read_labelme
from ml_backend.datasets.formats.voc import read_voc
from ml_backend.datasets.formats.yolo import class_names, read_yolo
from ml_backend.errors import UserError

FORMATS = "COCO, YOLO, VOC, LabelMe or Label Studio's JSON"


def read_sources(files: Mapping[str, Path], ours: bool) -> Iterator[Source]:
    """A source for each format that some of the files have. Other files are passed over."""
    names = cache(class_names)
    for suffix in (".json", ".xml", ".txt"):
        sources: dict[str, list[Source]] = {}
        for name, path in files.items():
            stem = str(PurePosixPath(name).with_suffix(""))
            if path.suffix.lower() != suffix:
                continue
            if suffix == ".json":
                source = _read_json(stem, path, alone=len(files) == 1)
            elif suffix == ".xml":
                source = _single("VOC", stem, read_voc(read_file(path)), path)
            else:
                markup = read_yolo(read_file(path), names(path.parent), ours)
                source = _single("YOLO", stem, markup, path, *names(path.parent).values())
            if source:
                sources.setdefault(source.format, []).append(source)
        for form, parts in sources.items():
            entries = [entry for part in parts for entry in part.entries]
            classes = {name for part in parts for name in part.classes}
            yield Source(form, entries, classes, parts[0].lists_photos)


def task_photos(folder: Path) -> dict[int, str]:
    """The photo of each Label Studio task, from any JSON export in a folder or beside it."""
    paths = (path for place in (folder / "..", folder) for path in sorted(place.glob("*.json")))
    lists = (content for path in paths if isinstance(content := _parse(path), list))
    return {task: photo for each in lists for task, photo in photos_of_tasks(each).items()}


def _read_json(stem: str, path: Path, alone: bool) -> Source | None:
    content = _parse(path)
    if isinstance(content, Exception):
        if alone:
            raise UserError(f"{path} is not JSON ({content}). Export it again.")
        return _single("LabelMe", stem, Markup(fault=f"it is not JSON ({content})"), path)
    if isinstance(content, dict) and "shapes" in content:
        return _single("LabelMe", stem, read_labelme(content), path)
    if isinstance(content, dict) and "images" in content:
        return read_coco(path, content)
    first = content[0] if isinstance(content, list) and content else None
    if isinstance(first, dict) and first.keys() & {"annotations", "annotation_id", "data"}:
        return read_label_studio(path, content)
    return None


def _parse(path: Path) -> Any:
    """A file's content, or why it is not JSON."""
    try:
        return json.loads(read_file(path))
    except (ValueError, RecursionError) as error:
        return error


def _single(
    form: str, stem: str, markup: Markup | None, path: Path, *classes: str
) -> Source | None:
    return Source(form, [Entry(stem, markup, path)], classes) if markup else None
