"""Delete what Label Studio keeps of removed photos, and its API does not reach."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from data_export.models import Export
from data_import.models import FileUpload
from django.conf import settings
from django.db import connection
from django.db.models.signals import post_delete
from rest_framework.decorators import api_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from tasks.models import Task

from ml_backend.photos.pictures import content_hash
from round_manager.studio.marker import ROOT, photo_of
from round_manager.studio.site.accounts import is_owner


@api_view(["POST"])  # type: ignore[untyped-decorator]
def erase(request: Request) -> Response:
    """Erase the `photos` from every project but the `spared` ones."""
    if not is_owner(request.user):
        raise PermissionDenied("Only the owner's account can erase a patient.")
    photos, spared = set(request.data["photos"]), set(request.data["spared"])
    Task.objects.filter(data__photo__in=list(photos)).exclude(project__in=spared).delete()
    _erase_uploads(photos, spared)
    _erase_exports(spared)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if ROOT in os.environ:  # Standard error is then `server.log`, whose addresses may hold names.
        os.ftruncate(sys.stderr.fileno(), 0)
    return Response({})


def _erase_uploads(photos: set[str], spared: set[int]) -> None:
    """Go by the files, since one may have no task, or outlast its row."""
    media = Path(settings.MEDIA_ROOT)
    for path in list(media.glob(f"{settings.UPLOAD_DIR}/*/*")):
        if path.parent.name not in map(str, spared) and _shows(path, photos):
            uploads = FileUpload.objects.filter(file=path.relative_to(media).as_posix())
            Task.objects.filter(file_upload__in=uploads).delete()
            uploads.delete()
            path.unlink(missing_ok=True)


def _shows(upload: Path, photos: set[str]) -> bool:
    """Whether a file is one of the photos, its review copy, or a list of tasks that has it."""
    if upload.suffix.lower() in (".json", ".csv", ".tsv", ".txt"):
        content = upload.read_bytes()
        return any(photo.encode() in content for photo in photos)
    return photo_of(upload.name) in photos or content_hash(upload) in photos


def _erase_exports(spared: set[int]) -> None:
    """Any export may hold the photos, and each can be made again."""
    Export.objects.exclude(project__in=spared).delete()
    for folder in (settings.EXPORT_DIR, Path(settings.MEDIA_ROOT, settings.DELAYED_EXPORT_DIR)):
        for path in Path(folder).rglob("*"):
            project = re.match(r"project-(\d+)-", path.name)
            if path.is_file() and not (project and int(project[1]) in spared):
                path.unlink(missing_ok=True)


def _delete_file(instance: Any, **_: Any) -> None:
    """Delete a deleted upload's file, which Label Studio would leave on disk."""
    instance.file.delete(save=False)


post_delete.connect(_delete_file, FileUpload)
