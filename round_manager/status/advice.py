"""The one sentence that says what to do next."""

from collections.abc import Callable, Sequence

TARGET = 0.95
PLATEAU = 0.02
"""A whole round that finishes less than this share of the photos has stopped paying."""
WORDINGS = {
    "add": ("Add some with 'round-manager add PHOTOS'", "Drop some on this page"),
    "export": ("Run 'round-manager export OUT'", "The owner can download the export"),
    "settle": ("Run 'round-manager settle EMAIL' to name a judge", "The owner can name a judge"),
    "next": ("run 'round-manager next'", "start the next round"),
    "Next": ("Run 'round-manager next'", "Start the next round"),
    "then export": ("then 'round-manager export OUT'", "then download the export"),
    "exclude": ("'exclude' the unusable ones", "set the unusable ones aside"),
}
"""Each thing to do, as a terminal and as the home page have it."""


def advise(
    trend: Sequence[int],
    photos: int,
    waiting: int,
    unsettled: int,
    all_learnt: Callable[[], bool],
    on_page: bool = False,
) -> str:
    """What to do, given how many photos were finished by the end of each round."""
    left, do = photos - trend[-1], {name: each[on_page] for name, each in WORDINGS.items()}
    if not photos:
        return f"There are no photos to review. {do['add']}."
    if unsettled and not waiting:
        return f"Reviewers disagree on {unsettled}. {do['settle']}."
    if trend[-1] >= TARGET * photos:
        reached = f"The target of {TARGET:.0%} is reached" if left else "Every photo is finished"
        ending = f", or carry on with the last {left}." if left else "."
        if waiting or all_learnt():
            return f"{reached}. {do['export']}{ending}"
        why = "so that the model you keep has learnt everything"
        return f"{reached}. {do['Next']} one last time, {why}, {do['then export']}{ending}"
    if waiting:
        return f"Review the {waiting} waiting, then {do['next']}."
    if len(trend) > 1 and trend[-1] - trend[-2] < max(PLATEAU * photos, 1):
        return (
            f"Progress has levelled off with {left} left. Box or paint them in one more round, "
            f"{do['exclude']}, or export now."
        )
    return f"Nothing is waiting for review. {do['Next']}."
