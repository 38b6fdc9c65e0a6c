"""A workspace's own models: its bases, and each round's."""

import shutil
import threading
from collections.abc import Set
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ml_backend.files import new_folder
from ml_backend.models.card import Card
from ml_backend.models.interface import Model
from ml_backend.models.store import CARD, WEIGHTS, read_card
from ml_backend.registry import find_model, load_model, task_of
from ml_backend.tasks import Task

LEARNT = "+"
"""In a learner's name, between the model that it began as and a hash of what it learnt."""


class Models:
    def __init__(self, folder: Path, task: Task[Any]) -> None:
        self.folder, self._task = folder, task
        self._loading = threading.Lock()
        self._load = lru_cache(maxsize=3)(partial(load_model, task=task))

    def find(self, name: str) -> Path:
        """The folder of one of these models, by its version, or of any other model."""
        return find_model(name, self.folder)

    def add(self, source: Path) -> str:
        """Copy a model in, so that upgrades and moves cannot change it. Returns its version."""
        task_of(card := read_card(source), self._task)
        if not (self.folder / card.version).exists():
            with new_folder(self.folder / card.version) as draft:
                for name in (CARD, WEIGHTS):
                    shutil.copyfile(source / name, draft / name)
        return card.version

    def versions(self) -> list[str]:
        return [path.parent.name for path in sorted(self.folder.glob(f"[!.]*/{CARD}"))]

    def card(self, version: str) -> Card:
        """A model's card. A learner, which has no folder, has that of the model it began as."""
        return read_card(self.folder / version.partition(LEARNT)[0])

    def knows(self, version: str, photos: Set[str]) -> bool:
        """Whether a model, or the base that it came from, was trained on one of these photos."""
        card = self.card(version) if photos and (self.folder / version).exists() else None
        if card and not photos.isdisjoint(card.training.get("photos", [])):
            return True
        return bool(card and card.base and card.base != version and self.knows(card.base, photos))

    def load(self, version: str) -> Model[Any]:
        """The model, read once however often it is asked for."""
        with self._loading:
            return self._load(self.folder / version)
