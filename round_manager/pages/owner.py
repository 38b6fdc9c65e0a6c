"""What only the owner's account may ask: an invitation, a judge, the report and exports."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Header, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from ml_backend.errors import UserError
from ml_backend.files import scratch_folder
from ml_backend.progress import silently
from round_manager.exports.dataset import export
from round_manager.exports.formats import Format
from round_manager.exports.splits import Split
from round_manager.report.page import REPORT, write_report
from round_manager.studio.marker import OWNER
from round_manager.studio.people import invitation, settle
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace


def _require_owner(owner: Annotated[bool, Header(alias=OWNER)] = False) -> None:
    if not owner:
        raise UserError("Only the owner's account can do this. Ask whoever set up the review.")


def routes(workspace: Workspace, screen: StudioScreen) -> APIRouter:
    router = APIRouter(dependencies=[Depends(_require_owner)])

    @router.get("/choices")
    def choices() -> dict[str, Any]:
        formats = sorted(Format, key=lambda form: form != workspace.task.export_format)
        return {"reviewers": sorted(screen.client.users().values()), "formats": formats}

    @router.get("/invitation")
    def invite() -> str:
        return invitation(workspace, screen.client)

    @router.put("/judge")
    def judge(reviewer: Annotated[str, Body(embed=True)]) -> int:
        return settle(workspace, screen, reviewer)

    @router.get("/report")
    def report() -> Response:
        screen.sync()
        with scratch_folder(workspace.root, "export") as folder:
            page = write_report(workspace, folder / REPORT, synced=True).read_bytes()
        return Response(page, media_type="application/octet-stream")

    @router.get("/export")
    def exported(form: Format, split: str = "", pseudonyms: bool = False) -> Response:
        """The export as a zip. What the command would warn of is in `NOTES.txt`."""
        parts, notes = Split.parse(split, 0) if split else None, list[str]()
        screen.sync()
        with ExitStack() as stack:
            out = stack.enter_context(scratch_folder(workspace.root, "export")) / "export"
            export(workspace, out, silently, notes.append, form, parts, pseudonyms)
            if notes and not pseudonyms:  # A note may name a photo.
                (out / "NOTES.txt").write_text("\n".join(notes), "utf-8")
            archive = Path(shutil.make_archive(str(out), "zip", out))
            return FileResponse(archive, background=BackgroundTask(stack.pop_all().close))

    return router
