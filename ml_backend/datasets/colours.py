"""Find the colours that one mask is painted in, apart from soft edges and compression noise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from label_config.shapes import Mask, Size, size_of
from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.pictures import Colour, read_upright

type Shades = NDArray[np.uint8]
"""Height x width for a grey picture, and else x 3."""

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
TRANSPARENT = (251, 3, 253)
"""Stands in for transparency. Nobody paints in it."""
MOST_CLASSES = 16
FAINT = 16
"""Compression moves a flat area's colour by less than this."""
LEAST_AREA = 16


@dataclass(frozen=True)
class Paint:
    colour: Colour
    edge: float
    """Its share of the picture's outermost pixels."""
    index: int | None = None
    """In the palette, if there is one."""
    guessed: bool = False
    """It covers too little for its colour to be sure."""


@dataclass(frozen=True)
class Survey:
    paints: list[Paint]
    size: Size
    noisy: bool
    """Whether its colours are only near the ones that were meant."""
    encoding: str


def survey(path: Path) -> Survey:
    shades, indices, lossy, encoding = _decode(path)
    colours, counts = _count(shades)
    noisy = len(colours) > 1 and (lossy or len(colours) > MOST_CLASSES)
    if noisy:
        solid = _flat_colours(path, shades)
    else:
        solid = [c for c in _listed(colours) if not _is_blend(shades, colours, c)]
    guessed = None
    if len(solid) == 1 < len(colours):
        guessed = _listed(colours)[distances(colours, solid[0]).argmax()]
        if distances(guessed, solid[0]) < 2 * FAINT:
            raise UnreadablePhoto(f"{path} has marks too faint for its format. Save it as PNG.")
        solid.append(guessed)
    nearest = _nearest(colours, solid)
    if noisy:
        _require_mask(path, shades, colours, counts, solid)
    rim = np.concatenate([shades[0], shades[-1], shades[:, 0], shades[:, -1]])[None]
    edges = [float(_lookup(rim, colours[nearest == n]).mean()) for n in range(len(solid))]
    paints = [Paint(c, e, indices.get(c), c == guessed) for c, e in zip(solid, edges, strict=True)]
    return Survey(paints, size_of(shades), noisy or lossy, encoding)


def painted(path: Path, found: Survey, wanted: Collection[Colour]) -> Mask:
    """The pixels that are nearer to a `wanted` colour than to the mask's other ones."""
    shades, solid = _decode(path)[0], [paint.colour for paint in found.paints]
    colours = np.indices((256, 3))[0] if shades.ndim == 2 else _count(shades)[0]
    kept = np.array([colour in wanted for colour in solid])[_nearest(colours, solid)]
    return _lookup(shades, colours[kept])


def distances(colours: Any, colour: Any) -> Any:
    """The largest difference in any channel."""
    return np.abs(np.subtract(colours, colour, dtype=int)).max(-1)


