"""The gallery's requests: a page of photos, a picture of each, and reopening one."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from ml_backend.photos.outlines import ACCEPTED, TURNED_DOWN
from ml_backend.photos.pictures import encode_jpeg
from round_manager.report.pictures import draw_label, small_copy
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.decisions import reopen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.lookup import photo_with_id
from round_manager.workspace.scales import Scales

PAGE = 48


def routes(workspace: Workspace, screen: StudioScreen) -> APIRouter:
    router, ledger = APIRouter(prefix="/photos"), workspace.ledger

    @router.get("")
    def photos(
        state: State | None = None,
        patient: str | None = None,
        page: Annotated[int, Query(ge=0, le=10**6)] = 0,
    ) -> dict[str, Any]:
        blind = ledger.settings().blind  # A patient's id may tell as much as a file's name.
        found = ledger.photos_in(state, None if blind else patient)
        pages = max((len(found) - 1) // PAGE + 1, 1)
        page = min(page, pages - 1)
        histories = map(ledger.history, found[page * PAGE : (page + 1) * PAGE])
        return {
            "count": len(found),
            "page": page,
            "pages": pages,
            "patients": [] if blind else ledger.patients(),
            "photos": [_card(workspace, each) for each in histories],
        }

    @router.get("/{photo}/picture")
    def picture(photo: str) -> Response:
        history = ledger.history(photo_with_id(ledger, photo).id)
        pixels = small_copy(workspace, photo)
        if label := history.latest_label:
            draw_label(workspace, pixels, label, ACCEPTED if history.finish else TURNED_DOWN)
        return Response(encode_jpeg(pixels, quality=80), media_type="image/jpeg")

    @router.post("/{photo}/reopen")
    def reopen_photo(photo: str) -> None:
        screen.sync()
        reopen(ledger, photo_with_id(ledger, photo).id)
        screen.sync()

    return router


def _card(workspace: Workspace, history: History) -> dict[str, Any]:
    label, queued = history.latest_label, history.is_due(workspace.ledger.current_round().number)
    words = label and workspace.task.words(workspace.ledger.label(label))
    if not words and Scales(workspace).is_missing(history.photo.id):
        words = "no scale"
    if history.exclusion is not None:
        standing = f"Set aside: {history.exclusion}"
    elif history.finish:
        standing = f"Finished, {history.finish.label.method}"
    elif history.state == State.DISPUTED:
        standing = "Disputed"
    else:
        standing = "Waiting for review" if history.waiting or queued else "Left for the next round"
    return {
        "id": history.photo.id,
        "name": workspace.name_of(history.photo),
        "caption": f"{standing} ({words})" if words else standing,
        "version": f"{label.id if label else 0}-{bool(history.finish)}",
        "reopens": history.state != State.OPEN or not (history.waiting or queued),
    }
