"""End a session for good at logout, and keep the owner's login as the workspace has it."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model, logout, user_logged_out
from django.http import HttpRequest
from rest_framework.authtoken.models import Token

ENDED = Path(settings.BASE_DATA_DIR, "ended-sessions")
"""A session lives in its signed cookie, so the server must remember each one that has ended."""


def refuse_ended_session(request: HttpRequest) -> None:
    if (session := request.session.get("uid")) and (ENDED / session).exists():
        logout(request)


@cache
def restore_owner() -> None:
    """Once, give the owner the password and token of `access.json`, if that was made anew."""
    email, password, key = (
        os.environ[f"LABEL_STUDIO_{name}"] for name in ("USERNAME", "PASSWORD", "USER_TOKEN")
    )
    for owner in get_user_model().objects.filter(email=email).exclude(auth_token__key=key):
        owner.set_password(password)
        owner.save()
        Token.objects.filter(user=owner).delete()
        Token.objects.create(user=owner, key=key)


def is_owner(user: Any) -> bool:
    return bool(user.id == getattr(user.active_organization, "created_by_id", None))


def _end_session(request: HttpRequest, **_: Any) -> None:
    if session := request.session.get("uid"):
        ENDED.mkdir(exist_ok=True)
        (ENDED / session).touch()


user_logged_out.connect(_end_session)
