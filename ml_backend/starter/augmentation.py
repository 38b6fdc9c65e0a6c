"""Turn foot-clinic photos into other clinics' photos: scale, skin, fur, light and clutter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from label_config.shapes import Box, Mask, Size
from ml_backend.photos.pictures import Pixels

Floats = NDArray[np.float32]


@dataclass
class Scene:
    picture: Floats
    """RGB, 0-1."""
    wound: Mask
    rim: Mask | None = None
    """The wound with its healing rim, which a box may or may not take in."""


def noise(rng: Generator, shape: tuple[int, ...], cells: int) -> Floats:
    """Smooth noise with a deviation of about 1."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def distance_from(mask: Mask) -> Floats:
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3), np.float32)


def widened(rng: Generator, mask: Mask, share: float) -> Mask:
    """The mask with an uneven margin of about `share` of its radius."""
    reach = share * math.sqrt(mask.sum() / math.pi)
    uneven = np.exp(0.6 * noise(rng, mask.shape, 5) + 0.25 * noise(rng, mask.shape, 16))
    return distance_from(mask) <= reach * uneven


def framed(rng: Generator, pixels: Pixels, wound: Mask, window: Box, size: Size) -> Scene:
    """The window, turned and mirrored at random, at `size`."""
    angle = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.3)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    scale = np.diag([window.width / size[0] * rng.choice([-1, 1]), window.height / size[1]])
    linear = turn @ scale
    centre = np.array([window.x + window.width / 2, window.y + window.height / 2])
    matrix = np.c_[linear, centre - linear @ (np.array(size) / 2)]

    def warp(picture: NDArray[np.uint8], method: int) -> Any:
        flags = method | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)

    mask = warp(wound.astype(np.uint8) * 255, cv2.INTER_LINEAR).astype(np.uint8) >= 128
    return Scene(warp(pixels, cv2.INTER_CUBIC).astype(np.float32) / 255, mask)


def disguise(rng: Generator, scene: Scene, tissues: Sequence[Pixels]) -> Pixels:
    """Change the scene in place at random, and return it as a photo."""
    if scene.wound.sum() > 100:
        if tissues and rng.random() < 0.15:
            _spread(rng, scene, tissues[int(rng.integers(len(tissues)))])
        if rng.random() < 0.45:
            scene.rim = widened(rng, scene.wound, rng.uniform(0.1, 1.0))
            _heal(rng, scene, scene.rim)
    if rng.random() < 0.4:
        _darken_skin(rng, scene)
    if rng.random() < 0.15:
        _grow_fur(rng, scene)
    if rng.random() < 0.25:
        _clutter(rng, scene)
    return _photograph(rng, scene.picture)


def _blend(scene: Scene, other: Floats, where: NDArray[np.generic], softness: float) -> None:
    alpha = cv2.GaussianBlur(where.astype(np.float32), (0, 0), softness)[..., None]
    scene.picture += (other - scene.picture) * alpha


def _spread(rng: Generator, scene: Scene, tissue: Pixels) -> None:
    """Enlarge the wound with sharp tissue from another one: the source has no large wounds."""
    shape = scene.wound.shape
    window = Box(0, 0, *(np.array(shape[::-1]) * rng.uniform(0.5, 1.4)))
    filling = framed(rng, tissue, np.ones(tissue.shape[:2], bool), window, (shape[1], shape[0]))
    larger = widened(rng, scene.wound, rng.uniform(0.3, 1.2))
    shade = 1 + 0.12 * noise(rng, shape, 5)[..., None]
    kept = scene.wound & (noise(rng, shape, 5) > 0)
    _blend(scene, filling.picture * shade, larger & ~kept, rng.uniform(0.8, 2.5))
    scene.wound = larger


def _heal(rng: Generator, scene: Scene, rim: Mask) -> None:
    """Tint the rim as new skin, scar or callus."""
    tints = np.array([[0.9, 0.6, 0.63], [0.85, 0.72, 0.72], [0.7, 0.45, 0.55], [0.75, 0.68, 0.5]])
    tint = (tints[rng.integers(len(tints))] + rng.normal(0, 0.04, 3)).astype(np.float32)
    light = scene.picture.mean(2, keepdims=True)
    mottle = 1 + 0.05 * noise(rng, rim.shape, 24)[..., None]
    tinted = tint * (light / max(float(light[rim].mean()), 0.05)) ** 0.7 * mottle
    _blend(scene, tinted, (rim & ~scene.wound) * rng.uniform(0.1, 0.8), rng.uniform(1, 3))


