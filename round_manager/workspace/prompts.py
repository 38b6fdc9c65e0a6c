"""Which tasks have had a smart box or click answered since their last annotation was read.

Undo takes the box away and leaves its new mask on screen, so the annotation shows nothing of it.
"""

from pathlib import Path

from ml_backend.files import make_parent

FOLDER = "prompted"


def note_prompt(root: Path, task: object) -> None:
    if isinstance(task, int):
        make_parent(root / FOLDER / str(task)).touch()


def take_prompt(root: Path, task: int) -> bool:
    """Whether the task has had one. It is then forgotten."""
    noted = (path := root / FOLDER / str(task)).exists()
    path.unlink(missing_ok=True)
    return noted
