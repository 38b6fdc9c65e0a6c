"""What a task shows for a proposal: its data, its note and its prediction."""

from collections.abc import Iterable
from typing import Any

from label_config.labels import is_empty
from label_config.results import Result, read_stamps, stamp, write_label
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.records import Kind, Outcome, PhotoRow, ProposalRow

NO_WOUND_NOTE = "No wound found: accept if there is none"
"""The review script looks for the start of this."""
BARE_NOTE = "No proposal: mark the wound, or say that there is none"
NOTES = {
    Kind.SECOND_OPINION: "Another reviewer accepted this",
    Kind.REOPENED: "Reopened: accept, mend or discard it",
    Kind.OUTLINED: "Outlined from boxes that were drawn earlier",
    Kind.SETTLE: "Reviewers disagree: only the verdict of {judge} counts",
}


def stamp_of(proposal: ProposalRow) -> str:
    return f"{proposal.photo[:12]}/{proposal.id}"


def version_seen(history: History, proposal: ProposalRow, results: Iterable[Result]) -> ProposalRow:
    """A task's proposal or, if the stamps on screen say so, another that the task has shown."""
    stamps = read_stamps(results)
    return next((each for each in history.versions(proposal) if stamp_of(each) in stamps), proposal)


def results_of(workspace: Workspace, photo: PhotoRow, proposal: ProposalRow) -> list[Result]:
    """The regions that a proposal's task opens with."""
    if not proposal.label:
        return []
    return stamp(write_label(workspace.working_label(photo, proposal.label)), stamp_of(proposal))


def data_of(
    workspace: Workspace, history: History, proposal: ProposalRow, image: str
) -> dict[str, Any]:
    notes = [NOTES.get(proposal.kind, "").format(judge=proposal.judge)]
    if not proposal.label:
        notes = [BARE_NOTE]
    elif is_empty(workspace.ledger.label(proposal.label)):
        notes.append(NO_WOUND_NOTE)
    verdicts = [look.verdict for look in history.looks if look.proposal.id == proposal.id]
    if verdicts and verdicts[-1].outcome == Outcome.VOID and not proposal.judge:
        cause = f", as {verdicts[-1].reason}" if verdicts[-1].reason else ""
        notes.insert(0, f"Back for another look: the last answer did not count{cause}")
    return {
        "image": image,
        "name": workspace.name_of(history.photo),
        "note": ". ".join(filter(None, notes)),
        "photo": history.photo.id,
        "proposal": proposal.id,
        **({"judge": proposal.judge} if proposal.judge else {}),
    }


def says_no_wound(data: dict[str, Any]) -> bool:
    """Whether a task told its reviewer in words that its proposal is empty."""
    return NO_WOUND_NOTE in str(data.get("note"))


def placeholder(user: int) -> dict[str, Any]:
    """An annotation that keeps a task out of one reviewer's stream. It is no verdict."""
    return {"completed_by": user, "result": [], "was_cancelled": True, "lead_time": 0}


def is_placeholder(annotation: dict[str, Any]) -> bool:
    return annotation["lead_time"] == 0 and annotation["was_cancelled"] and not annotation["result"]
