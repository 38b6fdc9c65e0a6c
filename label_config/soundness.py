"""Refuse a NumPy that gives wrong results. On Python 3.14, some builds of 2.2 do."""

import numpy as np


def require_sound_numpy() -> None:
    """The fault takes a local array for a temporary one, and writes a sum into it."""
    ones = np.ones(2**16)
    if (ones + 1)[0] == ones[0]:
        raise SystemExit(
            f"Error: NumPy {np.__version__} overwrites arrays on this Python, which would spoil "
            "masks. Run 'pip install --upgrade numpy', and ignore its warning about OpenCV."
        )
