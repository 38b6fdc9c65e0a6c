"""The status in words, for a terminal."""

from collections.abc import Sequence

from ml_backend.models.metrics import describe_figures
from round_manager.status.summary import RoundSummary, Status, status
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import RoundRow


def round_table(rounds: Sequence[RoundSummary]) -> str:
    def figure(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}"

    layout = "{:>5}  {:>8}  {:>10}  {:>8}  {:>5}  {:>5}  {:>9}  {}"
    lines = [
        layout.format(
            "round", "training", "validation", "finished", "F1", "IoU", "scored on", "model"
        )
    ]
    for row in rounds:
        counts = row.round, row.training, row.validation, row.finished
        lines.append(
            layout.format(*counts, figure(row.f1), figure(row.iou), row.scored or "-", row.model)
        )
    if "confusion" in rounds[-1].figures:
        lines += [f"On {rounds[-1].scored} held-out photos:", describe_figures(rounds[-1].figures)]
    return "\n".join([*lines, *filter(None, [rounds[-1].note])])


def describe_status(now: Status) -> str:
    lines = [
        f"Round {now.round}: {now.finished} of {now.photos - len(now.excluded)} photos finished "
        f"({now.share_finished:.0%}), {now.waiting + now.queued} waiting for review.",
        round_table(now.rounds),
    ]
    lists = {
        "Disputed": now.disputed,
        "Excluded": [f"{name} ({reason})" for name, reason in now.excluded.items()],
    }
    lines += [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
    if both := now.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        lines.append(f"Reviewers agree on {both.share:.0%} of {both.masks} masks; kappa {kappa}.")
    lines.append(f"The next round is on its way. {now.activity}." if now.activity else now.advice)
    return "\n".join(lines)


def describe_round(workspace: Workspace, row: RoundRow) -> str:
    now = status(workspace)
    return f"{round_table([now.rounds[row.number]])}\nRound {row.number} is open. {now.advice}"
