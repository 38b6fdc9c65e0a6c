import pytest
from exporting import FINDINGS, MASKS, workspace_with

from round_manager.sheets.details import Details
from round_manager.workspace.lookup import find_photo


@pytest.fixture(scope="session")
def wounds(tmp_path_factory):
    workspace = workspace_with(tmp_path_factory.mktemp("wounds"), MASKS)
    details = Details("=1+1", "<b>heel</b>", "@dog", "2027-01-31", 10.0)
    workspace.ledger.set_details(find_photo(workspace.ledger, "a/1.jpg"), details)
    return workspace


@pytest.fixture(scope="session")
def ulcers(tmp_path_factory):
    workspace = workspace_with(tmp_path_factory.mktemp("ulcers"), FINDINGS, task="dfu")
    workspace.ledger.set_details(
        find_photo(workspace.ledger, "a/1.jpg"), Details(pixels_per_cm=10.0)
    )
    return workspace
