"""Turn a task's annotations into verdicts, and withdraw those whose annotation is gone."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from label_config.labels import encode_label
from label_config.results import DISCARD, Result, read_choices, read_stamps, value_of
from label_config.rle import ResultError
from ml_backend.photos.pictures import working_size
from ml_backend.progress import Say
from round_manager.studio.client import Client
from round_manager.studio.content import (
    is_placeholder,
    results_of,
    says_no_wound,
    stamp_of,
    version_seen,
)
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import digest_of
from round_manager.workspace.links import Annotation, TaskRow
from round_manager.workspace.prompts import take_prompt
from round_manager.workspace.records import Decision, Kind, Method, Outcome, PhotoRow, ProposalRow
from round_manager.workspace.verdicts import Answer, record_answer

Json = dict[str, Any]

ANNOTATION_FIELDS = (
    "id,created_at,updated_at,result,completed_by,updated_by,was_cancelled,lead_time,"
    "parent_prediction"
)
LEAST_SECONDS = 0.5
"""Nobody has seen a photo that they answer sooner than this."""


class AnnotationReader:
    def __init__(
        self, workspace: Workspace, client: Client, users: Mapping[int, str], warn: Say
    ) -> None:
        self._workspace, self._ledger = workspace, workspace.ledger
        self._client, self._users, self._warn = client, users, warn

    def read(self, row: TaskRow, task: Json) -> TaskRow:
        """Record what is new, changed or deleted since `row`. Returns the row as it now is."""
        if not row.photo or not (photo := self._ledger.photo(row.photo)):
            return row
        found: dict[str, Annotation] = {}
        for annotation in sorted(task["annotations"], key=lambda each: each["updated_at"]):
            content = json.dumps([annotation["result"], annotation["was_cancelled"]]).encode()
            before = row.annotations.get(number := str(annotation["id"]))
            given, digest = before.verdicts if before else [], digest_of(content)
            if not is_placeholder(annotation) and not (before and before.digest == digest):
                if row.proposal is None:
                    row = replace(row, proposal=self._uploaded(row, photo).id)
                if named := self._ledger.proposal(photo.id, row.proposal):
                    history = self._ledger.history(photo.id)
                    proposal = version_seen(history, named, annotation["result"] or [])
                    answer = self._answer(row, task, photo, proposal, annotation)
                    given = self._record(row, proposal, answer, given)
            found[number] = Annotation(annotation["completed_by"], digest, given)
        for number in row.annotations.keys() - found.keys():
            self._withdraw(photo.id, row.annotations[number].verdicts)
        return replace(row, annotations=found)

    def _answer(
        self, row: TaskRow, task: Json, photo: PhotoRow, proposal: ProposalRow, annotation: Json
    ) -> Answer:
        user = annotation["updated_by"] or annotation["completed_by"]
        results = annotation["result"] or []
        accepts = not annotation["was_cancelled"] and DISCARD not in read_choices(results)
        doubt = _doubt(row, proposal, annotation)
        if take_prompt(self._workspace.root, row.id) and accepts and not doubt:
            unchanged = _masks(results) == _masks(results_of(self._workspace, photo, proposal))
            doubt = "a new mask was offered, and was not confirmed" if unchanged else None
        return Answer(
            self._users.get(user, f"user {user}"),
            accepts,
            results,
            photo.size if proposal.kind == Kind.UPLOADED else working_size(photo.size),
            says_no_wound(task["data"]),
            annotation["updated_at"],
            annotation["lead_time"] or 0.0,
            doubt,
        )

    def _record(
        self, row: TaskRow, proposal: ProposalRow, answer: Answer, given: list[int]
    ) -> list[int]:
        """Record one annotation's latest content. Returns the verdicts that it now stands for."""
        history = self._ledger.history(proposal.photo)
        verdicts = [look.verdict for look in history.looks if look.proposal.id == proposal.id]
        if known := [each.id for each in verdicts if each.at == answer.at]:
            return known  # The ledger has it, and the link to it is being rebuilt.
        earlier = next((each for each in reversed(verdicts) if each.id in given), None)
        if earlier and earlier.reviewer != answer.reviewer:  # The editor adds the times up.
            answer = replace(answer, seconds=max(answer.seconds - earlier.seconds, 0))
        revised = earlier.label if earlier else None
        verdict = record_answer(self._workspace, proposal, answer, revised)
        if verdict.outcome == Outcome.VOID:
            name = history.photo.name
            self._warn(f"Task {row.id} ({name}): an answer does not count, as {verdict.reason}.")
        if verdict.outcome == Outcome.ACCEPTED:
            return [*given, verdict.id]
        self._withdraw(proposal.photo, given)
        return [verdict.id]

    def _withdraw(self, photo: str, verdicts: list[int]) -> None:
        for verdict in verdicts:
            self._ledger.add_decision(photo, Decision.WITHDRAW, verdict=verdict)

    def _uploaded(self, row: TaskRow, photo: PhotoRow) -> ProposalRow:
        """Record what an upload showed: the backend's answer when it was opened, or nothing."""
        label, models = None, self._workspace.models.versions()
        predictions = self._client.call("GET", "predictions/", task=row.id)
        if first := next((each for each in predictions if each["model_version"] in models), None):
            with suppress(ResultError):
                shown = self._workspace.task.read_edit(first["result"], photo.size, None, False)
                content, model = encode_label(shown.label), first["model_version"]
                label = self._ledger.add_label(photo.id, content, Method.AS_PROPOSED, None, model)
        return self._ledger.add_proposal(photo.id, Kind.UPLOADED, label)


def _masks(results: list[Result]) -> list[Any]:
    return [value["rle"] for value in map(value_of, results) if "rle" in value]


def _doubt(row: TaskRow, proposal: ProposalRow, annotation: Json) -> str | None:
    """Why an annotation may not be one person's answer to this proposal."""
    stamps, seconds = read_stamps(annotation["result"] or []), annotation["lead_time"]
    if annotation["updated_by"] is None:
        return "it was made in bulk, with nobody looking at the photo"
    if seconds is not None and seconds < LEAST_SECONDS:
        return "it came too fast for the photo to have been seen"
    if stamps - {stamp_of(proposal)}:
        return "it was made on another photo or proposal"
    # Label Studio refuses a parent that went with a deleted task, so any parent is this task's.
    if row.doubtful and not stamps and not annotation["parent_prediction"]:
        return "it may come from a page that showed something else"
    return None
