"""Line charts as SVG, each of a width whose words can be read on a phone."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

type Point = tuple[float, float]

WIDTH, HEIGHT = 350, 235
"""In the SVG's units, of which a letter has 12."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b07a00", "#56b4e9", "#1c2733")
"""Most people who are colour-blind tell these apart."""
SHAPES = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 12,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa5b0",
    "grid.color": "#e4e9ee",
    "ytick.left": False,
}
_STYLING = threading.Lock()
"""A style holds for the whole process."""


@dataclass(frozen=True)
class Key:
    """How one thing is drawn, and what the legend calls it."""

    number: int = 0
    name: str = ""

    @property
    def colour(self) -> str:
        return COLOURS[self.number % len(COLOURS)]

    @property
    def marker(self) -> str:
        return list(SHAPES)[self.number % len(SHAPES)]

    @property
    def sign(self) -> str:
        return SHAPES[self.marker]


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    key: Key = Key()
    spreads: Sequence[float | None] = ()
    """For each point, how far its bar reaches either way."""
    thin: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    lines: Sequence[Line]
    x_name: str = ""
    unit: str = ""
    top: float | None = None
    """The y axis reaches this, and 0."""

    @property
    def legend(self) -> list[Key]:
        return sorted({line.key for line in self.lines if line.key.name}, key=lambda k: k.number)

    @property
    def svg(self) -> Markup:
        """It holds none of the user's words, which the page writes around it."""
        with _STYLING, style.context(STYLE, after_reset=True):
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            self._figure().savefig(file := io.StringIO(), format="svg", metadata=unsigned)
        return Markup("<svg" + file.getvalue().partition("<svg")[2])

    def _figure(self) -> Figure:
        figure = Figure((WIDTH / 72, HEIGHT / 72), layout="constrained")
        axes = figure.add_subplot(xlabel=self.x_name)
        for line in self.lines:
            xs, ys = np.transpose(line.points)
            size = 0 if len(xs) > 40 else 2.5 if line.thin else 4.5
            width, colour = 1 if line.thin else 2, line.key.colour
            axes.plot(xs, ys, marker=line.key.marker, color=colour, linewidth=width, ms=size)
            if line.spreads:
                spreads = np.array(line.spreads, float)
                axes.errorbar(xs, ys, spreads, fmt="none", color=colour, alpha=0.55, capsize=2.5)
        axes.update_datalim([(0, 0), (0, self.top or 0)], updatex=False)
        axes.autoscale_view()
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        axes.yaxis.set_major_formatter(lambda y, _: f"{round(y, 9) + 0:,.9g}{self.unit}")
        axes.xaxis.set_major_locator(
            MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
        return figure
