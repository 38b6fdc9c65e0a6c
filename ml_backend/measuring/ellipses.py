"""Find the edges in a photo that may be circles, seen straight on or at a tilt."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml_backend.measuring.scales import Points
from ml_backend.photos.pictures import Pixels

type Floats = NDArray[np.floating]

LIGHTNESS = 0.35
"""Its weight beside colour, which glare and shadow change less."""
LEAST_RADIUS = 14
ROUNDEST_MISS = 0.72
"""The shorter axis as a share of the longer, below which a shape is passed over."""
ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
RAYS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)
STEP, WINDOW = 0.01, 4
"""A ray is sampled at this share of the radius, and an edge compares so many samples a side."""
WAVES = np.c_[np.ones(len(ANGLES)), RAYS, np.cos(2 * ANGLES), np.sin(2 * ANGLES)]
"""Their sums are the small changes of radius that leave an ellipse an ellipse."""
_CHOICES = (np.random.default_rng(0).random((400, 5)) * 0.8 + np.arange(5)) / 5
TRIALS = (((_CHOICES + np.arange(400)[:, None] / 400) % 1) * len(ANGLES)).astype(int)
"""Sets of five rays, spread around the circle."""
SOLUTIONS = WAVES @ np.linalg.inv(WAVES[TRIALS])


@dataclass(frozen=True)
class Ellipse:
    middle: Points
    """In pixels from the middle of the first one."""
    shape: Floats
    """The symmetric 2 x 2 matrix that takes the unit circle to it."""

    @classmethod
    def through(cls, points: Floats) -> Ellipse:
        middle, axes, degrees = cv2.fitEllipseDirect(points.astype(np.float32))
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        turn = np.array([[cos, -sin], [sin, cos]])
        return cls(np.array(middle), turn @ np.diag(axes) @ turn.T / 2)

    @property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.shape))))

    @property
    def roundness(self) -> float:
        shorter, longer = np.linalg.eigvalsh(self.shape)
        return float(shorter / longer) if longer > 0 else 0

    def times(self, factor: float) -> Ellipse:
        return Ellipse(self.middle, self.shape * factor)

    def points(self, radii: Floats) -> Points:
        """Rays x radii x 2. `radii` are shares of its own, the same for each ray or not."""
        return self.middle + (RAYS @ self.shape)[:, None] * radii[..., None]

    def radii_of(self, points: Points) -> Floats:
        """How far out each point lies: 1 on the edge."""
        return np.linalg.norm((points - self.middle) @ np.linalg.inv(self.shape), axis=-1)

    def gap(self, other: Ellipse) -> float:
        """The greatest distance from this edge to the other, as a share of the radius."""
        return float(np.abs(self.radii_of(other.points(np.ones(1))) - 1).max())


@dataclass(frozen=True)
class Edge:
    ellipse: Ellipse
    support: float
    """The share of rays whose strongest step is on the ellipse."""
    exact: float
    """The share whose step is on it as closely as a made object's."""
    step: Floats
    """The usual colour inside, less that outside."""

    @property
    def contrast(self) -> float:
        return float(np.linalg.norm(self.step))


