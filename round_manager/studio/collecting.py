"""Copy verdicts from Label Studio into the ledger."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from label_config.configs import Task
from label_config.results import read_finding, read_wounds
from label_config.rle import ResultError
from ml_backend.photos.reading import working_size
from round_manager.studio.adopting import take_uploads
from round_manager.studio.client import Client
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import Outcome, PhotoRow, RoundRow, VerdictRow
from round_manager.workspace.verdicts import judge, judge_finding

LEAST_SECONDS = 0.5
"""Nobody has seen a photo that they answer sooner than this."""
# One list picks the fields of tasks and of their annotations.
FIELDS = "id,data,annotations,result,completed_by,was_cancelled,lead_time,updated_at"


def collect(
    workspace: Workspace, client: Client, row: RoundRow, project: int, warn: Callable[[str], None]
) -> None:
    """Record the verdicts that one round's project has gained or changed since the last time."""
    ledger, until, users = workspace.ledger, client.recent_past(), cache(client.users)
    uploads = []
    for task in client.tasks(project, FIELDS, row.collected_to):
        if "proposal" not in task["data"]:
            uploads.append(task)
        proposal = ledger.proposal(task["data"].get("proposal"))
        photo = ledger.photo(proposal.photo) if proposal else None
        if not proposal or not photo or photo.id != task["data"].get("photo"):
            continue
        last_words = {
            annotation["completed_by"]: annotation
            for annotation in sorted(task["annotations"], key=lambda each: each["updated_at"])
        }
        for user, annotation in last_words.items():
            reviewer = users().get(user, f"user {user}")
            known = ledger.verdict_time(proposal.id, reviewer)
            if _is_placeholder(annotation) or known == annotation["updated_at"]:
                continue
            verdict = VerdictRow(
                proposal.id,
                reviewer,
                Outcome.DISCARDED if annotation["was_cancelled"] else Outcome.ACCEPTED,
                proposal.label,
                annotation["updated_at"],
                seconds=annotation["lead_time"] or 0.0,
            )
            try:
                _record(workspace, photo, verdict, annotation)
            except ResultError as error:
                warn(f"Task {task['id']} ({photo.name}) comes back for review: {error}.")
                ledger.record_verdict(replace(verdict, outcome=Outcome.VOID))
    if uploads:  # Deleting tasks any sooner would shift the pages.
        take_uploads(workspace, client, project, uploads, warn)
    ledger.mark_collected(row.number, until)


def placeholder(user: int) -> dict[str, Any]:
    """An annotation that keeps a task out of one reviewer's stream. It is no verdict."""
    return {"completed_by": user, "result": [], "was_cancelled": True, "lead_time": 0}


def _is_placeholder(annotation: dict[str, Any]) -> bool:
    return annotation["lead_time"] == 0 and annotation["was_cancelled"] and not annotation["result"]


def _record(
    workspace: Workspace, photo: PhotoRow, verdict: VerdictRow, annotation: dict[str, Any]
) -> None:
    if annotation["lead_time"] is not None and verdict.seconds < LEAST_SECONDS:
        raise ResultError("it was answered too fast for the photo to have been seen")
    results, size = annotation["result"] or [], working_size(photo.size)
    wounds = read_wounds(results, size)
    if verdict.outcome == Outcome.DISCARDED and not wounds:
        workspace.ledger.record_verdict(verdict)
    elif workspace.task == Task.DFU:
        judge_finding(workspace, photo, verdict, read_finding(results, size))
    else:
        judge(workspace, photo, verdict, wounds)
