"""One object for each task. Other code asks a task to act, and never which one it is."""

from typing import Any

from label_config.configs import TaskName
from ml_backend.tasks.base import Task
from ml_backend.tasks.dfu import DfuTask
from ml_backend.tasks.wound import WoundTask

WOUND, DFU = WoundTask(), DfuTask()
TASKS: dict[TaskName, Task[Any]] = {task.name: task for task in (WOUND, DFU)}

__all__ = ["DFU", "TASKS", "WOUND", "Task"]
