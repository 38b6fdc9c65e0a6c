"""A workspace's layout on disk. No path is stored, so the folder can be moved or copied."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from label_config.labels import resize_label
from ml_backend.errors import UserError
from ml_backend.files import FolderCache
from ml_backend.gestures import Outliner
from ml_backend.models.interface import Example
from ml_backend.photos.folders import WORKSPACE_MARKER
from ml_backend.photos.pictures import Photo, read_photo, working_size
from ml_backend.tasks import TASKS
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.locks import Locks
from round_manager.workspace.migration import bring_up_to_date
from round_manager.workspace.models import Models
from round_manager.workspace.photo_files import PhotoFiles
from round_manager.workspace.records import LabelRow, PhotoRow, blind_name

MODELS, LEARNER = "models", "learner.safetensors"
ROUND_LOGS = "next-*.log"


class Workspace(PhotoFiles):
    def __init__(self, root: Path) -> None:
        """Open a workspace, migrating it if an earlier release made it."""
        if not self.exists(root):
            raise UserError(
                f"There is no workspace at {root}. "
                "Start one with 'round-manager up PHOTOS', or name yours with -w."
            )
        super().__init__(root)
        self.locks = Locks(self.root)
        self.ledger = Ledger(self.root / WORKSPACE_MARKER)
        bring_up_to_date(self.ledger, self.locks)
        self.task = TASKS[self.ledger.settings().task]
        self.models = Models(self.root / MODELS, self.task)
        self.studio = self.root / "label-studio"
        self._decode = lru_cache(maxsize=8)(
            lambda row: read_photo(self.whole_review_copy(row.id, row.name))[0]
        )

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / WORKSPACE_MARKER).is_file()

    def photo(self, row: PhotoRow) -> Photo:
        """The review copy, as models take it."""
        cache = FolderCache(self.features(row.id))
        return Photo(working_size(row.size), partial(self._decode, row), cache)

    def working_label(self, row: PhotoRow, label: LabelRow) -> Any:
        """A stored label at the review copy's size: a mask or a finding, as the task has it."""
        return resize_label(self.ledger.label(label), working_size(row.size))

    def example(self, row: PhotoRow, label: LabelRow) -> Example[Any]:
        """A finished label, as training takes it."""
        return Example(self.photo(row), partial(self.working_label, row, label), label.corrected)

    def outliner(self, row: PhotoRow) -> Outliner:
        """Answers boxes and clicks on one photo, with the current model."""
        return Outliner(
            self.photo(row), partial(self.models.load, self.ledger.current_round().model)
        )

    def name_of(self, row: PhotoRow) -> str:
        """What reviewers see a photo called."""
        return blind_name(row.id) if self.ledger.settings().blind else row.name
