"""Find a splint, sticker or coin. A round wound or a splint's hole must not pass for one."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import maximum_filter1d

from label_config.shapes import Size
from ml_backend.measuring.ellipses import Edge, Ellipse, Picture
from ml_backend.measuring.scales import Candidates, Points, Scale, Source, as_outline
from ml_backend.photos.pictures import Pixels

MOST_SEEDS, MOST_RINGS = 24, 8
LEAST_CONTRAST = 5.5
"""In Lab units. Wounds' own edges are mostly fainter."""
LEAST_SUPPORT, LEAST_JOINT_SUPPORT = 0.5, 1.25
"""Of each edge of a splint, and of both together. Film and sutures hide the rest."""
SOLID_SUPPORT, SOLID_EXACT, SOLID_RADIUS = 0.9, 0.75, 20
"""What one edge alone needs."""
HOLES = 0.35, 0.85
"""The least and the most that a hole's diameter may be of its ring's."""
MOST_OFFSET = 0.1
"""Between a ring's edges, once the inner is enlarged to the outer, as a share of the radius."""
SAME = 0.25
"""Edges that lie closer than this share of the radius are readings of one object."""
MOST_SPREAD = 0.045
"""Between the radii of two good readings."""
LEAST_IN_VIEW = 0.9
MOST_ERROR = 0.1
"""Of an area, from perspective, through a lens that is as long as the photo is wide."""
ONE = np.ones(1)


@dataclass(frozen=True)
class _Ring:
    outer: Edge
    inner: Edge | None = None

    @property
    def merit(self) -> float:
        if not self.inner:
            return self.outer.support
        return self.outer.support + self.inner.support - 3 * _offset(self.outer, self.inner)


def find_rings(pixels: Pixels, size: Size, diameter: float) -> Candidates:
    """The scale of each ring or disc in a photo at working size, whose original has `size`."""
    picture = Picture(pixels)
    edges = _edges(picture)
    rings = [_Ring(*pair) for pair in product(edges, edges) if _are_one_ring(*pair)]
    rings += [_Ring(edge) for edge in edges if _is_disc(edge)]
    distinct = _distinct(rings)
    if not (whole := [ring for ring in distinct if _is_whole(picture, ring)]):
        return Candidates(doubt="the ring is not seen whole" if rings else "no ring was found")
    if len(whole) > MOST_RINGS:
        return Candidates(doubt="the photo has a pattern of circles")
    if any(_is_rival(other, ring) for ring in whole for other in rings):
        return Candidates(doubt="the ring's edge is not clear")
    zoom = np.divide(size, picture.size)
    return Candidates(tuple(_scale(ring, zoom, max(size), diameter) for ring in whole))


def _edges(picture: Picture) -> list[Edge]:
    """The clear edges of round patches, and any that run around or within the best of them."""
    seeds: list[Ellipse] = []
    for rough in picture.rough_ellipses():
        if len(seeds) < MOST_SEEDS and all(seed.gap(rough) > 0.06 for seed in seeds):
            seeds.append(rough)
    edges = _clear(picture, seeds)
    others = [
        edge.ellipse.times(_turning_back(picture, edge, *span)[0])
        for edge in edges[:4]
        for span in (HOLES, (1 / HOLES[1], 1 / HOLES[0]))
    ]
    return edges + _clear(picture, others)


def _clear(picture: Picture, seeds: list[Ellipse]) -> list[Edge]:
    edges = filter(None, map(picture.edge_near, seeds))
    clear = (e for e in edges if e.contrast >= LEAST_CONTRAST and e.support >= LEAST_SUPPORT)
    return sorted(clear, key=lambda edge: -edge.support)


def _turning_back(picture: Picture, edge: Edge, low: float, high: float) -> tuple[float, float]:
    """The radius at which an edge's step is most undone, and on what share of the rays in view."""
    radii, steps = picture.steps(edge.ellipse, low, high)
    shown = picture.shows(edge.ellipse.points(radii + 0.04))
    undone = np.clip(-steps @ edge.step / edge.contrast**2, 0, 1) * shown
    rays = np.maximum(shown.sum(0), len(shown) / 4)
    best = int((undone.sum(0) / rays).argmax())
    share = (maximum_filter1d(undone, 13)[:, best] > 0.35).sum() / rays[best]
    return float(radii[best]), float(share)


