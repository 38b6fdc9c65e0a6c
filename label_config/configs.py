"""The tasks' names, their labeling configs, and the keys that their headers promise."""

from enum import StrEnum
from importlib.resources import files
from xml.etree import ElementTree

KEYMAP = {
    action: {"key": key, "mac": key}
    for action, key in {
        "annotation:submit": "a",
        "annotation:skip": "d",
        "region:visibility-all": "h",
        "tool:pan-image": "p",
    }.items()
}


class TaskName(StrEnum):
    WOUND = "wound"
    """A mask for each photo."""
    DFU = "dfu"
    """Diabetic foot ulcers: a diagnosis for each photo, and a box for each ulcer."""


KEYS = {
    TaskName.WOUND: "A accept · D discard · H hide mask · E erase · drag a box to redo a wound",
    TaskName.DFU: "A accept · D discard · F flip diagnosis · H hide · drag to add a box · "
    "click one to move or delete it",
}
STOCK_KEYS = {
    TaskName.WOUND: "Submit accepts · Skip discards · to redo a wound, turn on Auto-Annotation "
    "and drag a box with the smart tool · for no wound, delete the mask and tick no wound",
    TaskName.DFU: "Submit accepts · Skip discards · 2 ulcer · 3 healthy · 1, then drag, adds a box",
}


def labeling_config(task: TaskName, *, stock: bool = False) -> str:
    """The task's XML. A `stock` Label Studio has neither the review script nor the keymap."""
    config = files("label_config").joinpath(f"{task}.xml").read_text("utf-8")
    return config.replace("KEYS", (STOCK_KEYS if stock else KEYS)[task])


def has_controls(config: str, task: TaskName) -> bool:
    """Whether a project's config, which people may edit, still has all that the task needs."""

    def parts(text: str) -> set[tuple[str, str | None]]:
        tags = ElementTree.fromstring(text).iter()
        named = {(tag.tag, tag.get("name") or tag.get("value")) for tag in tags}
        return {(kind, name) for kind, name in named if name and (kind != "Header" or "$" in name)}

    return parts(config) >= parts(labeling_config(task))
