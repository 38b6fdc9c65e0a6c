"""Divide photos into train, validation and test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ml_backend.errors import UserError
from ml_backend.models.fitting import hold_out

PARTS = TRAIN, VALIDATION, TEST = "train", "validation", "test"


@dataclass(frozen=True)
class Split:
    percent: dict[str, int]
    """By part. Parts that get nothing are not listed."""
    seed: int = 0

    @classmethod
    def parse(cls, text: str, seed: int = 0) -> "Split":
        written = re.fullmatch(r"\d{1,3}([/,:]\d{1,3}){1,2}", text.replace(" ", ""))
        shares = [int(share) for share in re.split("[/,:]", text)] if written else []
        if sum(shares) != 100 or not shares[0]:
            raise UserError(
                f"--split {text} is not train, validation and test percentages that add up to 100. "
                "Write it as 70/15/15."
            )
        return cls({part: n for part, n in zip(PARTS, shares, strict=False) if n}, seed)

    def assign(self, groups: Sequence[int]) -> list[str]:
        """Each photo's part. Groups stay whole, and those that fit nowhere else are trained on."""
        parts = [TRAIN] * len(groups)
        for part in (TEST, VALIDATION):
            free = [index for index, taken in enumerate(parts) if taken == TRAIN]
            share = self.percent.get(part, 0) / 100 * len(groups) / max(len(free), 1)
            for held in hold_out([groups[index] for index in free], share, self.seed):
                parts[free[held]] = part
        return parts
