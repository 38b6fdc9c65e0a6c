"""A scale takes a photo's pixels to millimetres on the wound's plane."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Point = tuple[float, float]
"""Across, then down, from the corner of the upright original's first pixel."""
type Points = NDArray[np.float64]
"""Any number of points, with x and y on the last axis."""


class Source(StrEnum):
    """Where a scale came from. An earlier one wins over a later one."""

    REVIEWER = "reviewer"
    SHEET = "sheet"
    MARKER = "marker"
    RING = "ring"
    FIXED = "fixed"


@dataclass(frozen=True)
class Scale:
    source: Source
    matrix: tuple[float, ...]
    """The homography from pixels to mm, row by row."""
    outline: tuple[Point, ...] = ()
    """The marker's corners, points around the ring, or the ends of the reviewer's line."""
    length: float | None = None
    """The marker's side, the ring's diameter or the line's length."""
    reach: float | None = None
    """How far from its middle it can be trusted, in pixels. For a ring, that is up its slope."""
    hole: float | None = None
    """The diameter of a ring's hole, as a share of its own. A coin's is 0."""
    by: str | None = None
    """The reviewer who drew it."""

    @classmethod
    def even(cls, source: Source, pixels_per_cm: float) -> Scale:
        """The same scale all over the photo."""
        return cls(source, _enlargement(10 / pixels_per_cm))

    @classmethod
    def of_line(cls, start: Point, end: Point, length: float, by: str) -> Scale:
        """The scale by which a reviewer's line is `length` mm long."""
        matrix = _enlargement(length / float(np.hypot(*np.subtract(end, start))))
        return cls(Source.REVIEWER, matrix, (start, end), length, by=by)

    @property
    def middle(self) -> Points:
        return np.mean(self.outline or [(0.0, 0.0)], axis=0)

    @property
    def words(self) -> str:
        """What gave the scale, such as `16 mm ring`."""
        if self.length is None:
            origin = "from the sheet" if self.source == Source.SHEET else self.source
            return f"{self.pixels_per_cm(self.middle):.5g} px/cm, {origin}"
        return f"{self.length:g} mm {'line' if self.by else self.source}"

    def to_mm(self, points: ArrayLike) -> Points:
        return transformed(np.reshape(self.matrix, (3, 3)), points)

    def pixel_area(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        """The mm² that a pixel covers at each place. `x` and `y` are broadcast together."""
        matrix = np.reshape(self.matrix, (3, 3))
        depth = matrix[2, 0] * np.asarray(x) + (matrix[2, 1] * np.asarray(y) + matrix[2, 2])
        return np.abs(np.linalg.det(matrix) / (depth * depth * depth))

    def pixels_per_cm(self, place: Points) -> float:
        """The scale at one place, as the mean over all directions."""
        return float(10 / np.sqrt(self.pixel_area(*place)))


@dataclass(frozen=True)
class Candidates:
    """What may give a photo its scale. Which one does depends on where the wound is."""

    scales: tuple[Scale, ...] = ()
    doubt: str | None = None
    """Why there is none, where one was expected."""

    @classmethod
    def of_sheet(cls, pixels_per_cm: float) -> Candidates:
        return cls((Scale.even(Source.SHEET, pixels_per_cm),))


def tally(outcomes: Iterable[tuple[Scale | None, str | None]]) -> str:
    """Photos' scales or doubts, counted in a sentence. It is empty if there are neither."""
    counts = Counter(
        f"from the {scale.source}{' set-up' * (scale.source == Source.FIXED)}"
        if scale
        else doubt and f"with none, as {doubt}"
        for scale, doubt in outcomes
    )
    parts = (
        f"{count} {words or 'with none'}"
        for words, count in sorted(counts.items(), key=lambda pair: -pair[1])
    )
    return f"Scales: {'; '.join(parts)}." if any(counts) else ""


def transformed(matrix: NDArray[np.float64], points: ArrayLike) -> Points:
    """Points after a 3 x 3 homography."""
    moved = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]


def as_outline(points: Points) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.round(2).tolist())


def _enlargement(times: float) -> tuple[float, ...]:
    return (times, 0.0, 0.0, 0.0, times, 0.0, 0.0, 0.0, 1.0)
