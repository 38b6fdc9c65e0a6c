"""What only the owner's account may ask: invitations, a judge, the study and what comes out."""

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
from round_manager.sheets.study import Study
from round_manager.sheets.writer import encode_sheet
from round_manager.studio.marker import OWNER
from round_manager.studio.people import invitation, settle
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import describe_workspace

FILE = "application/octet-stream"
USUAL_SIDE = 20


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

    @router.get("/sheet")
    def sheet_to_fill_in() -> Response:
        return Response(encode_sheet(workspace.ledger.details_by_name()), media_type=FILE)

    @router.put("/sheet")
    def take_sheet(content: Annotated[bytes, Body()] = b"") -> str:
        """Give the photos their details. The answer has the command's warnings."""
        notes = list[str]()
        with scratch_folder(workspace.root, "upload") as folder:
            (path := folder / "sheet").write_bytes(content)
            try:
                told = describe_workspace(workspace, Study(sheet=path), notes.append)
            except UserError as error:
                raise UserError(str(error).replace(str(path), "the sheet")) from error
        done = f"Details were stored for {len(told.details)} photos."
        return " ".join([done, *notes]).replace(str(path), "the sheet")

    @router.put("/scale")
    def take_scale(scale: Annotated[str, Body(embed=True, max_length=100)]) -> str:
        """Each photo is searched when it is next shown or measured."""
        told = describe_workspace(workspace, Study(scale=scale), print)
        return f"All photos, and new ones, now have the scale {told.reference}."

    @router.get("/markers")
    def markers() -> Response:
        from ml_backend.measuring.printout import marker_pdf  # Matplotlib is slow to import.

        return Response(marker_pdf(USUAL_SIDE), media_type=FILE)

    @router.get("/report")
    def report() -> Response:
        from round_manager.report.page import REPORT, write_report  # As for the markers.

        screen.sync()
        with scratch_folder(workspace.root, "export") as folder:
            page = write_report(workspace, folder / REPORT, synced=True).read_bytes()
        return Response(page, media_type=FILE)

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
