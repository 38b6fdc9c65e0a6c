"""How far the real learner is behind a reviewer who keeps the simulated one's pace."""

import time
from statistics import median

from safetensors import safe_open

from benchmarks.waits.bench import Bench, show
from label_config.results import write_label
from label_config.shapes import resize_mask, size_of
from ml_backend.models.metrics import ACCEPTABLE_DICE, dice
from ml_backend.photos.pictures import read_mask
from ml_backend.tasks.simulated import Effort
from round_manager.rounds.learning import Progress
from round_manager.workspace.folder import LEARNER, Workspace
from round_manager.workspace.models import LEARNT
from running import Up

LOOKS = 45
MENDING = Effort(clicks=2)
"""About what a wrong proposal costs on average."""


def measure(bench: Bench) -> None:
    """On the first set. A wrong proposal is replaced by its reference."""
    folder, lags, seen, taught = bench.sets[0], [], [], {}
    with Up(bench.workspace(), folder / "photos") as up:
        ledger, project, file = (
            Workspace(up.root).ledger,
            up.prepared().project(),
            up.root / LEARNER,
        )

        def wait(effort: Effort) -> None:
            for _ in range(4 * effort.seconds):
                time.sleep(0.25)
                if file.exists():
                    with safe_open(file, "np") as learner:
                        progress = Progress.model_validate_json(learner.metadata()["progress"])
                    taught[progress.mark] = 1 + max(map(seen.index, progress.taught))

        for number in range(LOOKS):
            task = up.api.get(f"projects/{project}/next/").json()
            proposal = ledger.proposal(task["data"]["photo"], task["data"]["proposal"])
            if (mark := proposal.model.partition(LEARNT)[2]) in taught:
                lags.append(number - taught[mark])
            seen.append(proposal.photo)
            mask = ledger.label(proposal.label)
            reference = read_mask((folder / "masks" / task["data"]["name"]).with_suffix(".png"))
            reference = resize_mask(reference, size_of(mask))
            right = dice(mask, reference) >= ACCEPTABLE_DICE
            wait(Effort() if right else MENDING)
            up.answer(task, result=None if right else write_label(reference))
    show(f"{len(lags)} of {LOOKS} proposals were the learner's")
    show(f"verdicts that each had not learnt from: {median(lags)} at the median, of {sorted(lags)}")
