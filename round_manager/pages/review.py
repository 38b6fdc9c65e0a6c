"""The review screen's requests: mend a label, see how a photo stands, set a photo aside."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from label_config.edits import Gesture, Step, with_gestures
from label_config.results import Result, stamp, write_label
from label_config.rle import ResultError
from ml_backend.errors import UserError
from round_manager.studio.content import stamp_of, version_seen
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.decisions import exclude, include
from round_manager.workspace.folder import Workspace
from round_manager.workspace.lookup import photo_with_id
from round_manager.workspace.records import PhotoRow, ProposalRow
from round_manager.workspace.verdicts import obstacle

MOST_STEPS = 5000
MOST_REASON = 200


class Mending(BaseModel):
    results: list[Result]
    """What is on screen."""
    gestures: list[Gesture] = Field(max_length=MOST_STEPS)
    """Those that led to it."""
    step: Step


def routes(workspace: Workspace, screen: StudioScreen) -> APIRouter:
    router, ledger = APIRouter(prefix="/photos/{photo}"), workspace.ledger

    def shown(photo: str, proposal: int) -> tuple[PhotoRow, ProposalRow]:
        row = photo_with_id(ledger, photo)
        if not (found := ledger.proposal(photo, proposal)):
            raise UserError("This proposal is not one of the workspace's. Reload the page.")
        return row, found

    @router.post("/proposals/{proposal}/steps")
    def mend(photo: str, proposal: int, asked: Mending) -> dict[str, Any]:
        row, found = shown(photo, proposal)
        outliner = workspace.outliner(row)
        step = asked.step.within(outliner.photo.size)
        try:
            results = workspace.task.mend(asked.results, step, asked.gestures, outliner)
        except ResultError as error:
            raise UserError(f"The label cannot be mended, as {error}. Reload the page.") from error
        gestures = [*asked.gestures, step.gesture]
        seen = version_seen(ledger.history(photo), found, asked.results)
        results = stamp(with_gestures(results, gestures), stamp_of(seen))
        return {"results": results, "gestures": gestures}

    @router.get("/proposals/{proposal}")
    def standing(photo: str, proposal: int, reviewer: str) -> dict[str, Any]:
        """What a task does not say. The labels of a dispute begin with the proposal's own."""
        (row, found), history = shown(photo, proposal), ledger.history(photo)
        labels = {each.digest: each for each in [found.label, *history.splits] if each}
        dispute = [
            {
                "results": stamp(write_label(workspace.working_label(row, label)), stamp_of(found)),
                "by": history.accepted_by(label),
            }
            for label in labels.values()
            if found.judge
        ]
        closed = obstacle(history, found, reviewer)
        return {"dispute": dispute, "aside": history.exclusion, "obstacle": closed}

    @router.put("/exclusion")
    def set_aside(
        photo: str, reason: Annotated[str, Body(embed=True, min_length=1, max_length=MOST_REASON)]
    ) -> None:
        exclude(ledger, photo_with_id(ledger, photo).id, reason)
        screen.sync()

    @router.delete("/exclusion")
    def bring_back(photo: str) -> None:
        include(ledger, photo_with_id(ledger, photo).id)

    return router
