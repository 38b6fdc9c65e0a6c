"""The review screen's requests about a photo's scale. None of them touches a label."""

import math
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote

import numpy as np
from fastapi import APIRouter, Body, Header
from pydantic import BaseModel, Field, FiniteFloat

from label_config.results import Result
from label_config.rle import ResultError
from label_config.shapes import empty_mask
from ml_backend.errors import UserError
from ml_backend.measuring.scales import Scale, Source, as_outline
from ml_backend.measuring.sizes import Measurement, measure
from ml_backend.measuring.units import area_words, read_length
from ml_backend.photos.pictures import working_size
from round_manager.studio.marker import REVIEWER
from round_manager.workspace.folder import Workspace
from round_manager.workspace.lookup import photo_with_id
from round_manager.workspace.records import PhotoRow
from round_manager.workspace.scales import Scales, Scaling

SHORTEST_LINE = 20
"""In the review copy's pixels."""
Reviewer = Annotated[str, Header(alias=REVIEWER)]


class Line(BaseModel):
    ends: tuple[tuple[FiniteFloat, FiniteFloat], tuple[FiniteFloat, FiniteFloat]]
    """On the review copy."""
    length: str = Field(max_length=100)


def routes(workspace: Workspace) -> APIRouter:
    router, ledger, scales = (
        APIRouter(prefix="/photos/{photo}"),
        workspace.ledger,
        Scales(workspace),
    )

    @router.post("/measurement")
    def measured(photo: str, results: Annotated[list[Result], Body(embed=True)]) -> dict[str, Any]:
        """The size of what is on screen, and the scale to draw."""
        row, candidates = photo_with_id(ledger, photo), scales.candidates(photo)
        found, size = Measurement(doubt=candidates.doubt), working_size(row.size)
        if candidates.scales:
            label = empty_mask(size)
            with suppress(ResultError):  # The screen itself says what is wrong with such a label.
                label = workspace.task.read_edit(results, size, None, True).label
            found = measure(label, row.size, candidates)
        outline = np.reshape(found.scale.outline if found.scale else (), (-1, 2))
        return {
            "words": _words(found, workspace.task.has_masks),
            "outline": as_outline(outline / _zoom(row)),
            "source": found.scale and found.scale.source,
            "refused": bool(scales.scaling(photo).refused),
        }

    @router.put("/line")
    def draw_line(photo: str, line: Line, reviewer: Reviewer) -> None:
        row, length, ends = (
            photo_with_id(ledger, photo),
            read_length(line.length),
            np.array(line.ends),
        )
        if (ends < -1).any() or (ends > np.add(working_size(row.size), 1)).any():
            raise UserError("The line runs off the photo. Drag between two marks of the ruler.")
        if math.dist(*line.ends) < SHORTEST_LINE:
            raise UserError("That line is too short to give a scale. Drag along more of the ruler.")
        start, end = as_outline(ends * _zoom(row))
        drawn = Scale.of_line(start, end, length, by := unquote(reviewer))
        scales.add_scaling(photo, by, Scaling(line=drawn, refused=scales.scaling(photo).refused))

    @router.post("/refusals")
    def refuse(photo: str, source: Annotated[Source, Body(embed=True)], reviewer: Reviewer) -> None:
        """Refuse the scale that was on screen. The next best, if any, takes its place."""
        before = scales.scaling(photo_with_id(ledger, photo).id)
        after = Scaling(line=before.line, refused=sorted({*before.refused, source}))
        if source == Source.REVIEWER:
            after = Scaling(refused=before.refused)
        scales.add_scaling(photo, unquote(reviewer), after)

    @router.delete("/refusals")
    def restore(photo: str, reviewer: Reviewer) -> None:
        line = scales.scaling(photo_with_id(ledger, photo).id).line
        scales.add_scaling(photo, unquote(reviewer), Scaling(line=line))

    return router


def _zoom(row: PhotoRow) -> Any:
    """The original's pixels in one of the review copy's, across and down."""
    return np.divide(row.size, working_size(row.size))


def _words(found: Measurement, masked: bool) -> str:
    if not found.scale:
        return f"No scale: {found.doubt}" if found.doubt else ""
    area = f"{'' if masked else 'Boxes: '}{area_words(found.area_mm2)} · " if found.area_mm2 else ""
    return f"{area}Scale: {found.scale.words}"
