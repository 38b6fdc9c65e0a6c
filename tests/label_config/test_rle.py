import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.converter import brush

from label_config.rle import ResultError, mask_to_rle, rle_to_mask
from label_config.shapes import size_of
from strategies import masks


@given(masks())
def test_the_sdk_and_this_codec_read_each_other(mask):
    size = size_of(mask)
    assert np.array_equal(rle_to_mask(mask_to_rle(mask), size), mask)
    assert np.array_equal(rle_to_mask(brush.mask2rle(mask.astype(np.uint8) * 255), size), mask)
    alpha = brush.decode_rle(mask_to_rle(mask)).reshape(*mask.shape, 4)[..., 3]
    assert np.array_equal(alpha, mask * 255)


def test_runs_longer_than_one_block():
    mask = np.zeros((700, 900), bool)
    mask[300:] = True
    assert np.array_equal(rle_to_mask(mask_to_rle(mask), (900, 700)), mask)


def test_alpha_has_one_threshold():
    rgba = np.array([[9, 200, 200, alpha] for alpha in (0, 30, 127, 128, 255)], np.uint8)
    decoded = rle_to_mask(brush.encode_rle(rgba.ravel()), (5, 1))
    assert decoded.tolist() == [[False, False, False, True, True]]


@given(st.lists(st.integers(0, 255), min_size=24, max_size=24), st.integers(1, 8))
def test_literal_blocks_may_start_anywhere_in_a_pixel(values, block):
    bits = f"{24:032b}{7:05b}" + "0010" * 4
    for start in range(0, 24, block):
        chunk = values[start : start + block]
        bits += f"000{len(chunk) - 1:03b}" + "".join(f"{value:08b}" for value in chunk)
    rle = np.packbits([int(bit) for bit in bits]).tolist()
    assert rle_to_mask(rle, (3, 2)).ravel().tolist() == [value >= 128 for value in values[3::4]]


@pytest.mark.parametrize(
    ("rle", "cause"),
    [
        (mask_to_rle(np.ones((4, 4), bool)), "16 pixels, but the photo is 37x53"),
        (mask_to_rle(np.eye(53, 37, dtype=bool))[:20], "cut short"),
        ([255] * 40, "pixels"),
        ([300], "not a list of bytes"),
        ("text", "not a list of bytes"),
    ],
)
def test_a_mask_that_cannot_fit_is_refused(rle, cause):
    with pytest.raises(ResultError, match=cause):
        rle_to_mask(rle, (37, 53))
