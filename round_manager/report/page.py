"""Fill in the report's template and write the page."""

import os
from collections import Counter
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ml_backend.errors import UserError
from ml_backend.files import make_parent, move_into_place, scratch_folder, write_atomically
from ml_backend.measuring.units import three_figures
from ml_backend.photos.outlines import ACCEPTED, SCALE, TURNED_DOWN
from round_manager.report import pictures
from round_manager.report.effort import efforts
from round_manager.report.healing import Healing
from round_manager.report.progress import first_diagnoses, progress_chart, training_curves
from round_manager.status.summary import status
from round_manager.workspace.drafts import drafting
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import State, finished_labels
from round_manager.workspace.records import SIMULATED, now
from round_manager.workspace.scales import Scales

REPORT = "report.html"
"""The default file, in the workspace."""
SIGNATURE = b'<meta name="generator" content="Wound Rounds report">'


def write_report(workspace: Workspace, out: Path | None = None, *, synced: bool = False) -> Path:
    """Write the page. `synced` tells that the verdicts were just fetched from Label Studio."""
    out = out or workspace.root / REPORT
    if os.path.lexists(out) and not _is_report(out):
        raise UserError(f"{out} exists and is not a report. Name a new file with --out.")
    page, place = _render(workspace, synced).encode(), make_parent(out.resolve())
    with drafting(workspace, place), scratch_folder(place.parent, place.name) as scratch:
        write_atomically(scratch / REPORT, page)
        move_into_place(scratch / REPORT, out)
    return out


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE in file.read(256)


def _render(workspace: Workspace, synced: bool) -> str:
    templates = Environment(
        loader=PackageLoader("round_manager.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["three_figures"] = three_figures
    Scales(workspace).search(workspace.ledger.photos_in(State.FINISHED))  # This writes.
    with workspace.ledger.transaction("DEFERRED"):
        work, dfu = status(workspace), not workspace.task.has_masks
        histories = workspace.ledger.histories()
        finishes = finished_labels(histories).values()
        photos, reviewers = work.photos - len(work.excluded), efforts(histories)
        return templates.get_template("report.html").render(
            made=now()[:16].replace("T", " "),
            synced=synced,
            dfu=dfu,
            afresh=workspace.ledger.settings().recipe.afresh,
            simulated=any(effort.reviewer == SIMULATED for effort in reviewers),
            work=work,
            photos=photos,
            progress=progress_chart(work.rounds, photos),
            curves=list(training_curves(workspace, work.rounds)),
            first_diagnoses=first_diagnoses(workspace, histories) if dfu else {},
            reviewers=reviewers,
            methods=Counter(finish.label.method for finish in finishes),
            settled=sum(bool(finish.judge) for finish in finishes),
            accepted=pictures.accepted_pictures(workspace, histories),
            hardest=pictures.hardest_pictures(workspace, histories),
            colours={"accepted": ACCEPTED, "turned-down": TURNED_DOWN, "scale": SCALE},
            healing=Healing(workspace, histories),
        )
