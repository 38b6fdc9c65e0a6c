"""A page of markers to print at true size."""

import io
from itertools import product

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from ml_backend.errors import UserError
from ml_backend.measuring.markers import CELLS, pattern

PAGE = 210, 297
"""A4, in mm."""
LEFT, TOP, WIDTH, HEIGHT = 15, 48, 180, 215
"""The part that holds markers, which US Letter has too."""
BAR = 100
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
SMALLEST, LARGEST, IDS = 5, 120, 50


def marker_page(side: float) -> Figure:
    """As many markers as fit, each with a white margin to cut around, below a bar of 100 mm."""
    if not SMALLEST <= side <= LARGEST:
        raise UserError(
            f"A printed marker's side is from {SMALLEST} to {LARGEST} mm, not {side:g}."
        )
    figure = Figure(np.divide(PAGE, 25.4).tolist())
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE[0]), ylim=(PAGE[1], 0))
    page.set_axis_off()
    page.text(LEFT, 22, f"Wound Rounds markers, for --scale marker:{side:g}mm", size=13)
    advice = "Print at 100% (actual size), on matt paper. Cut on the grey lines."
    page.text(LEFT, 28, f"{advice} Lay one flat beside the wound, at its height.", size=8.5)
    page.add_patch(Rectangle((LEFT, 33), BAR, 2.5, color="black", linewidth=0))
    page.text(LEFT, 40.5, f"This bar must measure {BAR} mm. If it does not, print again.", size=8.5)
    margin = max(side / 4, 4)
    tile = side + 2 * margin
    places = product(range(int(HEIGHT / tile)), range(int(WIDTH / tile)))
    for number, (row, column) in enumerate(places):
        x, y = LEFT + column * tile, TOP + row * tile
        page.add_patch(Rectangle((x, y), tile, tile, fill=False, color="0.75", linewidth=0.3))
        cells = np.argwhere(~pattern(number % IDS))[:, None, ::-1] + SQUARE
        ink = Path.make_compound_path_from_polys(cells * side / CELLS + (x + margin, y + margin))
        page.add_patch(PathPatch(ink, color="black", linewidth=0, snap=False))
        page.text(x + tile / 2, y + tile - 0.6, f"{side:g} mm", size=4.5, ha="center", color="0.4")
    return figure


def marker_pdf(side: float) -> bytes:
    marker_page(side).savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()
