"""Find the rounds' projects, and keep the open one's settings as the rounds need them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from label_config.configs import has_controls, labeling_config
from ml_backend.progress import Say
from round_manager.studio.client import Client, Refused
from round_manager.studio.collector import CLOSED
from round_manager.studio.marker import description, round_of
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.links import Links, ProjectRow

Json = dict[str, Any]

RULES = {
    "skip_queue": "IGNORE_SKIPPED",
    "enable_empty_annotation": True,
    "show_collab_predictions": True,
}
OPEN, OVER = "Wound Rounds", "Closed"
"""How titles start."""
MOST_TITLE = 50
MOST_CLOSED = 100
"""Tasks in one pass of a sync."""
FIELDS = "id,created_at,title,description,label_config,model_version,maximum_annotations,"
FIELDS += "task_number,"
FIELDS += ",".join(RULES)


def link_projects(ledger: Ledger, listed: Sequence[Json]) -> dict[ProjectRow, Json]:
    """The workspace's projects, oldest first. A description is read only to find a new one."""
    links, workspace, last = Links(ledger), ledger.settings().id, ledger.current_round().number
    present = {(each["id"], each["created_at"]): each for each in listed}
    for row in links.projects():
        if (row.id, row.created_at) not in present:
            links.drop_project(row.id)
    known = {row.id for row in links.projects()}
    for each in listed:
        number = round_of(each["description"], workspace)
        if each["id"] not in known and number is not None and number <= last:
            links.save_project(ProjectRow(each["id"], each["created_at"], number))
    return {row: present[row.id, row.created_at] for row in links.projects()}


def create_project(workspace: Workspace, client: Client) -> None:
    settings, number = workspace.ledger.settings(), workspace.ledger.current_round().number
    project = {
        "title": _title(workspace, OPEN, number),
        "description": description(settings.id, number),
        "label_config": labeling_config(settings.task),
        "maximum_annotations": settings.reviewers,
    }
    client.call("POST", "projects/", project | RULES)


def close_projects(
    workspace: Workspace, client: Client, projects: Mapping[ProjectRow, Json], stock: bool
) -> None:
    """Mark earlier rounds' projects as closed. A stock server must stop offering their tasks."""
    number = workspace.ledger.current_round().number
    for row, project in projects.items():
        if row.round < number and not project["title"].startswith(OVER):
            offered = client.tasks(row.id, "id", ("is_labeled", "equal", "Boolean", False))
            tasks = list(islice(offered, MOST_CLOSED)) if stock else []
            for task in tasks:
                client.call("PATCH", f"tasks/{task['id']}/", CLOSED)
            if len(tasks) < MOST_CLOSED:
                title = _title(workspace, OVER, row.round)
                client.call("PATCH", f"projects/{row.id}/", {"title": title})


def restore_settings(
    ledger: Ledger, client: Client, row: ProjectRow, project: Json, warn: Say
) -> bool:
    """Put back what the round cannot do without. Returns whether anything was put back."""
    settings, links = ledger.settings(), Links(ledger)
    wanted: Json = {**RULES, "maximum_annotations": settings.reviewers}
    if not has_controls(project["label_config"], settings.task):
        wanted["label_config"] = labeling_config(settings.task)
    changes = {name: value for name, value in wanted.items() if project[name] != value}
    if round_of(project["description"], settings.id) != row.round:
        lines = description(settings.id, row.round), project["description"]
        changes["description"] = "\n".join(filter(None, lines))
    model = ledger.rounds()[row.round].model
    if project["model_version"] != model and links.has_predictions(row.id):
        changes["model_version"] = model
    restored = set()
    for name, value in changes.items():
        try:
            client.call("PATCH", f"projects/{row.id}/", {name: value})
            restored.add(name)
        except Refused as error:  # As for a config that lacks a control which has been used.
            warn(f"The round's {name} was changed, and stays so until 'next'. {error}")
    if restored & wanted.keys():  # Label Studio may reopen tasks for these, with no new date.
        links.save_project(replace(row, collected_to=None, published_to=0))
    return bool(restored)


def _title(workspace: Workspace, start: str, number: int) -> str:
    """Workspaces are told apart by their folder's name and, as those may be alike, by their id."""
    name = workspace.root.name.removeprefix("wound-rounds-")
    return f"{start}: round {number} · {workspace.ledger.settings().id[:4]} {name}"[:MOST_TITLE]
