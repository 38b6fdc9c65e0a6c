"""All that is served under `/review`. What concerns the workspace is passed on to the backend."""

import mimetypes
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    JsonResponse,
    StreamingHttpResponse,
)
from django.views.static import serve
from ml.models import MLBackend

from round_manager.studio.marker import BACKEND, OWNER, PAGES, REVIEWER
from round_manager.studio.site.accounts import is_owner
from round_manager.studio.site.stream import open_project, tasks_done, tasks_left

STATIC = Path(__file__).with_name("static")
mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and no module would load.
FROM_PAGE = "Wound-Rounds-Page"
"""A header that our pages send, and that a browser lets no other site send."""
_backend = httpx.Client(timeout=httpx.Timeout(None, connect=5), trust_env=False)


def answer(request: HttpRequest, path: str) -> HttpResponseBase:
    """Answer a request for `path`, which is below `/review`."""
    user, (kind, _, rest) = request.user, path.partition("/")
    if kind == "static":
        return serve(request, rest, STATIC)
    if not user.is_authenticated:
        if kind in ("api", "progress"):
            return _refusal(401, "Log in first.")
        wanted = "/review/home" if kind == "home" else "/review"
        return HttpResponseRedirect(f"/user/login/?next={wanted}")
    project = open_project()
    owner = is_owner(user)
    if project and project.organization_id != user.active_organization_id:
        return _refusal(403, "This review belongs to another organisation.")
    if kind == "api":
        return _pass_on(request, rest, owner)
    left = tasks_left(project, user)
    if kind == "progress":
        counts = {"done": tasks_done(project, user), "left": left, "user": user.id}
        return JsonResponse({"project": project and project.id, "owner": owner, **counts})
    if left and kind != "home":
        return HttpResponseRedirect(f"/projects/{project.id}/data?labeling=1")
    return HttpResponse((STATIC / "home/home.html").read_bytes())


def _pass_on(request: HttpRequest, path: str, owner: bool) -> HttpResponseBase:
    if not all(part.isalnum() for part in path.split("/")):
        return _refusal(404, "There is no such page.")
    if FROM_PAGE not in request.headers and not path.endswith("/picture"):
        return _refusal(403, "Use the home page for this.")
    down = _refusal(503, "The model is not running, or is still starting. Try again in a moment.")
    if not (backend := MLBackend.objects.filter(title=BACKEND).order_by("project_id").last()):
        return down
    asked = _backend.build_request(
        request.method,
        f"{backend.url.rstrip('/')}{PAGES}/{path}",
        params=request.GET.dict(),
        content=request.body,
        headers={
            "Content-Type": request.content_type,
            OWNER: str(owner),
            REVIEWER: quote(request.user.email),
        },
    )
    try:
        login = backend.basic_auth_user, backend.basic_auth_pass
        given = _backend.send(asked, auth=login, stream=True)
    except httpx.TransportError:
        return down

    def content() -> Iterator[bytes]:
        try:
            yield from given.iter_bytes()
        finally:
            given.close()

    if given.status_code == httpx.codes.UNAUTHORIZED:  # It is not the reviewer's login that failed.
        given.close()
        return down
    headers = {name: given.headers[name] for name in ("Content-Type", "Content-Length")}
    return StreamingHttpResponse(content(), status=given.status_code, headers=headers)


def _refusal(status: int, reason: str) -> HttpResponse:
    return JsonResponse({"error": reason}, status=status)
