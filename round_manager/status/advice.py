"""The one sentence that says what to do next."""

from collections.abc import Sequence

TARGET = 0.95
PLATEAU = 0.02
"""A whole round that finishes less than this share of the photos has stopped paying."""


def advise(trend: Sequence[int], photos: int, waiting: int, unsettled: int) -> str:
    """What to do, given how many photos were finished by the end of each round."""
    left = photos - trend[-1]
    if not photos:
        return "There are no photos to review. Add some with 'round-manager add PHOTOS'."
    if not left:
        return "Every photo is finished. Run 'round-manager export OUT'."
    if unsettled and not waiting:
        return (
            f"Reviewers disagree on {unsettled}. Run 'round-manager settle EMAIL' to name a judge."
        )
    if trend[-1] >= TARGET * photos:
        return (
            f"The target of {TARGET:.0%} is reached. Run 'round-manager export OUT', "
            f"or carry on with the last {left}."
        )
    if waiting:
        return f"Review the {waiting} waiting, then run 'round-manager next'."
    if len(trend) > 1 and trend[-1] - trend[-2] < max(PLATEAU * photos, 1):
        return (
            f"Progress has levelled off with {left} left. Box or paint them in one more round "
            "('reopen' shows any that are held back), 'exclude' the unusable ones, or export now."
        )
    return "Nothing is waiting for review. Run 'round-manager next'."
