"""Run Label Studio with the review middleware, for as long as standard input stays open."""

import os
import sys
import threading

from django.conf import settings
from label_studio.server import LS_PATH, main


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


threading.Thread(target=_exit_with_parent, daemon=True).start()

sys.path.insert(0, LS_PATH)
settings.MIDDLEWARE.append("round_manager.studio.site.middleware.ReviewMiddleware")
# Browsers share cookies between ports, so two workspaces would log each other out.
settings.SESSION_COOKIE_NAME = f"session-{os.environ['LABEL_STUDIO_PORT']}"
# With SQLite's defaults, importing tasks while someone reviews can stall for minutes.
settings.DATABASES["default"]["OPTIONS"] = {
    "timeout": 60,
    "transaction_mode": "IMMEDIATE",
    "init_command": "PRAGMA journal_mode = WAL",
}
settings.LOGGING["loggers"]["django.server"] = {"level": "WARNING"}
main()
