"""Run Label Studio with the review middleware."""

import os
import sys

from django.conf import settings
from label_studio.server import LS_PATH, main

from round_manager.children import exit_with_parent

exit_with_parent()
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
