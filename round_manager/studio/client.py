"""The few calls of Label Studio's API that rounds need."""

import json
from collections.abc import Iterator
from datetime import timedelta
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import httpx

from ml_backend.errors import UserError

PAGE = 500


class StudioDown(UserError):
    pass


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._http = httpx.Client(
            base_url=f"{url}/api/",
            headers={"Authorization": f"Token {token}"},
            timeout=httpx.Timeout(120, connect=3),
            trust_env=False,
        )

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        response = self._send(method, path, body, query)
        return response.json() if response.content else None

    def recent_past(self) -> str:
        """A moment by the server's clock that no change still under way can be dated before."""
        date = self._send("GET", "current-user/whoami", None, {}).headers["Date"]
        return (parsedate_to_datetime(date) - timedelta(seconds=5)).strftime(
            "%Y-%m-%dT%H:%M:%S.%fZ"
        )

    def projects(self) -> Iterator[dict[str, Any]]:
        include = "id,description,model_version,task_number"
        return self._pages("projects/", "results", "count", include=include)

    def tasks(self, project: int, include: str, changed_since: str | None = None) -> Iterator[Any]:
        changed = {
            "filter": "filter:tasks:updated_at",
            "operator": "greater",
            "type": "Datetime",
            "value": changed_since,
        }
        filters = {"conjunction": "and", "items": [changed] if changed_since else []}
        query = json.dumps({"filters": filters, "ordering": ["tasks:id"]})
        options = {"project": project, "fields": "all", "include": include, "query": query}
        return self._pages("tasks/", "tasks", "total", resolve_uri="false", **options)

    def users(self) -> dict[int, str]:
        return {user["id"]: user["email"] for user in self.call("GET", "users/")}

    def _pages(self, path: str, items: str, total: str, **query: Any) -> Iterator[Any]:
        seen = 0
        for page in count(1):
            answer = self.call("GET", path, page=page, page_size=PAGE, **query)
            yield from answer[items]
            seen += len(answer[items])
            if seen >= answer[total]:
                return

    def _send(self, method: str, path: str, body: Any, query: dict[str, Any]) -> httpx.Response:
        try:
            response = self._http.request(method, path, json=body, params=query)
        except httpx.TransportError as error:
            raise StudioDown(
                f"Label Studio does not answer at {self.url}. "
                "Start it with 'round-manager up' and try again; nothing is lost."
            ) from error
        if not response.is_success:
            detail = " ".join(response.text.split())[:300]
            raise UserError(
                f"Label Studio refused {method} {path} ({response.status_code}): {detail}"
            )
        return response