def _darken_skin(rng: Generator, scene: Scene) -> None:
    spared = scene.rim if scene.rim is not None else widened(rng, scene.wound, rng.uniform(0, 0.15))
    tone = rng.uniform(0.3, 0.75) * np.array([1, rng.uniform(0.8, 1), rng.uniform(0.7, 1.05)])
    darker = np.clip(scene.picture, 0, 1) ** rng.uniform(1, 1.5) * tone.astype(np.float32)
    _blend(scene, darker, ~spared, rng.uniform(1.5, 5))


def _grow_fur(rng: Generator, scene: Scene) -> None:
    shape = scene.wound.shape
    count = shape[0] * shape[1] // 14
    roots = rng.random((count, 2)) * shape[::-1]
    xs, ys = roots.astype(int).T
    angles = rng.uniform(0, 6.3) + 0.5 * noise(rng, shape, 4)[ys, xs] + rng.normal(0, 0.2, count)
    tips = roots + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(6, 22)
    hairs = np.stack([roots, tips], 1).astype(np.int32)
    coat = np.full(shape, 110, np.uint8)
    for bunch in np.array_split(hairs, 12):
        cv2.polylines(coat, list(bunch), False, (int(rng.integers(60, 255)),), 1, cv2.LINE_AA)
    colour = rng.uniform(0.15, 1.1) * np.array([1, 0.7, 0.45]) ** rng.uniform(0, 1)
    light = 0.6 + cv2.GaussianBlur(scene.picture.mean(2), (0, 0), 5)
    fur = ((coat / 255 * light)[..., None] * colour).astype(np.float32)
    shaved = widened(rng, scene.wound if scene.rim is None else scene.rim, rng.uniform(0, 0.7))
    _blend(scene, fur, ~shaved, rng.uniform(1, 3))


def _clutter(rng: Generator, scene: Scene) -> None:
    """Add discs, labels and cloth, often red, that are not wounds."""
    shape = scene.wound.shape
    clear = ~widened(rng, scene.wound if scene.rim is None else scene.rim, 0.3)
    for _ in range(rng.integers(1, 4)):
        thing = np.zeros(shape, np.uint8)
        centre = (int(rng.integers(shape[1])), int(rng.integers(shape[0])))
        radius = int(rng.uniform(0.03, 0.25) * shape[0])
        if rng.random() < 0.5:
            cv2.circle(thing, centre, radius, (1,), -1)
        else:
            corners = cv2.boxPoints((centre, (radius * 4, radius), rng.uniform(0, 180)))
            cv2.fillPoly(thing, [corners.astype(np.int32)], (1,))
        colour = rng.random(3) if rng.random() < 0.5 else rng.uniform([0.5, 0, 0], [1, 0.3, 0.4])
        pattern = noise(rng, shape, int(rng.integers(3, 30)))[..., None]
        paint = colour * (1 + 0.08 * pattern)
        if rng.random() < 0.3:
            paint = np.where(pattern > 0.3, rng.random(3), paint)
        _blend(scene, paint.astype(np.float32), (thing > 0) & clear, 0.7)


def _photograph(rng: Generator, picture: Floats) -> Pixels:
    """The picture as another camera would take it, under another light."""
    grey = picture.mean(2, keepdims=True)
    picture = grey + (picture - grey) * math.exp(rng.normal(0.1, 0.25))
    gain = np.exp(rng.normal(0.03, 0.17) + rng.normal(0, 0.06, 3)).astype(np.float32)
    picture = picture * gain * np.exp(0.1 * noise(rng, picture.shape, 3))[..., None]
    picture = np.clip(picture, 0, 1) ** math.exp(rng.normal(0, 0.2))
    soft = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.7, 2))
    picture = soft + (picture - soft) * rng.uniform(0.4, 2.2)
    picture += rng.standard_normal(picture.shape, np.float32) * rng.uniform(0, 0.015)
    return np.clip(picture * 255 + 0.5, 0, 255).astype(np.uint8)
