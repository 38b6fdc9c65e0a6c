"""The home page's requests: where the work stands, the next round, and new photos."""

from functools import lru_cache, partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from ml_backend.errors import UserError
from ml_backend.files import scratch_folder
from ml_backend.photos.folders import relative_name
from ml_backend.photos.pictures import content_hash
from ml_backend.progress import silently
from round_manager.jobs.activity import current_activity
from round_manager.pages.button import NextButton
from round_manager.status.advice import TARGET, advise
from round_manager.status.summary import all_learnt, summarise
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State
from round_manager.workspace.intake import add_photos

MOST_NAME = 1000


def routes(workspace: Workspace, button: NextButton) -> APIRouter:
    router, ledger = APIRouter(), workspace.ledger

    @lru_cache(maxsize=1)
    def finished_before(round_number: int) -> list[int]:
        """The count at the end of the last round, if there was one. It takes every history."""
        last = ledger.rounds()[:round_number][-1:]
        return [summarise(ledger.histories(), row).finished for row in last]

    @lru_cache(maxsize=1)
    def learnt_by(_round: int, _revision: int) -> bool:
        return all_learnt(workspace, ledger.histories())

    def figures() -> dict[str, Any]:
        now, (states, waiting) = ledger.current_round(), ledger.tally()
        usable, finished = states.total() - states[State.EXCLUDED], states[State.FINISHED]
        trend = [*finished_before(now.number), finished]
        unsettled = states[State.DISPUTED] - waiting[State.DISPUTED]
        learnt = partial(learnt_by, now.number, ledger.revision())
        return {
            "revision": ledger.revision(),
            "round": now.number,
            "photos": usable,
            "finished": finished,
            "waiting": waiting.total(),
            "disputed": states[State.DISPUTED],
            "excluded": states[State.EXCLUDED],
            "queued": ledger.queued(),
            "learnt": finished < TARGET * usable or learnt(),
            "note": now.note,
            "advice": advise(trend, usable, waiting.total(), unsettled, learnt, on_page=True),
        }

    @router.get("/overview")
    def overview() -> dict[str, Any]:
        activity = current_activity(workspace) or ("Starting" if button.running.locked() else None)
        return {**figures(), "activity": activity, "failure": button.failure}

    @router.get("/queued")
    def queued() -> int:
        return ledger.queued()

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
            intake = add_photos(workspace, {name: path}, silently, complaints.append)
            row = None if complaints else ledger.photo(content_hash(path))
        if not row:
            raise UserError(" ".join(complaints).replace(str(path), name))
        remark = None
        if row.name != name and not ledger.settings().blind:
            renamed = f"Another photo is called {name}, so this one is {row.name}."
            remark = f"{name} is the same photo as {row.name}." if intake.known else renamed
        elif intake.known:
            remark = f"{name} is here already."
        return {"added": not intake.known, "remark": remark}

    return router
