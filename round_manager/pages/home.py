"""The home page's requests: where the work stands, the next round, and new photos."""

from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from ml_backend.errors import UserError
from ml_backend.files import scratch_folder
from ml_backend.photos.folders import relative_name
from ml_backend.photos.pictures import content_hash
from ml_backend.progress import silently
from round_manager.jobs.activity import current_activity
from round_manager.jobs.request import open_request
from round_manager.pages.button import NextButton
from round_manager.status.advice import advise
from round_manager.status.summary import status
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State
from round_manager.workspace.intake import add_photos

MOST_NAME = 1000


def routes(workspace: Workspace, button: NextButton) -> APIRouter:
    router, ledger = APIRouter(), workspace.ledger

    @lru_cache(maxsize=1)
    def figures(revision: int, round_number: int, _count: int) -> dict[str, Any]:
        now = status(workspace)
        usable, trend = now.photos - len(now.excluded), [row.finished for row in now.rounds]
        disputed = map(ledger.history, ledger.photos_in(State.DISPUTED))
        unsettled = sum(not each.waiting for each in disputed)
        return {
            "revision": revision,
            "round": round_number,
            "photos": usable,
            "finished": now.finished,
            "waiting": now.waiting,
            "disputed": len(now.disputed),
            "excluded": len(now.excluded),
            "preparing": len(ledger.due(round_number)),
            "note": now.rounds[-1].note,
            "advice": advise(trend, usable, now.waiting, unsettled, on_page=True),
        }

    @router.get("/overview")
    def overview() -> dict[str, Any]:
        busy, request = button.running.locked(), open_request(workspace)
        activity = current_activity(workspace) or ("Starting" if busy else None)
        failure = button.failure
        if request and request.state == "waiting":
            activity = activity or "Waiting for a worker"
        elif request and request.state == "failed":
            failure = failure or request.message
        now = figures(ledger.revision(), ledger.current_round().number, ledger.photo_count())
        return {**now, "activity": activity, "failure": failure}

    @router.post("/rounds")
    def next_round() -> None:
        button.press()

    @router.post("/photos")
    def add(
        name: Annotated[str, Query(max_length=MOST_NAME)], content: Annotated[bytes, Body()] = b""
    ) -> dict[str, Any]:
        """Take one photo in. The answer says so if it was here already, or has been renamed."""
        name, complaints = relative_name(name), list[str]()
        with scratch_folder(workspace.root, "upload") as folder:
            (path := folder / "photo").write_bytes(content)
            intake = add_photos(workspace, {name: path}, {}, silently, complaints.append)
            row = None if complaints else ledger.photo(content_hash(path))
        if not row:
            raise UserError(" ".join(complaints).replace(str(path), name))
        if intake.known:
            return {"added": False, "remark": f"{name} is here already: {workspace.name_of(row)}."}
        renamed = f"Another photo is called {name}, so this one is {row.name}."
        blind = ledger.settings().blind
        return {"added": True, "remark": None if row.name == name or blind else renamed}

    return router
