"""Label Studio's JSON export: a list of tasks with their annotations."""

from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import BaseModel, TypeAdapter, ValidationError

from label_config.annotations import answers_in, best_annotation, read_markup, saying_healthy
from label_config.marks import Markup
from ml_backend.datasets.formats.entries import Entry, Source
from ml_backend.errors import UserError
from ml_backend.photos.folders import SUFFIXES

_NOBODY = Markup(annotated=False)


class _Annotation(BaseModel, extra="allow"):
    result: list[dict[str, Any]] | None


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read_label_studio(path: Path, content: Any) -> Source:
    try:
        tasks = TypeAdapter(list[_Task]).validate_python(content)
    except ValidationError as error:
        fix = "From Label Studio, export the format JSON, and not JSON-MIN."
        raise UserError(f"{path} is not a list of tasks with their annotations. {fix}") from error
    best = [best_annotation(each.model_dump() for each in task.annotations) for task in tasks]
    results = [(each["result"] or []) if each else None for each in best]
    healthy = saying_healthy(answers_in(result for each in results for result in each or ()))
    entries = [
        Entry(photo_in(task.data), _NOBODY if each is None else read_markup(each, healthy), path)
        for task, each in zip(tasks, results, strict=True)
    ]
    return Source("Label Studio's JSON", entries, lists_photos=True)


def photos_of_tasks(content: Any) -> dict[int, str]:
    """The photo of each task in an export, full or minimal."""
    tasks = (each for each in content if isinstance(each, dict) and isinstance(each.get("id"), int))
    return {task["id"]: photo_in(task.get("data") or task) for task in tasks}


def photo_in(data: Any) -> str:
    """The name of a task's photo. A round's task has it apart from the address."""
    fields = data if isinstance(data, dict) else {}
    texts = [fields.get("name"), *fields.values()]
    paths = (path_in(each) for each in texts if isinstance(each, str))
    return next((path for path in paths if PurePosixPath(path).suffix.lower() in SUFFIXES), "")


def path_in(address: str) -> str:
    """The path of the file that an address in a task stands for."""
    if not address.startswith("/") and "://" not in address:
        return address
    parts = urlsplit(address.replace("[", "%5B").replace("]", "%5D"))
    query = parse_qs(parts.query)
    return (query.get("d") or query.get("filepath") or [unquote(parts.path)])[0]
