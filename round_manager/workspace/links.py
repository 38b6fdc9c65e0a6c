"""What Label Studio held when it was last read. Losing it loses no verdict."""

import json
from dataclasses import asdict, dataclass, field

from round_manager.workspace.ledger import Ledger


@dataclass(frozen=True)
class ProjectRow:
    id: int
    created_at: str
    round: int
    collected_to: str | None = None
    """Label Studio's time, up to which the project's tasks have been read."""
    published_to: int = 0
    """The ledger's revision, up to which the project shows what is waiting."""


@dataclass(frozen=True)
class Annotation:
    owner: int | None
    """The user whose stream it keeps the task out of. Someone else may have edited it."""
    digest: str
    """Of its content, as last read."""
    verdicts: list[int]
    """Those that it has given."""


@dataclass(frozen=True)
class TaskRow:
    id: int
    created_at: str
    """Label Studio gives the id of a deleted task to a new one, so it takes both to name one."""
    project: int | None
    """None once the task is gone."""
    photo: str | None
    """None for one that shows no photo of the workspace."""
    proposal: int | None = None
    """None for an upload, until someone answers it."""
    upload: int | None = None
    """The id of the file that a person uploaded."""
    file: str | None = None
    """The upload that it shows, below Label Studio's data folder."""
    doubtful: bool = False
    """A tab may be open with something else under this id, so an answer must prove its origin."""
    predicted: bool = False
    places: int = 0
    """How many annotations it takes in all."""
    closed: bool = False
    """No stream offers it. It can still be answered."""
    annotations: dict[str, Annotation] = field(default_factory=dict)
    """By id."""


@dataclass(frozen=True)
class SourceRow:
    """A task of an adopted project."""

    task: int
    project: int
    photo: str
    stamp: str
    """Names the annotation that was last imported, if any."""
    created_at: str | None
    """Tells the task from a later one with its id."""


class Links:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def projects(self) -> list[ProjectRow]:
        return self._ledger.rows(ProjectRow, "projects ORDER BY id")

    def save_project(self, project: ProjectRow) -> None:
        self._ledger.insert("projects", asdict(project), "OR REPLACE")

    def drop_project(self, project: int) -> None:
        with self._ledger.transaction():
            self._ledger.execute("UPDATE tasks SET project = NULL WHERE project = ?", project)
            self._ledger.execute("DELETE FROM projects WHERE id = ?", project)

    def tasks_with_id(self, task: int) -> list[TaskRow]:
        """Every task that has had this id."""
        return self._tasks("id = ?", task)

    def tasks_of(self, photo: str) -> list[TaskRow]:
        """A photo's tasks in every project, those that are gone included."""
        return self._tasks("photo = ?", photo)

    def task_keys(self, project: int) -> set[tuple[int, str]]:
        query = "SELECT id, created_at FROM tasks WHERE project = ?"
        return set(self._ledger.execute(query, project))

    def task_count(self, project: int) -> int:
        return self._ledger.value("SELECT COUNT(*) FROM tasks WHERE project = ?", project)

    def has_predictions(self, project: int) -> bool:
        query = "SELECT 1 FROM tasks WHERE project = ? AND predicted"
        return bool(self._ledger.value(query, project))

    def save_task(self, task: TaskRow) -> None:
        """Store a task's state, and mark its photo as changed."""
        row = asdict(task)
        row["annotations"] = json.dumps(row["annotations"])
        with self._ledger.transaction():
            self._ledger.insert("tasks", row, "OR REPLACE")
            if task.photo:
                self._ledger.update_standing(task.photo)

    def unpublished(self, project: ProjectRow) -> list[str]:
        """The photos that have changed since `published_to`, and wait or are in the project."""
        # A plus keeps SQLite from an index that would make it read every photo.
        shown = "SELECT 1 FROM tasks WHERE tasks.photo = standings.photo AND +project = ?"
        query = f"""SELECT photo FROM standings
            WHERE revision > ? AND (+waiting IS NOT NULL OR EXISTS ({shown}))"""
        return self._ledger.column(query, project.published_to, project.id)

    def sources(self) -> dict[int, SourceRow]:
        """The tasks of adopted projects, by id."""
        return {row.task: row for row in self._ledger.rows(SourceRow, "sources")}

    def save_source(self, source: SourceRow) -> None:
        self._ledger.insert("sources", asdict(source), "OR REPLACE")

    def forget(self) -> None:
        """Drop all that is known of one Label Studio, on moving to another."""
        with self._ledger.transaction():
            for table in ("projects", "tasks", "sources"):
                self._ledger.execute(f"DELETE FROM {table}")
            self._ledger.change_settings(adopted={})

    def _tasks(self, condition: str, value: object) -> list[TaskRow]:
        source = f"tasks WHERE {condition} ORDER BY created_at, id"
        return self._ledger.rows(TaskRow, source, value, annotations=_annotations)


def _annotations(stored: str) -> dict[str, Annotation]:
    return {number: Annotation(**each) for number, each in json.loads(stored).items()}
