"""Find ArUco markers, and fit each one's homography to all its edges at full resolution."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares

from ml_backend.measuring.scales import Candidates, Points, Scale, Source, as_outline, transformed
from ml_backend.photos.pictures import Pixels

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
CELLS = 6
"""Along a side, with the black border."""
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * CELLS / 2
LEAST_SIDE = 36
"""In pixels."""
MOST_TILT = 50
MOST_BEND = 0.035
"""How far edges may lie from a flat marker's, as the root mean square in cells."""
MOST_ERROR = 0.025
"""The standard error of an area at the end of a marker's reach."""
LEAST_SCATTER = 0.1
"""In pixels. Edges that agree better than this still share errors of that size."""


def pattern(number: int) -> NDArray[np.bool_]:
    """A marker's cells, true where they are white."""
    return np.asarray(cv2.aruco.generateImageMarker(DICTIONARY, number, CELLS) > 0)


def find_markers(pixels: Pixels, side: float) -> Candidates:
    """The scale of each sound marker in a photo at full size, whose side is `side` mm."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    fits = [_fit(grey, corners, number, side) for corners, number in _detect(grey)]
    if scales := tuple(fit for fit in fits if isinstance(fit, Scale)):
        return Candidates(scales)
    return Candidates(doubt=str(fits[0]) if fits else "no marker was found")


def _detect(grey: NDArray[np.uint8]) -> list[tuple[Points, int]]:
    """Rough corners and ids, from the smallest copy that shows any. Blur hides them in others."""
    options = cv2.aruco.DetectorParameters()
    options.errorCorrectionRate = 0
    copies = [grey]
    while max(copies[-1].shape) > 1280 and min(copies[-1].shape) > 2 * LEAST_SIDE:
        copies.append(cv2.resize(copies[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    for halvings, copy in reversed(list(enumerate(copies))):
        options.minMarkerPerimeterRate = 2 * LEAST_SIDE / max(copy.shape)
        found, numbers, _ = cv2.aruco.ArucoDetector(DICTIONARY, options).detectMarkers(copy)
        if found:
            corners = [(each[0] + 0.5) * 2**halvings for each in found]
            return list(zip(corners, numbers.ravel().tolist(), strict=True))
    return []


def _fit(grey: NDArray[np.uint8], corners: Points, number: int, side: float) -> Scale | str:
    """One marker's scale, or why it gives none."""
    middle, lengths = corners.mean(0), np.hypot(*(corners - np.roll(corners, 1, 0)).T)
    cell = lengths.mean() / CELLS
    if lengths.min() < LEAST_SIDE:
        return "the marker is too small in the photo"
    near = np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, cell]]) / cell
    rough = cv2.getPerspectiveTransform(
        transformed(near, corners).astype(np.float32), CORNERS.astype(np.float32)
    )
    places, normals = _edges(number)
    terms = np.append(rough.ravel()[:8], 0)
    for _ in range(2):
        seen = _crossings(grey, np.linalg.inv(_matrix(terms) @ near), places, normals)
        data = transformed(near, seen), places, normals
        fit = least_squares(_misses, terms, loss="soft_l1", f_scale=0.02, args=data)
        terms = fit.x
    scatter = float(np.sqrt(np.mean(fit.fun**2)))
    if scatter > MOST_BEND + 0.15 / cell:
        return "the marker is bent, blurred or partly covered"
    squeeze = np.linalg.svd(_matrix(terms)[:2, :2], compute_uv=False)
    if squeeze[1] / squeeze[0] < np.cos(np.radians(MOST_TILT)):
        return f"the marker is tilted by over {MOST_TILT} degrees"
    # An area goes with the cube of the depth, and the depth with the last row of the matrix.
    spread = np.linalg.eigvalsh(np.linalg.inv(fit.jac.T @ fit.jac)[6:8, 6:8])[-1] ** 0.5
    error = 3 * spread * max(scatter, LEAST_SCATTER / cell)
    halfway_to_horizon = 0.5 / max(np.hypot(*terms[6:8]), 1e-9)
    reach = min(MOST_ERROR / error, halfway_to_horizon) * cell
    to_cells = _matrix(terms) @ near
    matrix = np.diag([side / CELLS, side / CELLS, 1]) @ to_cells
    outline = as_outline(transformed(np.linalg.inv(to_cells), CORNERS))
    return Scale(Source.MARKER, tuple(matrix.ravel().tolist()), outline, side, float(reach))


def _matrix(terms: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.append(terms[:8], 1).reshape(3, 3)


def _misses(terms: NDArray[np.float64], seen: Points, places: Points, normals: Points) -> Any:
    """How far each edge is off, in cells. The last term is how far ink and blur move them all."""
    return ((transformed(_matrix(terms), seen) - places) * normals).sum(1) - terms[8]


def _edges(number: int) -> tuple[Points, Points]:
    """Places on every edge, in cells from the middle, and the way from black to white at each."""
    white = np.pad(pattern(number), 1, constant_values=True).astype(int)
    places, normals = [], []
    for flip, cells in ((1, white), (-1, white.T)):
        steps = np.diff(cells, axis=1)
        for row, column in np.argwhere(steps):
            for along in (0.35, 0.5, 0.65):
                places.append((column, row - 1 + along)[::flip])
                normals.append((steps[row, column], 0)[::flip])
    return np.array(places) - CELLS / 2, np.array(normals, float)


def _crossings(
    grey: NDArray[np.uint8], to_photo: NDArray[np.float64], places: Points, normals: Points
) -> Points:
    """Where in the photo each edge is halfway from its black to its white."""
    across, along = np.linspace(-0.4, 0.4, 49), np.linspace(-0.06, 0.06, 7)
    lines = places[:, None] + across[:, None] * normals[:, None]
    strips = lines[:, :, None] + along[:, None] * normals[:, None, None, ::-1]
    x, y = np.moveaxis(transformed(to_photo, strips) - 0.5, -1, 0)
    profiles = map_coordinates(grey, [y, x], float, order=1, mode="nearest").mean(2)
    black, white = profiles[:, :6].mean(1, keepdims=True), profiles[:, -6:].mean(1, keepdims=True)
    share = (profiles - black) / np.maximum(white - black, 1)
    shift = (0.5 - np.clip(2 * share - 0.5, 0, 1).mean(1)) * len(across) * np.diff(across)[0]
    return transformed(to_photo, places + shift[:, None] * normals)
