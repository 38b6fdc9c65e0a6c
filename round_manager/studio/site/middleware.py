"""Add `/review`, the review script and a revision to Label Studio, and stop its tips fetch."""

import secrets
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from data_import.models import FileUpload
from django.db.models import Q
from django.db.models.signals import post_delete
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from projects.functions import next_task
from projects.models import Project

from round_manager.studio.marker import REVISION, round_of

SCRIPT, STYLE, WAITING_PAGE = (
    files(__package__).joinpath(name).read_bytes()
    for name in ("review.js", "review.css", "waiting.html")
)
HEAD = b"<style>%b</style><script>%b</script></head>" % (STYLE, SCRIPT)


class ReviewMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response
        self._revision = secrets.token_hex(8)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path.rstrip("/")
        if path.startswith("/heidi-tips"):  # Label Studio would fetch these from GitHub.
            return JsonResponse({})
        if path in ("/review", "/review/project") and not request.user.is_authenticated:
            return HttpResponseRedirect("/user/login/?next=/review")
        if path == "/review/project":
            return JsonResponse({"id": getattr(_open_project(), "id", None)})
        if path == "/review":
            project = _open_project()
            if project and _has_work(project, request.user):
                return HttpResponseRedirect(f"/projects/{project.id}/data?labeling=1")
            return HttpResponse(WAITING_PAGE)
        if not path and request.user.is_authenticated:
            return HttpResponseRedirect("/review")
        response = self._get_response(request)
        if not response.streaming and response.get("Content-Type", "").startswith("text/html"):
            response.content = response.content.replace(b"</head>", HEAD, 1)
        if request.method != "GET":
            self._revision = secrets.token_hex(8)
            # Deleting a project unplugs every signal for a while, and Django would remember that.
            post_delete.sender_receivers_cache.clear()
        response[REVISION] = self._revision
        return response


def _delete_file(instance: Any, **_: Any) -> None:
    """Delete a deleted upload's file, which Label Studio would leave on disk."""
    instance.file.delete(save=False)


post_delete.connect(_delete_file, FileUpload)


def _open_project() -> Any:
    rounds = {round_of(project.description): project for project in Project.objects.order_by("id")}
    return rounds.get(max((number for number in rounds if number is not None), default=-1))


def _has_work(project: Any, user: Any) -> bool:
    tasks = _offered(user, project, project.tasks.all(), None, "")[0]
    return any(not task.has_lock(user) for task in tasks[:50])


def _offered(user: Any, project: Any, tasks: Any, *others: Any) -> Any:
    """Label Studio's choice of tasks for a stream, less those that the next sync would close.

    Those are uploads, and the disputes of another judge if the user has only just signed up.
    """
    if round_of(project.description) is not None:
        theirs = ~Q(data__has_key="judge") | Q(data__judge=user.email)
        tasks = tasks.filter(theirs, data__has_key="proposal")
    return _stock_choice(user, project, tasks, *others)


_stock_choice, next_task.get_not_solved_tasks_qs = next_task.get_not_solved_tasks_qs, _offered
