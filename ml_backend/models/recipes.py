"""The ways to run rounds."""

from enum import StrEnum


class Recipe(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    """The task's paper's: long retrains, and every photo reviewed again in every round."""

    @property
    def afresh(self) -> bool:
        """Every round shows each photo again, and only the last round that judged it counts."""
        return self == Recipe.PAPER

    @property
    def guarded(self) -> bool:
        """Near-duplicates stay on one side of the split, and a worse retrain is refused."""
        return self == Recipe.FAST

    @property
    def learns(self) -> bool:
        """Reviewers mend wrong proposals, and the model learns from them during the pass."""
        return self == Recipe.FAST
