"""Keep Label Studio in step with the ledger: one project for each round."""

from collections.abc import Mapping
from functools import cache, partial

from ml_backend.errors import UserError
from ml_backend.progress import Say
from round_manager.studio.access import Access, connect
from round_manager.studio.adoption import gather
from round_manager.studio.client import Refused, Server
from round_manager.studio.collector import Collector
from round_manager.studio.connections import connect_backend, photo_addresses
from round_manager.studio.projects import (
    FIELDS,
    Json,
    close_projects,
    create_project,
    link_projects,
    restore_settings,
)
from round_manager.studio.publisher import Publisher
from round_manager.studio.purge import purge
from round_manager.workspace.folder import Workspace
from round_manager.workspace.links import Links, ProjectRow
from round_manager.workspace.records import blind_name

MOST_PASSES = 6
"""Each write is read back. A new project, whose first import lands half-made, takes five."""


class StudioScreen:
    def __init__(self, workspace: Workspace, warn: Say) -> None:
        """Connect, or raise `StudioDown` if no Label Studio runs or is named for the workspace."""
        self._workspace, self._ledger, self._warn = workspace, workspace.ledger, cache(warn)
        self._links = Links(workspace.ledger)
        self.client = connect(workspace)
        self._access = Access.read(workspace)
        self._connected: int | None = None
        """The project that this process has given the backend."""
        self._in_step: object = None
        """How both sides stood when they were last found to agree."""

    def sync(self) -> None:
        """Read Label Studio's changes into the ledger, then write the ledger's back.

        A write that is refused is only warned of, so that collecting and exporting go on.
        """
        ledger = self._ledger
        with self._workspace.locks.hold("sync"):
            for _ in range(MOST_PASSES):
                server = self.client.server()
                both = server.revision, ledger.revision(), ledger.current_round(), ledger.unpurged()
                if both == self._in_step and not server.is_stock:
                    return
                users = self.client.users()
                projects = self._read(server, users)
                try:
                    if not self._write(users, self._open_among(projects)):
                        close_projects(self._workspace, self.client, projects, server.is_stock)
                        self._in_step = both
                        return
                except Refused as error:
                    self._warn(f"The open round may not be shown in full yet. {error}")
                    return

    def link(self) -> str:
        """Where reviewers start. A stock server has no link that follows the rounds."""
        page = "projects" if self.client.server().is_stock else "review"
        return f"{self._access.public_url}/{page}"

    def hide_names(self) -> None:
        """Take the file names out of tasks that were made before the review became blind."""
        for project in self._links.projects():
            for task in self.client.tasks(project.id, "id,data"):
                data = task["data"]
                if "photo" in data and data.get("name") != (name := blind_name(str(data["photo"]))):
                    self.client.call(
                        "PATCH", f"tasks/{task['id']}/", {"data": {**data, "name": name}}
                    )

    def _read(self, server: Server, users: Mapping[int, str]) -> dict[ProjectRow, Json]:
        """Collect from every round's project and every adopted one. Returns the rounds'."""
        listed = list(self.client.projects(FIELDS))
        collector = Collector(self._workspace, self.client, users, self._warn)
        projects = link_projects(self._ledger, listed)
        for row in projects:
            collector.collect(row, server.recent_past)
        for adopted in self._ledger.settings().adopted.keys() & {each["id"] for each in listed}:
            try:
                gather(self._workspace, self.client, adopted, self._warn)
            except UserError as error:  # Its owners may change it, and rounds must go on.
                self._warn(str(error))
        for row, project in projects.items():
            if project is self._open_among(projects):
                collector.audit(row, project["task_number"])
        return projects

    def _open_among(self, projects: Mapping[ProjectRow, Json]) -> Json | None:
        number = self._ledger.current_round().number
        return next(
            (projects[row] for row in reversed(list(projects)) if row.round == number), None
        )

    def _write(self, users: Mapping[int, str], project: Json | None) -> bool:
        """Take one step towards what the ledger calls for. Returns whether one was needed."""
        workspace, client, external = self._workspace, self.client, self._access.external
        if purge(workspace, client, self._warn):
            return True
        if not project:
            create_project(workspace, client)
            return True
        row = next(each for each in self._links.projects() if each.id == project["id"])
        if restore_settings(self._ledger, client, row, project, self._warn):
            return True
        addresses = partial(photo_addresses, workspace, client, upload=external)
        wrote = Publisher(workspace, client, users, addresses).publish(row)
        settled = project["model_version"] or not wrote
        if self._connected != row.id and settled and workspace.locks.is_held("up"):
            self._connect(row.id)
            if not project["model_version"]:  # With no predictions yet, it has gone to live ones.
                client.call("PATCH", f"projects/{row.id}/", {"model_version": ""})
        return wrote

    def _connect(self, project: int) -> None:
        """Connect the backend. Proposals travel by the API, so the review goes on without it."""
        try:
            connect_backend(self.client, self._access, project)
        except Refused as error:
            if not self._access.external:
                raise
            self._warn(
                f"Boxes and Start Training are off: Label Studio cannot use the backend at "
                f"{self._access.backend_url} ({error.status}). Check --backend-url, and that "
                "Label Studio allows private addresses."
            )
        self._connected = project
