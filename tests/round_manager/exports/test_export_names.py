from pathlib import PurePosixPath

from ml_backend.photos.folders import folded
from round_manager.exports.names import flat_names, nested_names

NAMES = [
    *("a/1.jpg", "b/1.jpg", "a/1.png", "A__1.jpg", "5.heic", "5.heic.jpg", "x\ny.jpg", "x\ty.jpg"),
    *("../up.jpg", "/top.jpg", f"{'é' * 124}a.heic", f"{'é' * 124}b.heic"),
]
BY_ID = {f"{number:08}": name for number, name in enumerate(NAMES)}


def test_flat_names_have_distinct_stems_on_one_line():
    names = list(flat_names(BY_ID).values())
    assert len({folded(PurePosixPath(name).stem) for name in names}) == len(NAMES)
    assert all(n.isprintable() and "/" not in n and len(n.encode()) < 240 for n in names)
    assert names[1] == "b__1.jpg"


def test_nested_names_keep_their_spelling_and_stay_inside_the_folder():
    names = list(nested_names(BY_ID).values())
    assert len(set(map(folded, names))) == len(NAMES) and names[:4] == NAMES[:4]
    assert not any(name.startswith(("/", "..")) or len(name.encode()) > 240 for name in names)
