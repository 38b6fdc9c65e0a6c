"""Drawn pictures for trying the product. They show no patient, and say so on their face."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from label_config.shapes import Box, Mask, Size, empty_mask, union
from ml_backend.files import write_atomically
from ml_backend.photos.pictures import Pixels, encode_jpeg, encode_mask
from ml_backend.starter.augmentation import distance_from, noise

SKINS = ((226, 178, 150), (198, 144, 110), (150, 102, 74), (104, 70, 54))
DRAPES = ((70, 120, 165), (215, 218, 220), (78, 138, 124))


def draw_sample(seed: int, size: Size = (800, 600), wounds: int = 1) -> tuple[Pixels, Mask]:
    """A limb on a drape, and the mask of its wounds."""
    rng = np.random.default_rng(seed)
    shape, unit = size[::-1], min(size)
    ys, xs = np.indices(shape, np.float32)
    across = (ys - size[1] / 2 - rng.uniform(-0.15, 0.15) * (xs - size[0] / 2)) / (0.42 * size[1])

    def tinted(colour: tuple[int, int, int], *grains: tuple[int, float]) -> NDArray[Any]:
        shade = 1 + sum(strength * noise(rng, shape, cells) for cells, strength in grains)
        return np.multiply.outer(shade, np.array(colour, np.float32))

    def lay(layer: NDArray[Any], where: NDArray[Any], softness: float) -> None:
        alpha = cv2.GaussianBlur(where.astype(np.float32), (0, 0), softness)[..., None]
        picture[:] += (layer - picture) * alpha

    picture = tinted(DRAPES[rng.integers(len(DRAPES))], (6, 0.07), (200, 0.02))
    skin = tinted(SKINS[rng.integers(len(SKINS))], (8, 0.03), (60, 0.012), (300, 0.02))
    lay(skin * (1 - 0.4 * np.minimum(across**2, 1))[..., None], abs(across) < 1, 1.5)

    centres = (np.arange(wounds) + rng.uniform(0.4, 0.6, wounds)) * size[0] / max(wounds, 1)
    mask = union((_blob(rng, size, x) for x in centres), size)
    lay(
        tinted((214, 140, 130), (40, 0.05)), 0.6 * (distance_from(mask) < 0.02 * unit), 0.012 * unit
    )
    lay(tinted((158, 40, 42), (14, 0.12), (70, 0.13), (180, 0.1)), mask, 1.2)
    lay(tinted((206, 168, 104), (90, 0.1)), 0.7 * (mask & (noise(rng, shape, 30) > 1)), 2.5)
    lay(tinted((255, 235, 230), (9, 0.01)), mask & (noise(rng, shape, 190) > 2.2), 0.7)

    pixels = np.clip(picture, 0, 255).astype(np.uint8)
    pixels[Box(0, 0, 150, 24).slices] = 255
    cv2.putText(
        pixels, "DRAWN SAMPLE", (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA
    )
    return pixels, mask


def write_samples(folder: Path, count: int, first_seed: int = 0) -> None:
    """Write `photos/` and `masks/`. Every sixth picture has two wounds."""
    for seed in range(first_seed, first_seed + count):
        pixels, mask = draw_sample(seed, wounds=2 if seed % 6 == 5 else 1)
        write_atomically(folder / "photos" / f"drawn-{seed:02}.jpg", encode_jpeg(pixels))
        write_atomically(folder / "masks" / f"drawn-{seed:02}.png", encode_mask(mask))


def is_sample(name: str) -> bool:
    return name.startswith("drawn-")


def _blob(rng: Generator, size: Size, x: float) -> Mask:
    angles = np.linspace(0, 2 * np.pi, 180)
    waves = sum(
        rng.uniform(0, 0.25 / n) * np.cos(n * angles + rng.uniform(0, 6)) for n in range(2, 8)
    )
    radii = min(size) * rng.uniform(0.07, 0.14) * (1 + waves)
    y = size[1] * rng.uniform(0.42, 0.58)
    outline = np.c_[x + radii * np.cos(angles) * rng.uniform(1, 1.4), y + radii * np.sin(angles)]
    filled = cv2.fillPoly(empty_mask(size).astype(np.uint8), [outline.astype(np.int32)], (1,))
    return np.asarray(filled > 0)
