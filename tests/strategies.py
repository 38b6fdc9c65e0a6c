"""Inputs for property tests."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def masks(draw, side=40):
    """From empty to full, with speckle, holes and regions that touch the border."""
    height, width = draw(st.integers(1, side)), draw(st.integers(1, side))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    block = draw(st.sampled_from([1, 3, 8]))
    coarse = rng.random((side, side)) < draw(st.sampled_from([0, 0.1, 0.5, 0.9, 1]))
    return coarse.repeat(block, 0).repeat(block, 1)[:height, :width].copy()
