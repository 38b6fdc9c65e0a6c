"""Add our routes, the review script and a revision to Label Studio, and stop its tips fetch."""

import secrets
from collections.abc import Callable

from django.db.models.signals import post_delete
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse

from round_manager.studio.marker import COPIES, ERASURE, REVISION
from round_manager.studio.site.accounts import refuse_ended_session, restore_owner
from round_manager.studio.site.copies import FILES, review_copy
from round_manager.studio.site.erasure import erase
from round_manager.studio.site.views import STATIC, answer

HEAD = f"""<script>{(STATIC / "intercept.js").read_text("utf-8")}</script>
<link rel="stylesheet" href="/review/static/review/screen.css">
<script type="module" src="/review/static/review/main.js"></script></head>""".encode()


class ReviewMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response
        self._revision = secrets.token_hex(8)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if FILES:
            restore_owner()
        refuse_ended_session(request)
        if FILES and request.path == COPIES:
            return _rendered(review_copy(request))
        top, _, below = request.path.strip("/").partition("/")
        if top.startswith("heidi-tips"):  # Label Studio would fetch these from GitHub.
            return JsonResponse({})
        if top == "review":
            response = answer(request, below)
            response["Cache-Control"] = "no-cache" if below.startswith("static/") else "no-store"
            return response
        if not top and request.user.is_authenticated:
            return HttpResponseRedirect("/review")
        erasing = request.path == f"/api/{ERASURE}"
        response = _rendered(erase(request)) if erasing else self._get_response(request)
        page = not response.streaming and response.get("Content-Type", "").startswith("text/html")
        if page and request.user.is_authenticated:
            response.content = response.content.replace(b"</head>", HEAD, 1)
        if request.method != "GET":
            self._revision = secrets.token_hex(8)
            # Deleting a project unplugs every signal for a while, and Django would remember that.
            post_delete.sender_receivers_cache.clear()
        response[REVISION] = self._revision
        return response


def _rendered(response: HttpResponse) -> HttpResponse:
    """Finish an API view's answer, as Django does for the routes that it knows."""
    return response.render() if hasattr(response, "render") else response
