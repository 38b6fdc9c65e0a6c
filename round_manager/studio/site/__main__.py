"""Run Label Studio with its guards and the review middleware, for `up` and for Docker Compose."""

import os
import pkgutil
import sys
from importlib.util import find_spec

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from label_studio.core.argparser import parse_input_args
from label_studio.server import LS_PATH, main

from round_manager.processes import exit_with_parent
from round_manager.studio.site.database import prepare_sqlite
from round_manager.studio.site.guards import guarded_settings

THREADS = 24
"""A box or a download holds one while the backend works."""
CONNECTIONS = 400
"""A browser keeps six open."""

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
settings.INTERNAL_PORT = os.environ["LABEL_STUDIO_PORT"]
if "sqlite" in (database := settings.DATABASES["default"])["ENGINE"]:
    prepare_sqlite(database)
sys.argv[1:1] = ["init", "--enable-legacy-api-token"]  # Migrates, and adds the owner.
main()
waitress.serve(
    get_wsgi_application(),
    host=parse_input_args(sys.argv[1:]).internal_host,
    port=settings.INTERNAL_PORT,
    threads=THREADS,
    connection_limit=CONNECTIONS,
)
