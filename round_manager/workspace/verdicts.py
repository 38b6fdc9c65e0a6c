"""Turn what a reviewer left on screen into a verdict. Browser and simulation both end here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from label_config.edits import Action, Edit
from label_config.labels import encode_label, is_empty, resize_label
from label_config.results import Result
from label_config.rle import ResultError
from label_config.shapes import Size
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.records import LabelRow, Method, Outcome, ProposalRow, VerdictRow

METHODS = {
    Action.CLEAR: Method.CLEARED,
    Action.FLIP: Method.FLIPPED,
    Action.PAINT: Method.PAINTED,
    Action.ERASE: Method.PAINTED,
    Action.BOX: Method.BOXED,
    Action.ADD: Method.CLICKED,
    Action.REMOVE: Method.CLICKED,
    Action.KEEP: Method.CLICKED,
}
"""A label's method is that of the first of these among its gestures."""


@dataclass(frozen=True)
class Answer:
    """One press of accept or discard."""

    reviewer: str
    accepts: bool
    results: Sequence[Result]
    size: Size
    """Of the picture on screen."""
    said_empty: bool
    """Whether the screen said in words that the proposal is "no wound"."""
    at: str
    seconds: float = 0.0
    doubt: str | None = None
    """Why it cannot count, whatever it holds."""


def record_answer(
    workspace: Workspace, proposal: ProposalRow, answer: Answer, revised: LabelRow | None = None
) -> VerdictRow:
    """Add the verdict that an answer amounts to. `revised` is an earlier answer that it edits."""
    ledger = workspace.ledger
    verdict = VerdictRow(
        proposal.id, answer.reviewer, Outcome.VOID, None, answer.at, answer.seconds
    )
    with ledger.transaction():
        reason = answer.doubt or obstacle(ledger.history(proposal.photo), proposal, answer.reviewer)
        try:
            if reason:
                raise ResultError(reason)
            verdict = _read(workspace, proposal, answer, verdict, revised)
        except ResultError as error:
            verdict = replace(verdict, reason=str(error))
        return ledger.add_verdict(proposal.photo, verdict)


def obstacle(history: History, proposal: ProposalRow, reviewer: str) -> str | None:
    """Why no answer of this reviewer's to a proposal can count."""
    if proposal.id < history.reopened:
        return "the photo has been reopened, and has a newer task"
    hearing = history.hearing
    if proposal.judge and hearing and not hearing.judge == proposal.judge == reviewer:
        return f"only {hearing.judge} may settle it"
    return None


def _read(
    workspace: Workspace,
    proposal: ProposalRow,
    answer: Answer,
    blank: VerdictRow,
    revised: LabelRow | None,
) -> VerdictRow:
    ledger, task = workspace.ledger, workspace.task
    disputed = ledger.history(proposal.photo).splits if proposal.judge else []
    known = {
        row: resize_label(ledger.label(row), answer.size)
        for row in filter(None, (proposal.label, revised, *disputed))
    }
    opened = known[proposal.label] if proposal.label else None
    discard = replace(blank, outcome=Outcome.DISCARDED, label=proposal.label)
    try:
        edit = task.read_edit(answer.results, answer.size, opened, answer.said_empty)
    except ResultError:
        if answer.accepts:
            raise
        return discard
    if not answer.accepts and is_empty(edit.label):
        return discard
    same = (row for row, label in known.items() if task.same(label, edit.label))
    label = next(same, None) or _store(workspace, proposal, answer.reviewer, edit)
    outcome = Outcome.ACCEPTED if answer.accepts else Outcome.DISCARDED
    return replace(blank, outcome=outcome, label=label, gestures=tuple(edit.gestures))


def _store(workspace: Workspace, proposal: ProposalRow, author: str, edit: Edit[Any]) -> LabelRow:
    """Store a label that a reviewer has made, with how they made it."""
    ledger, actions = workspace.ledger, set[Action]()
    for gesture in edit.gestures:  # "No wound" leaves nothing of what came before, or the reverse.
        afresh = Action.CLEAR in (gesture.action, *actions)
        actions = {gesture.action} if afresh else {gesture.action, *actions}
    method = next((METHODS[action] for action in METHODS if action in actions), Method.PAINTED)
    prompted = workspace.task.has_masks and actions & {Action.BOX, Action.ADD}
    model = proposal.model or (ledger.current_round().model if prompted else None)
    return ledger.add_label(proposal.photo, encode_label(edit.label), method, author, model)
