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


def labeling_config(task: Task) -> str:
    return files("label_config").joinpath(f"{task}.xml").read_text("utf-8")
