"""Which of the open round's tasks Label Studio offers a reviewer, and how far they are."""

from typing import Any

from django.db.models import Q
from projects.functions import next_task
from projects.models import Project
from tasks.models import Annotation

from round_manager.studio.marker import round_of


def open_project() -> Any:
    rounds = {round_of(project.description): project for project in Project.objects.order_by("id")}
    return rounds.get(max((number for number in rounds if number is not None), default=-1))


def tasks_left(project: Any, user: Any) -> int:
    """How many tasks wait for a user. It is 0 while others have all of them open."""
    if not project:
        return 0
    tasks = _offered(user, project, project.tasks.all(), None, "")[0]
    return tasks.count() if any(not task.has_lock(user) for task in tasks[:50]) else 0


def tasks_done(project: Any, user: Any) -> int:
    answers = Annotation.objects.filter(project=project, completed_by=user, lead_time__gt=0)
    return answers.values("task").distinct().count()


def _offered(user: Any, project: Any, tasks: Any, *others: Any) -> Any:
    """Label Studio's choice of tasks for a stream, less those that the next sync would close.

    Those are uploads, and the disputes of another judge if the user has only just signed up.
    """
    if round_of(project.description) is not None:
        theirs = ~Q(data__has_key="judge") | Q(data__judge=user.email)
        tasks = tasks.filter(theirs, data__has_key="proposal")
    return _stock_choice(user, project, tasks, *others)


_stock_choice, next_task.get_not_solved_tasks_qs = next_task.get_not_solved_tasks_qs, _offered
