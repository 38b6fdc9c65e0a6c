import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from round_manager.samples import write_samples
from running import Up

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Eight drawn pictures in `photos/`, with their masks in `masks/`."""
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder, 8)
    return folder


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("WOUND_ROUNDS_BROWSER") or next(
        filter(None, map(shutil.which, names)), ""
    )
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Install Chromium, or set WOUND_ROUNDS_BROWSER to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    from review_page import ReviewPage

    def log_in(up, email=None, link=None):
        password = "correct horse battery" if link else up.access["password"]
        return ReviewPage(browser, up.url).log_in(email or up.access["email"], password, link)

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
    """Start `up` on a new workspace, sparing it Label Studio's minute of migrations."""
    import sqlite3
    from contextlib import ExitStack, closing

    from round_manager.workspace.folder import Workspace

    def start(*arguments, root=tmp_path / "workspace", **settings):
        if not Workspace.exists(root):
            Workspace.create(root, **settings).studio.mkdir()
            shutil.copy(shared_up.root / "access.json", root)
            database = "label-studio/label_studio.sqlite3"
            with (
                closing(sqlite3.connect(shared_up.root / database)) as source,
                closing(sqlite3.connect(root / database)) as copy,
            ):
                source.backup(copy)
                copy.execute("UPDATE project SET description = ''")
                copy.commit()
        up = stack.enter_context(Up(root, *arguments))
        return up.prepared() if arguments else up

    with ExitStack() as stack:
        yield start
