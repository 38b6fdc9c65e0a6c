"""Divide photos into train, validation and test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ml_backend.errors import UserError
from ml_backend.trainer import hold_out

PARTS = TRAIN, VALIDATION, TEST = "train", "validation", "test"


@dataclass(frozen=True)
class Split:
    percent: dict[str, int]
    """By part. Parts that get nothing are not listed."""
    seed: int = 0

    @classmethod
    def parse(cls, text: str, seed: int = 0) -> Split:
        written = re.fullmatch(r"\d{1,3}([/,:]\d{1,3}){1,2}", text.replace(" ", ""))
        shares = [int(share) for share in re.split("[/,:]", text)] if written else []
        if sum(shares) != 100 or not shares[0]:
            raise UserError(
                f"--split {text} is not train, validation and test percentages that add up to 100. "
                "Write it as 70/15/15."
            )
        return cls({part: n for part, n in zip(PARTS, shares, strict=False) if n}, seed)

    def assign(self, groups: Sequence[int]) -> list[str]:
        """Each photo's part. Groups stay whole, and each part gets one if there are enough."""
        parts = [TRAIN] * len(groups)
        for part in sorted(self.percent.keys() - {TRAIN}, reverse=True):
            free = [index for index, taken in enumerate(parts) if taken == TRAIN]
            left, wanted = [groups[i] for i in free], self.percent[part] / 100 * len(groups)
            if len(sizes := Counter(left)) > 1:
                count = min(max(wanted, min(sizes.values())), len(left) - 1)
                for held in hold_out(left, count / len(left), self.seed):
                    parts[free[held]] = part
        return parts
