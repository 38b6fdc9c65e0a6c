"""The ways to run rounds."""

from enum import StrEnum

PAPER_EPOCHS = 100


class Recipe(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    """The pet-wound paper's: long retrains, and every photo reviewed again in every round."""
