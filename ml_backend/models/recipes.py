"""The ways to run rounds."""

from enum import StrEnum


class Recipe(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    """The task's paper's: long retrains, and every photo reviewed again in every round."""
