"""Lay out line charts, in the units of the SVG that the template draws."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]
Tick: TypeAlias = tuple[float, str]

LEFT, TOP, HEIGHT = 52, 14, 136
"""Of the plotted area."""
INSET = 26


@dataclass(frozen=True)
class Chart:
    title: str
    points: list[Point]
    across: list[Tick]
    up: list[Tick]
    width: int
    left: int = LEFT
    bottom: int = TOP + HEIGHT


def line_chart(
    title: str,
    points: Sequence[Point],
    across: Mapping[float, str],
    *,
    top: float | None = None,
    unit: str = "",
    width: int = 320,
) -> Chart:
    """Lay out a chart. `across` names places on the x axis, and y runs from 0 to `top`."""
    xs, ticks = [*across, *(x for x, _ in points)], _ticks(top or max(y for _, y in points))
    x_of = _scale(min(xs), max(xs), LEFT + INSET, width - INSET - 16)
    y_of = _scale(0, ticks[-1], TOP + HEIGHT, TOP)
    return Chart(
        title,
        [(x_of(x), y_of(y)) for x, y in points],
        [(x_of(x), text) for x, text in across.items()],
        [(y_of(y), (f"{y / 1000:,g}k" if y >= 10_000 else f"{y:,g}") + unit) for y in ticks],
        width,
    )


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to at least `highest`."""
    highest = highest if highest > 0 else 1
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(n * power for n in (1, 2, 2.5, 5, 10, 20) if 4 * n * power >= highest)
    return [step * n for n in range(math.ceil(highest / step) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    def place(value: float) -> float:
        share = (value - low) / (high - low) if high > low else 0.5
        return round(start + share * (end - start), 1)

    return place
