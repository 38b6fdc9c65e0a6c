"""The tasks' names and their labeling configs."""

from enum import StrEnum
from importlib.resources import files
from xml.etree import ElementTree


class TaskName(StrEnum):
    WOUND = "wound"
    """A mask for each photo."""
    DFU = "dfu"
    """Diabetic foot ulcers: a diagnosis for each photo, and a box for each ulcer."""


def labeling_config(task: TaskName) -> str:
    """The task's XML. Where the review script runs, it shows controls of its own."""
    return files("label_config").joinpath(f"{task}.xml").read_text("utf-8")


def has_controls(config: str, task: TaskName) -> bool:
    """Whether a project's config, which people may edit, still has all that the task needs."""

    def parts(text: str) -> set[tuple[str, str | None]]:
        tags = ElementTree.fromstring(text).iter()
        named = {(tag.tag, tag.get("name") or tag.get("value")) for tag in tags}
        return {(kind, name) for kind, name in named if name and (kind != "Header" or "$" in name)}

    return parts(config) >= parts(labeling_config(task))
