"""Code asks a task to act, and never which one it has. `lint-imports` checks the imports."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
ASKS_WHICH = (
    r"TaskName\.(WOUND|DFU) *[=!]=|[=!]= *(TaskName\.)?(WOUND|DFU)|isinstance\([^)]*Finding"
)


def test_only_labels_tell_masks_from_findings():
    sources = [*ROOT.glob("ml_backend/**/*.py"), *ROOT.glob("round_manager/**/*.py")]
    assert re.search(ASKS_WHICH, (ROOT / "label_config/labels.py").read_text("utf-8"))
    assert [path for path in sources if re.search(ASKS_WHICH, path.read_text("utf-8"))] == []
