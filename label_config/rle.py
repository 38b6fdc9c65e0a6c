"""Label Studio's brush codec: a bit stream of runs over row-major RGBA bytes.

The SDK has one too, but importing it costs seconds in every command. Tests hold the two together.
"""

from collections.abc import Sequence

import numpy as np

from label_config.shapes import Mask, Size

LENGTH_BITS = (3, 4, 8, 16)
LONGEST_RUN = 1 << LENGTH_BITS[-1]


class ResultError(ValueError):
    """A result that cannot belong to the photo that it came with."""


def mask_to_rle(mask: Mask) -> list[int]:
    flat = mask.ravel()
    starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
    lengths = 4 * np.diff(starts, append=flat.size)
    bits = [f"{4 * flat.size:032b}{7:05b}", *(f"{width - 1:04b}" for width in LENGTH_BITS)]
    for on, length in zip(flat[starts].tolist(), lengths.tolist(), strict=True):
        for done in range(0, length, LONGEST_RUN):
            run = min(length - done, LONGEST_RUN) - 1
            choice = 2 if run < 256 else 3
            bits.append(f"1{choice:02b}{run:0{LENGTH_BITS[choice]}b}{255 * on:08b}")
    return np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) & 1).tolist()


def rle_to_mask(rle: Sequence[int], size: Size) -> Mask:
    """The pixels that are at least half opaque."""
    try:
        stream = (np.unpackbits(np.frombuffer(bytes(rle), np.uint8)) + ord("0")).tobytes()
    except (TypeError, ValueError) as error:
        raise ResultError("its mask is not a list of bytes") from error
    position = 0

    def read(width: int) -> int:
        nonlocal position
        position += width
        if position > len(stream):
            raise ResultError("its mask is cut short")
        return int(stream[position - width : position], 2)

    count, word = read(32), read(5) + 1
    if count != 4 * size[0] * size[1] or word != 8:
        raise ResultError(f"its mask has {count // 4} pixels, but the photo is {size[0]}x{size[1]}")
    widths = [read(4) + 1 for _ in range(4)]
    opaque = np.zeros(count // 4, bool)
    done = 0
    while done < count:
        repeats = read(1)
        end = min(done + 1 + read(widths[read(2)]), count)
        if not repeats:
            opaque[done // 4 : end // 4] = [read(8) >= 128 for _ in range(done, end)][
                3 - done % 4 :: 4
            ]
        elif read(8) >= 128:
            opaque[done // 4 : end // 4] = True
        done = end
    return opaque.reshape(size[::-1])
