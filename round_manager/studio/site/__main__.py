"""Run Label Studio with its guards and the review middleware, for `up` and for Docker Compose."""

import os
import pkgutil
import sys
from importlib.util import find_spec

from django.conf import settings
from django.core.servers.basehttp import WSGIRequestHandler
from label_studio.server import LS_PATH, main

from round_manager.processes import exit_with_parent
from round_manager.studio.site.guards import guarded_settings

exit_with_parent()
# Label Studio pins a django-environ that imports this, which Python 3.14 has dropped.
vars(pkgutil)["find_loader"] = find_spec
given = ("LABEL_STUDIO_HOST", "WOUND_ROUNDS_STUDIO_NAME", "WOUND_ROUNDS_BACKEND_ADDRESS")
chosen = guarded_settings(*(os.environ[name] for name in given))
chosen["TASK_LOCK_TTL"] = "600"
os.environ.update({f"LABEL_STUDIO_{name}": value for name, value in chosen.items()})
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
sys.path.insert(0, LS_PATH)
settings.MIDDLEWARE.append("round_manager.studio.site.middleware.ReviewMiddleware")
# Browsers share cookies between ports, so two workspaces would log each other out.
settings.SESSION_COOKIE_NAME = f"session-{os.environ['LABEL_STUDIO_PORT']}"
if "sqlite" in (database := settings.DATABASES["default"])["ENGINE"]:
    # With SQLite's defaults, importing tasks while someone reviews can stall for minutes.
    database["OPTIONS"] = {
        "timeout": 60,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON",
    }
settings.LOGGING["loggers"]["django.server"] = {"level": "WARNING"}
WSGIRequestHandler.disable_nagle_algorithm = True  # Else each small answer waits 40 ms.
sys.argv[1:1] = ["start", "--no-browser", "--enable-legacy-api-token"]
sys.argv += ["--port", os.environ["LABEL_STUDIO_PORT"]]
main()
