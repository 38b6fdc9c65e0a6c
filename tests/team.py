"""A clinic's own Label Studio: as it comes from PyPI, or with the review middleware."""

import os
import sys
from contextlib import contextmanager

import httpx

from running import FIND_LOADER, answers, background, eventually, free_port

SECRET_KEY = "the tests' own key for signing tokens"
CONFIG = """<View>
  <Image name="foto" value="$bild"/>
  <BrushLabels name="pinsel" toName="foto">
    <Label value="Lineal"/><Label value="Wunde"/>
  </BrushLabels>
  <PolygonLabels name="rand" toName="foto"><Label value="Wunde"/></PolygonLabels>
  <RectangleLabels name="rahmen" toName="foto"><Label value="Wunde"/></RectangleLabels>
</View>"""
STOCK = f"""
{FIND_LOADER}
from django.core.servers.basehttp import WSGIRequestHandler
from label_studio.server import main
WSGIRequestHandler.disable_nagle_algorithm = {{undelayed}}  # Else a small answer waits 40 ms.
{{changes}}
main()
"""
OTHER_EDITION = """
import threading, label_studio.server as server
def serve(run=server._app_run, **where):
    from data_import import api
    api.settings.VERSION_EDITION = "Other"
    def later(job, *arguments, **_):
        threading.Timer(1.5, job, arguments).start()
    api.start_job_async_or_sync = later
    run(**where)
server._app_run = serve
"""
"""Takes the stock code's branch for other editions, with a timer for their queue."""
PLAIN = CONFIG.replace('<Label value="Lineal"/>', "")


class Team:
    def __init__(self, url, access, data):
        self.data = data
        self.url, self.token, self.access = url, access["token"], access
        self.env = {**os.environ, "LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": self.token}
        headers = {"Authorization": f"Token {self.token}"}
        self.api = httpx.Client(base_url=f"{url}/api/", headers=headers, timeout=120)

    @classmethod
    @contextmanager
    def running(
        cls, folder, access, stock=True, undelayed=False, changes="", port=None, url=None, **env
    ):
        """`url` is the address of a proxy in front of `port`."""
        settings = {
            "BASE_DATA_DIR": str(folder / "data"),
            "COLLECT_ANALYTICS": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
            "LATEST_VERSION_CHECK": "false",
            "SSRF_PROTECTION_ENABLED": "false",
            "ML_BLOCK_LOCAL_IP": "false",
            "USERNAME": access["email"],
            "PASSWORD": access["password"],
            "USER_TOKEN": access["token"],
        }
        env = os.environ | {"SECRET_KEY": SECRET_KEY} | env
        env |= {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
        command = [sys.executable, "-c", STOCK.format(undelayed=undelayed, changes=changes)]
        command += [
            "start",
            "--no-browser",
            "--enable-legacy-api-token",
            "--internal-host",
            "127.0.0.1",
        ]
        port = port or free_port()
        url = url or f"http://127.0.0.1:{port}"
        command += ["--port", port]
        if not stock:
            command = [
                sys.executable,
                "-m",
                "round_manager.studio.site",
                "--internal-host",
                "127.0.0.1",
            ]
            env |= {"LABEL_STUDIO_HOST": url, "LABEL_STUDIO_PORT": str(port)}
            env |= {
                "WOUND_ROUNDS_STUDIO_NAME": "127.0.0.1",
                "WOUND_ROUNDS_BACKEND_ADDRESS": "127.0.0.2",
            }
        with background(command, folder / "log", env=env, cwd=folder):
            eventually(lambda: answers(f"http://127.0.0.1:{port}/health"), 600)
            yield cls(url, access, folder / "data")

    def call(self, method, path, body=None, **options):
        return self.api.request(method, path, json=body, **options).raise_for_status().json()

    def project(self, config=PLAIN):
        return self.call("POST", "projects/", {"title": "Ours", "label_config": config})["id"]

    def upload(self, project, paths):
        """The new tasks, in order."""
        files = {path.name: (path.name, path.read_bytes()) for path in paths}
        query = {"return_task_ids": True}
        answer = self.call("POST", f"projects/{project}/import", files=files, params=query)
        return [self.call("GET", f"tasks/{task}/") for task in sorted(answer["task_ids"])]

    def tasks(self, project):
        query = {"project": project, "fields": "all", "page_size": 5000}
        return sorted(self.call("GET", "tasks/", params=query)["tasks"], key=lambda t: t["id"])

    def connect(self, project, up):
        """As in the project's Model settings."""
        form = {"project": project, "title": "By hand", "url": up.access["backend_url"]}
        login = {
            "basic_auth_user": "wound-rounds",
            "basic_auth_pass": up.access["backend_password"],
        }
        return self.call(
            "POST", "ml/", {**form, **login, "auth_method": "BASIC_AUTH", "is_interactive": True}
        )

    def retrieve_predictions(self, project):
        query = {"id": "retrieve_tasks_predictions", "project": project}
        self.call(
            "POST", "dm/actions", {"selectedItems": {"all": True, "excluded": []}}, params=query
        )
