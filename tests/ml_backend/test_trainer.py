from hypothesis import given
from hypothesis import strategies as st

from ml_backend.trainer import hold_out


@given(st.lists(st.integers(0, 60), min_size=1, max_size=200), st.integers(0, 9))
def test_a_group_is_never_on_both_sides(groups, seed):
    held = hold_out(groups, 0.1, seed)
    trained = {group for index, group in enumerate(groups) if index not in held}
    assert trained and not trained & {groups[index] for index in held}
    assert len(held) <= round(len(groups) / 10)


def test_the_split_is_ninety_to_ten():
    assert len(hold_out(range(127), 0.1, 0)) == 13
