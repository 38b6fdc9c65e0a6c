"""A workspace's layout on disk. No path is stored, so the folder can be moved or copied."""

import secrets
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from label_config.labels import resize_label
from ml_backend.errors import UserError
from ml_backend.files import new_folder, write_atomically
from ml_backend.models.bases import find_model
from ml_backend.models.interface import Model
from ml_backend.models.store import CARD, WEIGHTS, load_model, read_card
from ml_backend.photos.details import Details
from ml_backend.photos.folders import WORKSPACE_MARKER, folded
from ml_backend.photos.likeness import split_groups
from ml_backend.photos.reading import Photo, read_photo, working_size
from ml_backend.refine import Outline
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import PhotoRow, RoundRow, Settings, now


class Workspace:
    def __init__(self, root: Path) -> None:
        if not self.exists(root):
            raise UserError(
                f"There is no workspace at {root}. "
                "Start one with 'round-manager up PHOTOS', or name yours with -w."
            )
        self.root = root.resolve()
        self.ledger = Ledger(self.root / WORKSPACE_MARKER)
        self.task = self.ledger.settings().task
        self.models = self.root / "models"
        self.review_copies = self.root / "review"
        self.studio = self.root / "label-studio"
        self._loading = threading.Lock()
        self._load = lru_cache(maxsize=3)(partial(load_model, task=self.task))
        self._decode = lru_cache(maxsize=8)(lambda path: read_photo(path)[0])

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / WORKSPACE_MARKER).is_file()

    @classmethod
    def create(cls, root: Path, base: str | None = None, **settings: Any) -> "Workspace":
        """A workspace with round 0 open, which only its owner can read."""
        source = find_model(base, settings.get("recipe"), settings.get("task"))
        settings["task"] = read_card(source).task(settings.get("task"))
        given = {name: value for name, value in settings.items() if value is not None}
        with new_folder(root) as draft:
            version = _copy_model(source, draft / "models")
            write_atomically(draft / ".gitignore", b"*\n")
            new = Settings(id=secrets.token_hex(6), base=version, **given)
            ledger = Ledger(draft / WORKSPACE_MARKER, new)
            ledger.add_round(RoundRow(0, version, now()))
            ledger.close()
        return cls(root)

    def require_settings(self, base: str | None, **settings: Any) -> None:
        """Refuse options that contradict how the workspace was set up."""
        current = self.ledger.settings()
        if base and read_card(find_model(base)).version != current.base:
            raise UserError(
                f"This workspace's base is {current.base}. Change it with 'next --base'."
            )
        for name, value in settings.items():
            if value not in (None, kept := getattr(current, name)):
                advice = "Leave the option out, or start another workspace with -w."
                raise UserError(f"This workspace was set up with --{name} {kept}. {advice}")

    def adopt_base(self, base: str) -> str:
        """Copy a model in, so that upgrades and moves cannot change it. Returns its version."""
        read_card(source := find_model(base)).task(self.task)
        return _copy_model(source, self.models)

    def model(self, version: str) -> Model[Any]:
        """Loaded once, however often it is asked for."""
        with self._loading:
            return self._load(self.models / version)

    def original(self, photo: str) -> Path:
        return self.root / "originals" / photo

    def review_copy(self, photo: str) -> Path:
        return self.review_copies / f"{photo}.jpg"

    def features(self, photo: str) -> Path:
        return self.root / "features" / photo

    def photo(self, row: PhotoRow) -> Photo:
        pixels = partial(self._decode, self.review_copy(row.id))
        return Photo(working_size(row.size), pixels, self.features(row.id))

    def outliner(self, row: PhotoRow) -> Outline:
        """The current model's answer to a box or clicks on one photo."""
        return partial(self.model(self.ledger.current_round().model).outline, self.photo(row))

    def working_label(self, row: PhotoRow, label: str) -> Any:
        """A mask or a finding, as the workspace's task has it."""
        return resize_label(self.ledger.label(label), working_size(row.size))

    def groups(self, photos: Sequence[str], *, copies: bool = True) -> list[int]:
        """A number for each photo, shared by those that belong on one side of a split."""
        thumbnails, details = self.ledger.thumbnails(), self.ledger.details()
        patients = [details.get(photo, Details()).patient for photo in photos]
        return split_groups([thumbnails[photo] for photo in photos], patients, copies=copies)

    def find(self, name: str) -> str:
        """The id of the photo with this name or, if only one ends so, with this file name."""
        wanted = folded(Path(name).as_posix())
        if exact := self.ledger.photo_at(wanted):
            return exact
        matches = {
            photo: path
            for path, photo in self.ledger.paths().items()
            if folded(path).endswith(f"/{wanted}") or wanted.endswith(f"/{folded(path)}")
        }
        if len(matches) > 1:
            raise UserError(f"{name} could be {' or '.join(matches.values())}. Give the full name.")
        if not matches:
            raise UserError(f"No photo is called {name}. Use the name on the review screen.")
        return next(iter(matches))

    @contextmanager
    def lock(self, name: str, busy: str | None = None) -> Iterator[None]:
        """Wait for a lock or, given the message `busy`, refuse with it."""
        try:
            held = FileLock(self.root / f"{name}.lock").acquire(timeout=1 if busy else -1)
        except Timeout as error:
            raise UserError(busy) from error
        with held:
            yield

    def is_locked(self, name: str) -> bool:
        try:
            with FileLock(self.root / f"{name}.lock", timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True


def _copy_model(source: Path, models: Path) -> str:
    version = read_card(source).version
    if not (models / version).exists():
        with new_folder(models / version) as draft:
            for name in (CARD, WEIGHTS):
                shutil.copyfile(source / name, draft / name)
    return version
