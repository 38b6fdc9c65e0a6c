"""Create a workspace, and hold later commands to how it was set up."""

import secrets
from pathlib import Path
from typing import Any

from label_config.configs import TaskName
from ml_backend.errors import UserError
from ml_backend.files import new_folder, write_atomically
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import read_card
from ml_backend.photos.folders import WORKSPACE_MARKER
from ml_backend.registry import find_base
from round_manager.workspace.folder import MODELS, Workspace
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.models import Models
from round_manager.workspace.records import RoundRow, Settings, now
from round_manager.workspace.schema import create_tables


def create_workspace(
    root: Path,
    base: str | None = None,
    task: TaskName | None = None,
    recipe: Recipe | None = None,
    **settings: Any,
) -> Workspace:
    """A workspace with round 0 open, which only its owner can read. None means the default."""
    source, chosen = find_base(base, recipe, task)
    given = {k: v for k, v in {**settings, "recipe": recipe}.items() if v is not None}
    with new_folder(root) as draft:
        version = Models(draft / MODELS, chosen).add(source)
        write_atomically(draft / ".gitignore", b"*\n")
        new = Settings(id=secrets.token_hex(6), base=version, task=chosen.name, **given)
        create_ledger(draft / WORKSPACE_MARKER, new).close()
    return Workspace(root)


def create_ledger(path: Path, settings: Settings) -> Ledger:
    ledger = Ledger(path)
    with ledger.transaction():
        create_tables(ledger)
        ledger.insert("settings", {"json": settings.model_dump_json()})
        ledger.add_round(RoundRow(0, settings.base, now()))
    return ledger


def require_settings(workspace: Workspace, base: str | None, **settings: Any) -> None:
    """Refuse options that contradict how the workspace was set up."""
    current = workspace.ledger.settings()
    if base and read_card(workspace.models.find(base)).version != current.base:
        raise UserError(f"This workspace's base is {current.base}. Change it with 'next --base'.")
    for name, value in settings.items():
        if value not in (None, kept := getattr(current, name)):
            advice = "Leave the option out, or start another workspace with -w."
            raise UserError(f"This workspace was set up with --{name} {kept}. {advice}")
