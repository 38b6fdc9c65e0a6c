"""Adds the `/review` link and the review script to Label Studio, and stops its tips fetch."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from data_import.models import FileUpload
from django.db.models import Count, F
from django.db.models.signals import post_delete
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from projects.models import Project

from round_manager.studio.naming import round_of

SCRIPT, STYLE, WAITING_PAGE = (
    files(__package__).joinpath(name).read_bytes()
    for name in ("review.js", "review.css", "waiting.html")
)
HEAD = b"<style>%b</style><script>%b</script></head>" % (STYLE, SCRIPT)


class ReviewMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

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
        response["Wound-Rounds"] = "review"
        return response


def _delete_file(instance: Any, **_: Any) -> None:
    """Label Studio forgets a deleted upload, but would leave the photo on disk."""
    instance.file.delete(save=False)


post_delete.connect(_delete_file, FileUpload)


def _open_project() -> Any:
    rounds = {round_of(project.description): project for project in Project.objects.all()}
    return rounds.get(max((number for number in rounds if number is not None), default=-1))


def _has_work(project: Any, user: Any) -> bool:
    tasks = (
        project.tasks.exclude(annotations__completed_by=user)
        .annotate(answers=Count("annotations"))
        .filter(answers__lt=F("overlap"))
    )
    return any(not task.has_lock(user) for task in tasks[:50])