def _decode(path: Path) -> tuple[Shades, dict[Colour, int], bool, str]:
    """The picture in 8 bits, each palette colour's index, whether it is lossy, and its encoding."""
    (image, lossy), indices = read_upright(path), dict[Colour, int]()
    encoding = "L" if image.mode == "1" else image.mode
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image)).clip(0)
        peak = float(values.max())
        unit = image.mode == "F" and 0 < peak <= 1
        scale = 255 if unit else 1 if peak <= 255 else 255 / max(peak, 65535)
        return np.ceil(values * np.float32(scale) - 0.01).astype(np.uint8), {}, lossy, encoding
    if image.mode == "P":
        palette = np.resize(np.array(image.getpalette() or [0], np.uint8), (256, 3))
        used = np.flatnonzero(image.histogram())
        indices = dict(zip(_listed(palette[used]), used.tolist(), strict=True))
        numbered = (palette[used] == used[:, None]).all() or len(indices) < len(used)
        if numbered and not image.has_transparency_data:  # Its colours add nothing.
            return np.asarray(image), {}, lossy, "L"
    if encoding == "L" and not image.has_transparency_data:
        return np.asarray(image.convert("L")), {}, lossy, encoding
    rgba = np.asarray(image.convert("RGBA"))
    shades, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(rgba[..., 3])
    if not alpha.any() and (shades == shades[0, 0]).all():
        shades[:] = TRANSPARENT
    elif alpha.min() <= alpha.max() // 2 and alpha.any():
        if (rgba[..., 0] == alpha).all() and (rgba[..., 0] == rgba[..., 2]).all():
            shades[:] = WHITE  # Label Studio's brush: each channel fades with the opacity.
        shades[alpha <= alpha.max() // 2] = TRANSPARENT
    elif np.array_equal(shades[..., 0], shades[..., 1]) and (shades[..., 0] == rgba[..., 2]).all():
        shades = np.ascontiguousarray(shades[..., 0])
    return shades, indices, lossy, encoding


def _count(shades: Shades) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """Each colour that occurs, most frequent first, and its number of pixels."""
    found = Image.fromarray(shades).getcolors(256) or []
    if found:
        counts = np.array([count for count, _ in found])
        colours = np.array([np.broadcast_to(colour, 3) for _, colour in found])
    else:
        packed, counts = np.unique(_pack(shades), return_counts=True)
        colours = np.column_stack([packed & 255, packed >> 8 & 255, packed >> 16]).astype(int)
    order = np.argsort(-counts, kind="stable")
    return colours[order], counts[order]


def _is_blend(shades: Shades, colours: NDArray[np.int_], colour: Colour) -> bool:
    """Whether a colour lies between two others, and is nowhere three pixels thick."""
    for first, second in combinations([each for each in colours if tuple(each) != colour], 2):
        span, step = second - first, colour - first
        along = step @ span / (span @ span)
        if 0 < along < 1 and distances(first, second) > FAINT and np.ptp(step - along * span) < 3:
            return not _thick(_lookup(shades, np.array([colour])), 3).any()
    return False


def _flat_colours(path: Path, shades: Shades) -> list[Colour]:
    """The colours of the areas that are even but for noise."""
    smooth = cv2.medianBlur(shades, 5)
    near = max(int(smooth.max() - smooth.min()) // 8, FAINT // 2)
    slope = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    steepest = slope if slope.ndim == 2 else cv2.cvtColor(slope, cv2.COLOR_RGB2HSV)[..., 2]
    flat = smooth[steepest <= near // 3]
    colours, counts = _count(flat[None] if len(flat) else smooth)
    solid: list[Colour] = []
    while len(colours) and len(solid) <= MOST_CLASSES:
        alike = distances(colours, colours[0]) <= near
        if counts[alike].sum() >= LEAST_AREA or not solid:
            solid += _listed(colours[:1])
        colours, counts = colours[~alike], counts[~alike]
    if len(solid) > MOST_CLASSES:
        raise _not_a_mask(path)
    return solid


def _require_mask(
    path: Path, shades: Shades, colours: Any, counts: Any, solid: Sequence[Colour]
) -> None:
    """Refuse a photo or a cut-out: it has wide areas that are in none of its even colours."""
    gaps = distances(colours, np.array(solid)[nearest := _nearest(colours, solid)])
    stray = gaps > max(FAINT, distances(solid, solid[0]).max() // 8)
    marked = counts[~stray & (nearest > 0)].sum()
    if counts[stray].sum() > marked and _thick(_lookup(shades, colours[stray]), 9).any():
        raise _not_a_mask(path)


def _not_a_mask(path: Path) -> UnreadablePhoto:
    return UnreadablePhoto(f"{path} has too many shades to be a mask. Save it in flat colours.")


def _nearest(colours: NDArray[np.int_], solid: Sequence[Colour]) -> NDArray[np.int_]:
    return np.array([((colours - each) ** 2).sum(1) for each in solid]).argmin(0)


def _lookup(shades: Shades, colours: NDArray[np.int_]) -> Mask:
    """The pixels that have one of these colours."""
    if shades.ndim == 2:
        table = np.isin(np.arange(256), colours[:, 0]).view(np.uint8)
        return np.asarray(cv2.LUT(shades, table)).view(bool)
    wanted = np.zeros(1 << 24, bool)
    wanted[colours @ (1, 1 << 8, 1 << 16)] = True
    return wanted[_pack(shades)]


def _pack(shades: Shades) -> NDArray[np.uint32]:
    return cv2.cvtColor(shades, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF


def _thick(mask: Mask, side: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8)))


def _listed(colours: NDArray[Any]) -> list[Colour]:
    return [(red, green, blue) for red, green, blue in colours.tolist()]
