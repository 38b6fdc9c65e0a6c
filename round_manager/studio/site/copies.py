"""Serve the review copies of `up`'s workspace. Label Studio's local storages stay off, since any
user could point one at the originals or the secrets.
"""

import os
import re
from pathlib import Path

from django.http import Http404, HttpResponseBase
from django.views.static import serve
from rest_framework.decorators import api_view
from rest_framework.request import Request

from round_manager.studio.marker import ROOT
from round_manager.workspace.photo_files import REVIEW, DamagedPhoto, PhotoFiles

FILES = PhotoFiles(Path(os.environ[ROOT])) if ROOT in os.environ else None


@api_view(["GET", "HEAD"])  # type: ignore[untyped-decorator]
def review_copy(request: Request) -> HttpResponseBase:
    """Takes a session or a token, as Label Studio's own routes do."""
    if not FILES or not (
        asked := re.fullmatch(rf"{REVIEW}/(\w{{32}})\.jpg", request.GET.get("d", ""))
    ):
        raise Http404
    try:
        path = FILES.whole_review_copy(asked[1], "This photo")
    except DamagedPhoto as error:
        raise Http404(str(error)) from error
    response = serve(request, path.name, path.parent)
    response["Cache-Control"] = "private, no-cache"
    return response
