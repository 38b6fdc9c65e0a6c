import os
import shutil
from contextlib import ExitStack, closing
from dataclasses import replace

import pi_heif
import pillow_heif
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from round_manager.samples import write_samples
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from running import Up, copy_database, free_port, program
from servers import nginx, postgresql
from team import Team

for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY", "REDIS_URL", "WOUND_ROUNDS_WORKSPACE"):
    os.environ.pop(name, None)  # Tests reach only the servers that they start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Else each command compiles the product again.

pillow_heif.register_heif_opener()  # To write HEIC files, which the product's decoder then reads.
pi_heif.register_heif_opener()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    kinds = ("sqlite", "postgresql", "nginx")
    parser.addoption("--team", choices=kinds, default=kinds[0], help="How the stock server runs.")


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Eight drawn pictures in `photos/`, with their masks in `masks/`."""
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder, 8)
    return folder


@pytest.fixture(scope="session")
def browser():
    path = program("WOUND_ROUNDS_BROWSER", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    from review_page import ReviewPage

    def log_in(up, email=None, link=None, start="/review", kind=ReviewPage, **options):
        password = "correct horse battery" if link else up.login["password"]
        page = kind(browser, up.url, **options)
        return page.log_in(email or up.login["email"], password, link, start)

    yield log_in
    for context in browser.contexts:
        context.close()


@pytest.fixture(scope="session")
def shared_up(tmp_path_factory, samples):
    """One first start from nothing. Tests that use it leave its round as they found it."""
    with Up(tmp_path_factory.mktemp("shared") / "workspace", samples / "photos") as up:
        yield up.prepared()


@pytest.fixture
def start_up(tmp_path, shared_up):
    """Start `up` on a new workspace."""

    def start(*arguments, root=tmp_path / "workspace", port=None, **settings):
        if not Workspace.exists(root):
            copy_database(shared_up, create_workspace(root, **settings).studio)
            shutil.copy(shared_up.root / "access.json", root)
        up = stack.enter_context(Up(root, *arguments, port=port))
        return up.prepared() if arguments else up

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="session")
def team(tmp_path_factory, shared_up, pytestconfig):
    """A stock Label Studio that the product did not start."""
    folder, kind, options = tmp_path_factory.mktemp("team"), pytestconfig.option.team, {}
    with ExitStack() as stack:
        if kind == "postgresql":
            options = stack.enter_context(postgresql(folder, free_port()))
        else:
            copy_database(shared_up, folder / "data")
        if kind == "nginx":
            url, authority = stack.enter_context(nginx(folder, stock=(port := free_port())))
            stack.enter_context(pytest.MonkeyPatch.context()).setenv("SSL_CERT_FILE", authority)
            options = {"port": port, "url": f"{url}/labels", "LABEL_STUDIO_HOST": f"{url}/labels"}
            options["LABEL_STUDIO_CSRF_TRUSTED_ORIGINS"] = url
        yield stack.enter_context(Team.running(folder, shared_up.access, undelayed=True, **options))


@pytest.fixture(scope="session")
def site(tmp_path_factory, shared_up):
    """A Label Studio with the review middleware, as in Docker Compose."""
    folder = tmp_path_factory.mktemp("site")
    copy_database(shared_up, folder / "data")
    with Team.running(folder, shared_up.access, stock=False) as started:
        yield started


@pytest.fixture
def open_ward(tmp_path, monkeypatch):
    """Start a workspace on one of those two servers. Commands run in this process."""
    from ml_backend.starter import model
    from ward import Ward

    def start(server, photos=2, **settings):
        for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
            monkeypatch.setenv(name, server.env[name])
        return stack.enter_context(closing(Ward(server, tmp_path, photos, **settings)))

    monkeypatch.setattr(model, "RETRAIN", replace(model.RETRAIN, steps=2))
    monkeypatch.setattr("round_manager.processes.give_way", lambda: None)
    with ExitStack() as stack:
        yield start