class Picture:
    """A photo in Lab colours, at several sizes."""

    def __init__(self, pixels: Pixels) -> None:
        lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB).astype(np.float32) - np.array(
            [0, 128, 128], np.float32
        )
        lab[..., 0] *= LIGHTNESS * 100 / 255
        self.size, self._levels = np.array(lab.shape[1::-1]), [lab]
        while min(self._levels[-1].shape[:2]) > 200:
            self._levels.append(cv2.pyrDown(self._levels[-1]))

    def shows(self, points: Points) -> NDArray[np.bool_]:
        return np.asarray(((points >= 0) & (points <= self.size - 1)).all(-1))

    def around(self, ellipse: Ellipse, radii: Floats) -> Floats:
        """The colours at an ellipse's `points`."""
        level = int(np.clip(np.log2(ellipse.radius / 60), 0, len(self._levels) - 1))
        places = (ellipse.points(radii) / 2**level).astype(np.float32)
        return cv2.remap(
            self._levels[level], places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )

    def steps(self, ellipse: Ellipse, low: float, high: float) -> tuple[Floats, Floats]:
        """Radii from `low` to `high`, and on each ray the colour just inside less that outside."""
        radii = np.arange(low - WINDOW * STEP, high + (WINDOW + 0.5) * STEP, STEP)
        means = cv2.blur(self.around(ellipse, radii), (WINDOW, 1), anchor=(0, 0))
        return radii[WINDOW:-WINDOW], means[:, : -2 * WINDOW] - means[:, WINDOW + 1 : 1 - WINDOW]

    def rough_ellipses(self) -> list[Ellipse]:
        """Ellipses around the patches of one colour that are about round, the roundest first."""
        level = next((n for n, each in enumerate(self._levels) if max(each.shape) <= 640), 0)
        found: list[tuple[float, Ellipse]] = []
        for outline in _patches(cv2.GaussianBlur(self._levels[level], (0, 0), 1)):
            if len(hull := cv2.convexHull(outline)[:, 0]) < 8:
                continue
            area, edge = cv2.contourArea(hull), cv2.arcLength(hull, True)
            if area * 4**level < np.pi * LEAST_RADIUS**2 or 4 * np.pi * area < 0.9 * edge**2:
                continue
            ellipse = Ellipse.through(hull * 2**level)
            if ellipse.roundness > ROUNDEST_MISS:
                misses = np.abs(ellipse.radii_of(outline[:, 0] * 2**level) - 1)
                found.append((-float(np.mean(misses < 0.05)) * ellipse.radius**0.5, ellipse))
        return [ellipse for _, ellipse in sorted(found, key=lambda pair: pair[0])]

    def edge_near(self, ellipse: Ellipse) -> Edge | None:
        """The best edge within about a sixth of the radius, if it is round enough."""
        for span in (0.18, 0.1):
            radii, steps = self.steps(ellipse, 1 - span, 1 + span)
            usual = np.median(steps[:, np.abs(radii - 1) < 0.06].mean(1), 0)
            strength = steps @ usual / max(float(np.linalg.norm(usual)), 1e-6)
            seen = _summits(radii, strength)
            misses = np.abs((SOLUTIONS @ seen[TRIALS][..., None])[..., 0] - seen)
            best = misses[np.minimum(misses, 0.03).sum(1).argmin()]
            points = ellipse.points(seen[:, None])[:, 0]
            for _ in range(2):
                if np.count_nonzero(best < 0.025) < 10:
                    return None
                ellipse = Ellipse.through(points[best < 0.025])
                if ellipse.roundness < ROUNDEST_MISS or ellipse.radius < LEAST_RADIUS:
                    return None
                best = np.abs(ellipse.radii_of(points) - 1)
        on = (best < 0.025) & self.shows(points)
        exact = on & (best < 0.006 + 0.25 / ellipse.radius)
        step = np.median(self.steps(ellipse, 1, 1)[1][:, 0], 0)
        return Edge(ellipse, float(on.mean()), float(exact.mean()), step)


def _patches(lab: Floats) -> Iterator[NDArray[np.int32]]:
    """The outlines at many thresholds of each channel."""
    for channel in cv2.split(lab):
        for threshold in np.linspace(channel.min(), channel.max(), 14)[1:-1]:
            above = (channel > threshold).view(np.uint8)
            outlines = cv2.findContours(above, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
            yield from (outline for outline in outlines if len(outline) > 2 * LEAST_RADIUS)


def _summits(radii: Floats, strength: Floats) -> Floats:
    """The radius of each ray's strongest step, between samples."""
    top, rays = strength[:, 1:-1].argmax(1) + 1, np.arange(len(strength))
    before, peak, after = (strength[rays, top + n] for n in (-1, 0, 1))
    shift = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    return radii[top] + STEP * np.clip(shift, -1, 1)
