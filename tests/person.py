"""A reviewer with a login of their own, who sends what the editor sends."""

from functools import cache

import httpx

from label_config.results import Wound, write_wounds
from label_config.shapes import Box, empty_mask

PASSWORD = "correct horse battery"
POLYGON = {
    "id": "p",
    "from_name": "edge",
    "to_name": "image",
    "type": "polygonlabels",
    "value": {"points": [[10, 10], [50, 10], [50, 50]], "polygonlabels": ["wound"]},
}


def stroke(number, size=(160, 120)):
    """A mask that differs for each number, and the results of painting it."""
    mask = empty_mask(size)
    mask[Box(5 + number % 100, 5 + number // 100, 20, 8).slices] = True
    return mask, write_wounds([Wound(f"stroke{number}", mask)])[:1]


class Person:
    @classmethod
    @cache
    def at(cls, server, name):
        """Signed up, the first time, with `server.api`'s invitation."""
        return cls(server, f"{name}@example.org")

    def __init__(self, server, email):
        self.email, self.web = email, httpx.Client(base_url=server.url, timeout=120)
        link = f"/user/signup/?token={server.api.get('invite').json()['token']}"
        self.web.get(link)
        form = {"email": email, "password": PASSWORD, "how_find_us": "Other"}
        form["csrfmiddlewaretoken"] = self.web.cookies["csrftoken"]
        assert self.web.post(link, data=form, headers={"Referer": server.url}).is_redirect

    def call(self, method, path, body=None, **options):
        return self.web.request(method, f"/api/{path}", json=body, **options)

    def next(self, project):
        """The task that their stream offers, if any."""
        answer = self.call("GET", f"projects/{project}/next/")
        return None if answer.status_code == 404 else answer.raise_for_status().json()

    def submit(self, task, result=None, accept=True, seconds=3):
        """The server's answer to a key press on a task that they have open."""
        shown = next(iter(task["predictions"]), {"id": None, "result": []})
        body = {
            "result": shown["result"] if result is None else result,
            "was_cancelled": not accept,
            "lead_time": seconds,
            "parent_prediction": shown["id"],
        }
        return self.call("POST", f"tasks/{task['id']}/annotations/", body)

    def answer(self, task, result=None, accept=True, seconds=3):
        """As `submit`, which must succeed. Returns the annotation's id."""
        return self.submit(task, result, accept, seconds).raise_for_status().json()["id"]

    def edit(self, annotation, **changes):
        self.call("PATCH", f"annotations/{annotation}/", changes).raise_for_status()

    def delete(self, path):
        self.call("DELETE", path).raise_for_status()

    def action(self, project, name):
        """One of the Data Manager's actions, on every task."""
        every, query = (
            {"selectedItems": {"all": True, "excluded": []}},
            {"id": name, "project": project},
        )
        self.call("POST", "dm/actions", every, params=query).raise_for_status()
