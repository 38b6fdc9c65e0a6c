"""The few calls of Label Studio's API that rounds need. The token goes to that server alone."""

import json
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from ml_backend.errors import UserError
from round_manager.studio.marker import REVISION
from round_manager.web import cause_of, web_client

PAGE = 500
MOST_FILES = 50
IMPORT_SECONDS = 600
type Filter = tuple[str, str, str, object]
"""A task's field, an operator, the field's type and a value, as the Data Manager has them."""


def changed_since(moment: str | None) -> list[Filter]:
    return [("updated_at", "greater", "Datetime", moment)] if moment else []


@dataclass(frozen=True)
class Server:
    recent_past: str
    """A moment by the server's clock that no change still under way can be dated before."""
    revision: str | None
    """Changes with every write. A stock server, which lacks the review middleware, has none."""

    @property
    def is_stock(self) -> bool:
        return self.revision is None


class StudioDown(UserError):
    pass


class Refused(UserError):
    def __init__(self, message: str, status: int, location: str | None = None) -> None:
        super().__init__(message)
        self.status, self.location = status, location


class _Token(httpx.Auth):
    """Sends a legacy token as it is. A personal one buys a bearer token every five minutes."""

    def __init__(self, url: str, token: str) -> None:
        self._refresh, self._token = f"{url}/api/token/refresh/", token
        self._personal = token.count(".") == 2
        self._header = "" if self._personal else f"Token {token}"

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        if self._header:
            request.headers["Authorization"] = self._header
            if (yield request).status_code != 401 or not self._personal:
                return
        body = {"refresh": self._token}
        answer = yield httpx.Request(
            "POST", self._refresh, json=body, extensions=request.extensions
        )
        if answer.is_success:
            self._header = f"Bearer {json.loads(answer.read())['access']}"
            request.headers["Authorization"] = self._header
            yield request


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.sub_path = httpx.URL(url).path.rstrip("/")
        self._http = web_client(f"{url}/api/", auth=_Token(url, token))

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        with self.send(method, path, json=body, params=query) as response:
            return json.loads(response.read() or "null")

    def server(self) -> Server:
        try:
            with self.send("GET", "current-user/whoami") as response:
                json.loads(response.read())
        except (Refused, ValueError) as error:
            if isinstance(error, Refused) and error.status not in (404, 405):
                raise
            start = re.sub(r"/(projects|api|user|review|organization)(/.*)?$", "", self.url)
            fix = start if start != self.url else "its start page, with any sub-path that it has"
            raise UserError(
                f"{self.url} is not Label Studio's own address: there is no API below it. "
                f"Set LABEL_STUDIO_URL to {fix}."
            ) from error
        moment = parsedate_to_datetime(response.headers["Date"]) - timedelta(seconds=5)
        return Server(moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ"), response.headers.get(REVISION))

    def projects(self, include: str) -> Iterator[dict[str, Any]]:
        seen = 0
        for page in count(1):
            answer = self.call("GET", "projects/", page=page, page_size=PAGE, include=include)
            yield from answer["results"]
            if (seen := seen + len(answer["results"])) >= answer["count"] or not answer["results"]:
                return

    def tasks(self, project: int, include: str, *filters: Filter) -> Iterator[dict[str, Any]]:
        """The tasks that pass all filters. Pages go by id, so no change meanwhile shifts them."""
        last, fields = 0, "all" if "annotations" in include else "task_only"
        options = {"project": project, "fields": fields, "include": include, "resolve_uri": "false"}
        while True:
            items = [
                {"filter": f"filter:tasks:{name}", "operator": how, "type": kind, "value": value}
                for name, how, kind, value in (("id", "greater", "Number", last), *filters)
            ]
            query = {"filters": {"conjunction": "and", "items": items}, "ordering": ["tasks:id"]}
            answer = self.call("GET", "tasks/", query=json.dumps(query), page_size=PAGE, **options)
            yield from answer["tasks"]
            if len(answer["tasks"]) >= answer["total"] or not answer["tasks"]:
                return
            last = answer["tasks"][-1]["id"]

    def users(self) -> dict[int, str]:
        return {user["id"]: user["email"] for user in self.call("GET", "users/")}

    def upload(self, project: int, paths: Sequence[Path]) -> None:
        """Store files with a project, making no tasks."""
        for start in range(0, len(paths), MOST_FILES):
            files = {p.name: (p.name, p.read_bytes()) for p in paths[start : start + MOST_FILES]}
            self.import_into(project, files=files, params={"commit_to_project": False})

    def uploads(self, project: int) -> dict[int, str]:
        """This user's files with a project, as paths below `/data/`."""
        found = self.call("GET", f"projects/{project}/file-uploads", all=True)
        return {upload["id"]: upload["file"] for upload in found}

    def import_into(self, project: int, **options: Any) -> None:
        """Import tasks or files, and wait for an edition that does so in the background."""
        with self.send("POST", f"projects/{project}/import", **options) as response:
            queued = json.loads(response.read()).get("import")
        deadline, state = time.monotonic() + IMPORT_SECONDS, {"status": "created"}
        while queued and state["status"] != "completed":
            if state["status"] == "failed" or time.monotonic() > deadline:
                cause = " ".join(str(state.get("error") or "Check its own workers.").split())[:300]
                raise Refused(f"Label Studio did not finish an import. {cause}", 500)
            time.sleep(0.25)
            state = self.call("GET", f"projects/{project}/imports/{queued}/")

    @contextmanager
    def send(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise self._refusal(method, path, response)
                yield response
        except httpx.TransportError as error:
            raise StudioDown(
                f"Label Studio at {self.url} {cause_of(error)}. "
                "Mend that and try again; nothing is lost."
            ) from error

    def _refusal(self, method: str, path: str, response: httpx.Response) -> UserError:
        status = response.status_code
        if status == 401 or (status == 400 and "token/refresh" in response.url.path):
            return UserError(
                f"{self.url} refused the token: it has expired, was revoked, or its kind is off. "
                "Make one under Account & Settings, and set LABEL_STUDIO_API_KEY to it."
            )
        if response.is_redirect:
            advice = "Redirects are not followed: set LABEL_STUDIO_URL to the final address."
            return Refused(
                f"{self.url} redirects elsewhere. {advice}",
                status,
                response.headers.get("Location"),
            )
        if status in (502, 503, 504):
            return StudioDown(f"Label Studio is down at {self.url} ({status}). Try again later.")
        detail = ""
        if "json" in response.headers.get("Content-Type", ""):
            body = json.loads(response.read())
            if isinstance(body, dict):
                body = body.get("validation_errors") or body.get("detail")
            detail = " ".join(str(body).split())[:300]
        return Refused(f"Label Studio refused {method} {path} ({status}). {detail}".strip(), status)