def _offset(outer: Edge, inner: Edge) -> float:
    return outer.ellipse.gap(inner.ellipse.times(outer.ellipse.radius / inner.ellipse.radius))


def _are_one_ring(outer: Edge, inner: Edge) -> bool:
    return (
        HOLES[0] <= inner.ellipse.radius / outer.ellipse.radius <= HOLES[1]
        and outer.support + inner.support >= LEAST_JOINT_SUPPORT
        and float(outer.step @ inner.step) < -0.2 * outer.contrast * inner.contrast
        and _offset(outer, inner) <= MOST_OFFSET
    )


def _is_disc(edge: Edge) -> bool:
    big = edge.ellipse.radius >= SOLID_RADIUS
    return big and edge.support >= SOLID_SUPPORT and edge.exact >= SOLID_EXACT


def _distinct(rings: list[_Ring]) -> list[_Ring]:
    """The best reading of each object, less those that are a part of another."""
    best: list[_Ring] = []
    for ring in sorted(rings, key=lambda ring: -ring.merit):
        if all(kept.outer.ellipse.gap(ring.outer.ellipse) > SAME for kept in best):
            best.append(ring)
    return [ring for ring in best if not any(_holds(other, ring) for other in best)]


def _is_rival(other: _Ring, ring: _Ring) -> bool:
    """Whether another reading of a ring is nearly as good, and gives another size."""
    ours, theirs = ring.outer.ellipse, other.outer.ellipse
    differs = abs(theirs.radius / ours.radius - 1) > MOST_SPREAD
    return differs and ours.gap(theirs) <= SAME and other.merit > ring.merit - 0.1


def _holds(whole: _Ring, part: _Ring) -> bool:
    inside = whole.outer.ellipse.radii_of(part.outer.ellipse.points(ONE)).max() < 0.98
    return bool(inside and (whole.inner or _offset(whole.outer, part.outer) <= MOST_OFFSET))


def _is_whole(picture: Picture, ring: _Ring) -> bool:
    """Whether its edge is in view, and cannot be the hole of a ring that is cut off or covered."""
    edge, ellipse = ring.outer, ring.outer.ellipse
    if picture.shows(ellipse.points(ONE)).mean() < LEAST_IN_VIEW:
        return False
    if _turning_back(picture, edge, 1 / HOLES[1], 1 / HOLES[0])[1] > 0.6:
        return False
    if ring.inner and np.linalg.norm(edge.step + ring.inner.step) < 0.5 * edge.contrast:
        return True  # The same skin shows inside it and outside.
    colours = np.median(picture.around(ellipse, np.array([0.9, 1.1])), 0)
    inside, outside = np.hypot(colours[:, 1], colours[:, 2])
    return bool(inside > outside or picture.shows(ellipse.points(1.8 * ONE)).mean() > 0.5)


def _scale(ring: _Ring, zoom: Points, focal_length: float, diameter: float) -> Scale:
    """The scale that makes the ring a circle again, which undoes a tilt but not perspective."""
    ellipse, matrix = ring.outer.ellipse, np.eye(3)
    middle = (ellipse.middle + 0.5) * zoom
    matrix[:2, :2] = np.linalg.inv(zoom[:, None] * ellipse.shape) * diameter / 2
    matrix[:2, 2] = -matrix[:2, :2] @ middle
    outline = as_outline((ellipse.points(ONE)[::2, 0] + 0.5) * zoom)
    hole = ring.inner.ellipse.radius / ellipse.radius if ring.inner else 0
    slope = max(ellipse.roundness**-2 - 1, 1e-6) ** 0.5
    reach = MOST_ERROR * focal_length / (3 * slope)  # An area goes with the cube of the depth.
    return Scale(Source.RING, tuple(matrix.ravel().tolist()), outline, diameter, reach, hole)
