"""Drawn wounds of known size beside a marker, a splint or a coin, seen by a tilted camera."""

from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from label_config.shapes import Mask, resize_mask
from ml_backend.photos.pictures import encode_jpeg, resize, working_size
from round_manager.samples import SKINS, draw_sample

MARKERS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
FINE = 42
"""The pixels in a mm of what is laid on the skin. A marker's cells are whole pixels at this."""
ANGLES = np.linspace(0, 2 * np.pi, 360, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


@dataclass(frozen=True)
class Scene:
    jpeg: bytes
    mask: Mask
    """At the size of a review copy, as an accepted label is."""
    area: float
    """In mm²."""
    size: tuple[int, int]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.jpeg)
        return path


def draw_scene(seed, beside=None, size=(4000, 3000), tilt=None, radius=None, field=None):
    """`beside` is `marker` (20 mm), `splint` (16 mm), `coin` (24 mm), `chequers` or nothing.

    `field` is the width that the photo takes in and `radius` the wound's, both in mm.
    """
    rng = np.random.default_rng(seed)
    field = field or rng.uniform(*(25, 70) if beside == "splint" else (180, 320))
    radius = rng.uniform(*(1, 3) if beside == "splint" else (5, 20)) if radius is None else radius
    camera = _camera(rng, size, field, rng.uniform(0, 35) if tilt is None else tilt)
    skin = np.array(SKINS[rng.integers(3)]) * rng.normal(1, 0.025, (45, 60, 1))
    pixels = cv2.resize(skin.clip(0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)

    waves = sum(rng.uniform(0, 0.2 / n) * np.cos(n * ANGLES + rng.uniform(0, 6)) for n in (2, 3, 5))
    wound = CIRCLE * radius * (1 + waves)[:, None]
    mask = _filled(cv2.perspectiveTransform(wound[None], camera)[0], size)
    flesh = sum(
        cv2.resize(rng.normal(0, 0.11, (n * 3, n * 4)).astype(np.float32), size)[mask]
        for n in (6, 30, 70)
    )
    pixels[mask] = np.outer(1 + flesh, (158, 40, 42)).clip(0, 255) + np.outer(
        flesh > 0.25, (0, 90, 50)
    )
    place = CIRCLE[rng.integers(len(CIRCLE))] * (radius + rng.uniform(20, 28))
    if beside:
        _lay(pixels, _thing(rng, beside), camera, place * (beside != "splint"), rng.uniform(0, 360))
    light = cv2.resize(rng.uniform(170, 255, (2, 2, 1)).repeat(3, 2).astype(np.uint8), size)
    pixels = cv2.multiply(pixels, light, scale=1 / 255)
    pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 + rng.uniform(0, 2.6) * size[0] / 4000)
    cv2.setRNGSeed(seed)
    grain = cv2.randn(np.empty(pixels.shape, np.int16), (0, 0, 0), (rng.uniform(1, 8),) * 3)
    jpeg = encode_jpeg(cv2.add(pixels, grain, dtype=cv2.CV_8U), int(rng.integers(60, 96)))
    area = cv2.contourArea(wound.astype(np.float32))
    return Scene(jpeg, resize_mask(mask, working_size(size)), area, size)


def marked_sample(seed, zoom=1):
    """A sample that the starter outlines, with a 20 mm marker. It has `zoom` times 60 px/cm."""
    pixels, mask = draw_sample(seed)
    pixels[400:560, 100:260] = np.pad(
        cv2.aruco.generateImageMarker(MARKERS, seed, 120), 20, constant_values=255
    )[..., None]
    size = round(800 * zoom), round(600 * zoom)
    return Scene(
        encode_jpeg(resize(pixels, size)),
        resize_mask(mask, working_size(size)),
        mask.sum() / 36,
        size,
    )


def _filled(outline, size):
    """The pixels that lie mostly inside an outline."""
    canvas = RendererAgg(*size, 72)
    (pen := canvas.new_gc()).set_linewidth(0)
    canvas.draw_path(pen, Path(outline), Affine2D().scale(1, -1).translate(0, size[1]), (0, 0, 0))
    return np.asarray(canvas.buffer_rgba())[..., 3] > 127


def _camera(rng, size, field, tilt):
    """The homography from mm on the skin to pixels, for a lens from a phone's wide one upwards."""
    focal, (across, down) = size[0] * rng.uniform(0.75, 1.5), CIRCLE[rng.integers(len(CIRCLE))]
    turn = cv2.Rodrigues(np.radians(tilt) * np.array([across, down, 0]))[0]
    shift = np.append(rng.uniform(-0.03, 0.03, 2), focal / size[0]) * field
    lens = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    return lens @ np.c_[turn[:, :2], shift]


def _thing(rng, kind):
    """An RGBA picture at `FINE`, 30 mm a side."""
    offsets = (np.arange(30 * FINE) + 0.5) / FINE - 15
    out, thing = np.hypot(offsets, offsets[:, None]), np.zeros((30 * FINE, 30 * FINE, 4), np.uint8)
    if kind == "splint":
        thing[:], thing[..., 3] = (205, 70, 30, 0), 255 * ((out > 5) & (out < 8))
    elif kind == "coin":
        thing[:], thing[..., 3] = (150, 160, 175, 0), 255 * (out < 12)
    else:
        ink = cv2.aruco.generateImageMarker(MARKERS, int(rng.integers(50)), 20 * FINE)
        if kind == "chequers":
            ink = np.kron(np.indices((5, 5)).sum(0) % 2, np.full((4 * FINE,) * 2, 255))
        thing[..., :3] = 30 + 0.8 * np.pad(ink, 5 * FINE, constant_values=255)[..., None]
        thing[..., 3] = 255
    return thing


def _lay(pixels, thing, camera, place, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    centred = np.array([[1, 0, 0.5 - len(thing) / 2], [0, 1, 0.5 - len(thing) / 2], [0, 0, FINE]])
    matrix = camera @ np.array([[cos, -sin, place[0]], [sin, cos, place[1]], [0, 0, 1]]) @ centred
    zoom = np.sqrt(abs(np.linalg.det(matrix / matrix[2, 2])))
    thing = cv2.GaussianBlur(thing, (0, 0), 0.3 / min(zoom, 1))
    matrix = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ matrix
    seen = cv2.warpPerspective(thing, matrix, pixels.shape[1::-1])
    where = seen[..., 3] > 0
    share = seen[where][:, 3:] / 255
    pixels[where] = (share * seen[where][:, :3] + (1 - share) * pixels[where]).round()
