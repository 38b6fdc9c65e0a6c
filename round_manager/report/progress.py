"""How the rounds and their models went."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from label_config.labels import is_empty
from ml_backend.models.recipes import Recipe
from ml_backend.models.store import CARD, read_card
from round_manager.report.charts import Chart, Line
from round_manager.status.summary import RoundSummary
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.records import Kind

MOST_POINTS = 60


def progress_chart(rounds: Sequence[RoundSummary], photos: int) -> Chart:
    points = [(row.round, 100 * row.finished / max(photos, 1)) for row in rounds]
    return Chart("Share of photos", [Line(points)], "Round", "%", top=100)


def training_curves(workspace: Workspace, rounds: Sequence[RoundSummary]) -> Iterator[Chart]:
    """A loss curve for each model that was trained here, with neighbouring losses averaged."""
    seen = {rounds[0].model}
    for row in rounds:
        folder = workspace.models.folder / row.model
        if row.model in seen or not row.training or not (folder / CARD).exists():
            continue
        seen.add(row.model)
        facts = read_card(folder).training
        losses = [(n, loss) for n, loss in enumerate(facts.get("losses", []), 1) if _finite(loss)]
        if losses:
            spans = np.array_split(np.array(losses), min(len(losses), MOST_POINTS))
            points = [(float(span[:, 0].mean()), float(span[:, 1].mean())) for span in spans]
            unit = "Epoch" if facts.get("recipe") == Recipe.PAPER else "Step"
            yield Chart(f"Round {row.round}", [Line(points)], unit)


def first_diagnoses(workspace: Workspace, histories: Sequence[History]) -> dict[str, int]:
    """Each finished photo's first reviewed proposal against its accepted diagnosis."""
    counts: Counter[str] = Counter()
    for history in histories:
        first = history.looks[0].proposal if history.looks else None
        finish = history.finish if history.state == State.FINISHED else None
        if first and first.kind != Kind.IMPORTED and first.label and finish:
            said, truth = (is_empty(workspace.ledger.label(x)) for x in (first.label, finish.label))
            counts[f"{'true' if said == truth else 'false'}_{'healthy' if said else 'ulcer'}"] += 1
    return counts


def _finite(loss: float | None) -> bool:
    return loss is not None and math.isfinite(loss)
