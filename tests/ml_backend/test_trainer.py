from hypothesis import given
from hypothesis import strategies as st

from ml_backend.trainer import choose_validation, hold_out


@given(st.lists(st.integers(0, 60), min_size=1, max_size=200), st.integers(0, 9))
def test_a_group_is_never_on_both_sides(groups, seed):
    held = hold_out(groups, 0.1, seed)
    trained = {group for index, group in enumerate(groups) if index not in held}
    assert trained and not trained & {groups[index] for index in held}
    assert len(held) <= round(len(groups) / 10)


def test_the_split_is_ninety_to_ten():
    assert len(hold_out(range(127), 0.1, 0)) == 13


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(0, 9))
def test_validation_takes_whole_groups_and_at_most_a_third(sizes, seed):
    groups = [group for group, size in enumerate(sizes) for _ in range(size)]
    held = choose_validation(groups, seed)
    assert sum(sizes[group] for group in {groups[index] for index in held}) == len(held)
    assert len(held) <= len(groups) / 3
    assert held or len(groups) <= 5 or min(sizes) > len(groups) / 3


def test_six_patients_of_eight_photos_spare_one_and_a_stray_photo_is_not_enough():
    groups = [photo // 8 for photo in range(48)]
    assert len(choose_validation(groups, 0)) == 8
    assert len(choose_validation([*groups, "stray"], 0)) == 9
