"""The tasks, their labeling configs, and the keys that their headers promise."""

from enum import StrEnum
from importlib.resources import files

KEYMAP = {
    action: {"key": key, "mac": key}
    for action, key in {
        "annotation:submit": "a",
        "annotation:skip": "d",
        "region:visibility-all": "h",
        "tool:pan-image": "p",
    }.items()
}


class Task(StrEnum):
    WOUND = "wound"
    """A mask for each photo."""
    DFU = "dfu"
    """Diabetic foot ulcers: a diagnosis for each photo, and a box for each ulcer."""


KEYS = {
    Task.WOUND: "A accept · D discard · H hide mask · N no wound · E erase · "
    "drag a box to redo a wound",
    Task.DFU: "A accept · D discard · F flip diagnosis · H hide · drag to add a box · "
    "click one to move or delete it",
}
STOCK_KEYS = {
    Task.WOUND: "Submit accepts · Skip discards · to redo a wound, turn on Auto-Annotation "
    "and drag a box with the smart tool",
    Task.DFU: "Submit accepts · Skip discards · 2 ulcer · 3 healthy · 1, then drag, adds a box",
}


def labeling_config(task: Task, *, stock: bool = False) -> str:
    """A `stock` Label Studio has neither the review script nor the keymap."""
    config = files("label_config").joinpath(f"{task}.xml").read_text("utf-8")
    return config.replace("KEYS", (STOCK_KEYS if stock else KEYS)[task])
