"""Make the open round's project offer each waiting proposal to those who must answer it.

No task is deleted, since someone may have it open. One that should not be offered is closed, and
one that no longer fits its reviewers is closed and made anew. A task is given another content
only for a refreshed proposal, before its turn.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from round_manager.studio.client import Client
from round_manager.studio.collector import CLOSED
from round_manager.studio.content import data_of, placeholder, results_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.links import Links, ProjectRow, TaskRow
from round_manager.workspace.records import ProposalRow

IMPORT_BATCH = 200
Offer = tuple[ProposalRow, History]


@dataclass
class _Repairs:
    patches: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By task."""
    unpredicted: list[tuple[TaskRow, Offer]] = field(default_factory=list)
    outdated: list[tuple[TaskRow, Offer]] = field(default_factory=list)
    missing: list[Offer] = field(default_factory=list)


class Publisher:
    def __init__(
        self,
        workspace: Workspace,
        client: Client,
        users: Mapping[int, str],
        addresses: Callable[[int, Sequence[str]], Mapping[str, str]],
    ) -> None:
        """Set up one pass. `addresses` gives where a browser finds each of a project's photos."""
        self._workspace, self._ledger = workspace, workspace.ledger
        self._links = Links(workspace.ledger)
        self._client, self._users, self._addresses = client, users, addresses
        self._model = self._ledger.current_round().model
        """The project shows predictions under this name alone. The ledger has each one's own."""

    def publish(self, project: ProjectRow) -> bool:
        """Act on the photos that have changed. Returns whether Label Studio was written to."""
        repairs = _Repairs()
        with self._ledger.transaction("DEFERRED"):
            revision = self._ledger.revision()
            # Whoever signs up must be kept from a dispute, which changes nothing in the ledger.
            for photo in {
                *self._links.unpublished(project),
                *self._ledger.photos_in(State.DISPUTED),
            }:
                self._compare(project, self._ledger.history(photo), repairs)
        for task, patch in repairs.patches.items():
            self._client.call("PATCH", f"tasks/{task}/", patch)
        self._refresh(project.id, repairs.outdated)
        self._add_predictions(project.id, repairs.unpredicted)
        self._add_tasks(project.id, sorted(repairs.missing, key=lambda offer: offer[0].id))
        self._links.save_project(replace(project, published_to=revision))
        return any(vars(repairs).values())

    def _compare(self, project: ProjectRow, history: History, repairs: _Repairs) -> None:
        """Note how a photo's tasks differ from what its history calls for."""
        tasks = [row for row in self._links.tasks_of(history.photo.id) if row.project == project.id]
        proposal = history.shown_in(project.round)
        fitting = [row for row in tasks if proposal and self._fits(row, proposal, history)][-1:]
        repairs.patches |= {
            row.id: CLOSED for row in tasks if not row.closed and row not in fitting
        }
        if not proposal:
            return
        if not fitting:
            repairs.missing.append((proposal, history))
        for row in fitting:
            places = len(row.annotations) + history.wanted(proposal)
            if row.closed or row.places != places:
                repairs.patches[row.id] = {"overlap": places, "is_labeled": False}
            if not row.predicted:
                repairs.unpredicted.append((row, (proposal, history)))
            if row.proposal != proposal.id and not (row.predicted and self._is_near(proposal)):
                repairs.outdated.append((row, (proposal, history)))

    def _is_near(self, proposal: ProposalRow) -> bool:
        return proposal.photo in self._ledger.upcoming()[: self._ledger.perhaps_open()]

    def _fits(self, row: TaskRow, proposal: ProposalRow, history: History) -> bool:
        """Whether a task shows this proposal, and is kept from just those who are not to answer."""
        kept_from = {each.owner for each in row.annotations.values()} & self._users.keys()
        earlier = not row.annotations and row.proposal in {p.id for p in history.versions(proposal)}
        shows = row.proposal == proposal.id or earlier
        return shows and kept_from == self._barred(proposal, history)

    def _barred(self, proposal: ProposalRow, history: History) -> set[int]:
        if proposal.judge:
            return {user for user, email in self._users.items() if email != proposal.judge}
        heard = history.heard(proposal)
        return {user for user, email in self._users.items() if email in heard}

    def _add_tasks(self, project: int, offers: Sequence[Offer]) -> None:
        """Import tasks. The collector links them, whole or not, when it next reads the project."""
        images = self._addresses(project, [p.photo for p, _ in offers]) if offers else {}
        offers = [offer for offer in offers if offer[0].photo in images]
        for start in range(0, len(offers), IMPORT_BATCH):
            tasks = [
                {
                    "data": data_of(self._workspace, history, proposal, images[proposal.photo]),
                    "predictions": [self._prediction(proposal, history)],
                    "annotations": list(map(placeholder, self._barred(proposal, history))),
                }
                for proposal, history in offers[start : start + IMPORT_BATCH]
            ]
            self._client.import_into(project, json=tasks)

    def _refresh(self, project: int, tasks: Sequence[tuple[TaskRow, Offer]]) -> None:
        """Change each task's prediction, then its data, which tells the collector of both."""
        images = self._addresses(project, [p.photo for _, (p, _) in tasks]) if tasks else {}
        for row, (proposal, history) in (each for each in tasks if each[0].photo in images):
            for old in self._client.call("GET", "predictions/", task=row.id):
                if old["model_version"] == self._model:
                    new = self._prediction(proposal, history)
                    self._client.call("PATCH", f"predictions/{old['id']}/", new)
            data = data_of(self._workspace, history, proposal, images[proposal.photo])
            self._client.call("PATCH", f"tasks/{row.id}/", {"data": data})

    def _add_predictions(self, project: int, tasks: Sequence[tuple[TaskRow, Offer]]) -> None:
        for start in range(0, len(tasks), IMPORT_BATCH):
            batch = tasks[start : start + IMPORT_BATCH]
            predictions = [{**self._prediction(*offer), "task": row.id} for row, offer in batch]
            self._client.call("POST", f"projects/{project}/import/predictions", predictions)
            with self._ledger.transaction():  # The tasks get no new date, so none is read again.
                for row, _ in batch:
                    self._links.save_task(replace(row, predicted=True))

    def _prediction(self, proposal: ProposalRow, history: History) -> dict[str, Any]:
        result = results_of(self._workspace, history.photo, proposal)
        return {"result": result, "score": proposal.score, "model_version": self._model}
