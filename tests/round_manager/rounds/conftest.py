import shutil
from dataclasses import replace

import pytest

from desk import Desk
from ml_backend.photos.folders import find_photos
from ml_backend.progress import silently
from ml_backend.starter import model
from round_manager.rounds.steps import admit
from round_manager.samples import write_samples
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rounds")
    write_samples(folder, 14)
    desk = Desk(create_workspace(folder / "workspace"))
    list(admit(desk.workspace, find_photos(folder / "photos"), silently, pytest.fail))
    desk.ledger.close()
    return desk.workspace.root


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    """Fourteen drawn photos, each with the starter's proposal."""
    monkeypatch.setattr(model, "RETRAIN", replace(model.RETRAIN, steps=10))
    return Desk(Workspace(shutil.copytree(prepared, tmp_path / "copy")))
