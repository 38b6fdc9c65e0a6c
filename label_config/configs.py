"""The labeling configs, and the keys that their headers promise."""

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


def labeling_config(task: str) -> str:
    return files("label_config").joinpath(f"{task}.xml").read_text("utf-8")
