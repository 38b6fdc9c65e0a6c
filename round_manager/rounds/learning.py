"""Learn from each label as it is finished, and refresh the next proposals with the better model."""

import random
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ml_backend.files import write_atomically
from ml_backend.learner import Learner
from ml_backend.models.interface import Example
from round_manager.rounds.window import refresh
from round_manager.workspace.folder import LEARNER, Workspace
from round_manager.workspace.history import Finish, State
from round_manager.workspace.ledger import digest_of
from round_manager.workspace.models import LEARNT

STEPS_FOR_MENDED, STEPS_FOR_OTHERS = 12, 2
LEAST_STEPS, MOST_STEPS = 6, 12
"""In one turn."""
MOST_OWED = 200
"""No more steps than a retrain's are made up for, however many labels come at once."""
REMEMBERED, NEWEST, REPLAYED = 200, 4, 20
"""A turn trains on the newest labels, and on others that are drawn from the remembered ones."""
MEMORY = 0.9
"""The share of the lead that is kept at each label."""
HOPELESS = -0.5
"""With this lead the learner has been taught wrongly, and begins again from later labels."""


class Progress(BaseModel):
    round: int
    revision: int = 0
    """The ledger has been read up to here."""
    taught: dict[str, int] = {}
    """Each photo's label, oldest first."""
    owed: int = 0
    """Steps."""
    lead: float = 0
    """Over the round's model: a fading sum of gains, each taken before its label was learnt."""
    mark: str = ""
    """A hash of all that was learnt."""


class Learning:
    def __init__(self, workspace: Workspace) -> None:
        """Resume the open round's learner from its file, or else begin as the round's model."""
        self._workspace, self._ledger = workspace, workspace.ledger
        self._path, self._refreshed = workspace.root / LEARNER, dict[str, str]()
        self.progress: Progress
        self._begin()
        with suppress(OSError, SafetensorError, ValueError), safe_open(self._path, "pt") as file:
            stored = Progress.model_validate_json(file.metadata()["progress"])
            if stored.round == self.progress.round:
                self._learner.restore({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
                self.progress = stored

    def turn(self, most_steps: int = MOST_STEPS) -> int:
        """Score on the labels that are new, then train a little. Returns the steps taken."""
        self._read_ledger()
        now = self.progress
        if (steps := min(now.owed, most_steps, MOST_STEPS)) < LEAST_STEPS:
            return 0
        now.mark = digest_of(repr((now.mark, now.taught, steps)).encode())[:8]
        seed = int(now.mark, 16) + self._ledger.settings().seed
        remembered = list(now.taught)[-REMEMBERED:]
        older, newest = remembered[:-NEWEST], remembered[-NEWEST:]
        photos = random.Random(seed).sample(older, min(len(older), REPLAYED)) + newest
        now.owed -= steps
        if examples := list(filter(None, map(self._example, photos))):
            self._learner.train(examples, steps, seed)
        content = save(self._learner.state(), {"progress": now.model_dump_json()})
        write_atomically(self._path, content)
        return steps

    def refresh(self, start: int, count: int) -> None:
        """Give `count` upcoming photos, from place `start` on, the better model's proposal."""
        name, model = self._round.model, self._workspace.models.load(self._round.model)
        if self.progress.mark and self.progress.lead >= 0:
            name, model = f"{name}{LEARNT}{self.progress.mark}", self._learner.model
        photos = self._ledger.upcoming()[start : start + count]
        for photo in photos if self._ledger.current_round() == self._round else ():
            if self._refreshed.get(photo) != name:
                refresh(self._workspace, photo, model, name)
        self._refreshed = dict.fromkeys(photos, name)

    def _begin(self, **kept: Any) -> None:
        """Become the open round's model again, and forget all but the `kept` progress."""
        self._round, models = self._ledger.current_round(), self._workspace.models
        start = models.load(self._round.model), models.card(self._round.model)
        self._learner = Learner(self._workspace.task, *start)
        self.progress = Progress(round=self._round.number, **kept)

    def _read_ledger(self) -> None:
        """Take in the newly finished labels. If one that has taught is gone, begin again."""
        ledger, now = self._ledger, self.progress
        revision, changed = ledger.revision(), ledger.changed_since(now.revision)
        doubtful = now.taught.keys() & (changed.keys() | ledger.removed())
        if ledger.current_round() != self._round or not all(map(self._finish, doubtful)):
            self._path.unlink(missing_ok=True)
            self._begin(lead=now.lead if ledger.current_round() == self._round else 0)
            return self._read_ledger()
        finished = [p for p, state in changed.items() if state == State.FINISHED]
        new = [photo for photo in finished if photo not in now.taught][-REMEMBERED:]
        for photo in new:
            self._take_in(photo, scored=photo in new[-NEWEST:])
        now.revision = revision
        if now.lead < HOPELESS:
            self._path.unlink(missing_ok=True)
            self._begin(revision=revision)
        return None

    def _take_in(self, photo: str, scored: bool) -> None:
        now = self.progress
        if not (finish := self._finish(photo)):
            return
        if scored and now.mark and (example := self._example(photo)):
            now.lead = MEMORY * now.lead + self._learner.gain_on(example)
        now.taught[photo] = finish.label.id
        if finish.round == now.round:  # The round's model has had the others.
            mended = finish.label.corrected
            now.owed = min(now.owed + (STEPS_FOR_MENDED if mended else STEPS_FOR_OTHERS), MOST_OWED)

    def _finish(self, photo: str) -> Finish | None:
        """How a photo was finished, unless that is no longer so, or not with the label taught."""
        if not self._ledger.photo(photo):
            return None
        history = self._ledger.history(photo)
        finish = history.finish if history.state == State.FINISHED else None
        same = finish and self.progress.taught.get(photo) in (None, finish.label.id)
        return finish if same else None

    def _example(self, photo: str) -> Example[Any] | None:
        finish, row = self._finish(photo), self._ledger.photo(photo)
        whole = self._workspace.has_review_copy(photo)
        return self._workspace.example(row, finish.label) if finish and row and whole else None
