"""What `up` and `serve` do before they listen: find the photos, and open the workspace."""

import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml_backend.errors import UserError
from ml_backend.photos.folders import find_photos
from round_manager.cli.options import say, warn
from round_manager.readiness import require_space
from round_manager.sheets.study import Description, Study
from round_manager.studio.access import Access
from round_manager.workspace.creation import create_workspace, require_settings
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import describe_workspace
from round_manager.workspace.scales import remember_reference


@dataclass(frozen=True)
class Opening:
    root: Path
    folder: Path | None
    study: Study
    photos: dict[str, Path]
    told: Description

    @classmethod
    def plan(
        cls,
        root: Path,
        folder: Path | None,
        sheet: Path | None,
        patterns: list[str] | None,
        scale: str | None,
    ) -> Opening:
        """Take the photos named, or those that an interrupted start had not finished with."""
        study = Study(sheet=sheet and sheet.resolve(), patterns=patterns or [], scale=scale)
        if Workspace.exists(root):
            if (workspace := Workspace(root)).locks.is_held("up"):
                url = Access.read(workspace).public_url
                also = " To describe its photos, run 'round-manager add'." if study else ""
                raise UserError(f"This workspace is already up, at {url}.{also}")
            settings = workspace.ledger.settings()
            if settings.adding and (not folder or str(folder.resolve()) == settings.adding):
                if not (folder := Path(settings.adding)).exists():
                    warn(
                        f"{folder} has moved before all its photos were added. Name its new place."
                    )
                    folder = None
                else:
                    earlier = Study.model_validate_json(settings.adding_with or "{}")
                    study = earlier.model_copy(update={k: v for k, v in study if v})
        elif not folder and (sheet or patterns):
            raise UserError("There are no photos to describe yet. Name their folder too.")
        photos = find_photos(folder) if folder else {}
        require_space(root, () if Workspace.exists(root) else photos.values())
        told = (study if folder else Study(scale=scale)).describe(photos, warn)
        return cls(root, folder, study, photos, told)

    def create_or_resume(
        self, base: str | None, settings: dict[str, Any], **changes: Any
    ) -> Workspace:
        """`settings` are fixed at creation. Those of `changes` that are not None hold from now."""
        if Workspace.exists(self.root):
            require_settings(workspace := Workspace(self.root), base, **settings)
        else:
            workspace = create_workspace(self.root, base, **settings)
            say(f"Created the workspace {workspace.root}.")
        workspace.ledger.change_settings(**{k: v for k, v in changes.items() if v is not None})
        if self.folder:
            remember_reference(workspace.ledger, self.told.reference, say)
            study = self.study.model_dump_json() if self.study else None
            workspace.ledger.change_settings(adding=str(self.folder.resolve()), adding_with=study)
        elif self.study:
            describe_workspace(workspace, self.study, warn)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        return workspace
