from collections import Counter

import pytest
from exporting import RING, exported, picture, workspace_with
from hypothesis import given
from hypothesis import strategies as st

from ml_backend.errors import UserError
from ml_backend.photos.pictures import encode_jpeg
from round_manager.exports.splits import Split
from round_manager.sheets.details import Details
from round_manager.workspace.lookup import find_photo


@given(st.lists(st.integers(0, 12), min_size=1), st.integers(0, 99))
def test_a_group_is_never_divided(groups, seed):
    parts = Split.parse("50/25/25", seed).assign(groups)
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups)) and "train" in parts


def test_shares_are_met_and_the_seed_decides():
    first, again, other = (Split.parse("70/20/10", seed).assign(range(100)) for seed in (0, 0, 1))
    assert Counter(first) == {"train": 70, "validation": 20, "test": 10}
    assert first == again != other


@pytest.mark.parametrize(
    "text", ["", "100", "70/20/20", "0/50/50", "0.8/0.2", "25/25/25/25", "a/b"]
)
def test_bad_shares_are_refused(text):
    with pytest.raises(UserError, match="70/15/15"):
        Split.parse(text)


def test_a_patient_and_a_copy_of_their_photo_stay_together(tmp_path):
    labels = {f"{n}.jpg": RING for n in range(10)} | {"1.jpg": None}
    workspace = workspace_with(tmp_path, labels, {"2.jpg": encode_jpeg(picture(1), quality=60)})
    for name in ("0.jpg", "1.jpg", "3.jpg"):
        workspace.ledger.set_details(find_photo(workspace.ledger, name), Details("Rex"))
    for seed in range(5):
        records = exported(workspace, tmp_path / f"{seed}", split=Split.parse("34/33/33", seed))
        assert len({records[name]["split"] for name in ("0.jpg", "2.jpg", "3.jpg")}) == 1


def test_three_large_patients_fill_three_parts():
    assert len(set(Split.parse("80/10/10").assign([0] * 9 + [1] * 7 + [2] * 8))) == 3


def test_an_empty_part_is_pointed_out(tmp_path, capsys):
    workspace = workspace_with(tmp_path, {"1.jpg": RING, "2.jpg": RING})
    exported(workspace, tmp_path / "out", split=Split.parse("70/15/15"))
    assert "The test part is empty" in capsys.readouterr().out
