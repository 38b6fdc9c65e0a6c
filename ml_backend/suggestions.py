"""Answer the stock editor's smart boxes and clicks. It does not say what else is on screen."""

import secrets
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from label_config.labels import Label
from label_config.results import Result, Wound, changed_wounds, write_wounds
from label_config.shapes import Box, Click, union
from ml_backend.gestures import Outliner, apply_prompt

REMEMBERED_TASKS = 16


@dataclass
class Editor:
    """What one task's editor is taken to show, beyond its proposal."""

    answers: list[tuple[Sequence[Box | Click], list[Wound]]] = field(default_factory=list)

    def answer(
        self, proposed: Sequence[Wound], prompts: Sequence[Box | Click], outliner: Outliner
    ) -> list[Result]:
        """Build on the earlier answers. One whose prompt is sent again was not confirmed."""
        self.answers = [each for each in self.answers if not any(p in prompts for p in each[0])]
        shown = {w.id: w for w in (*proposed, *(w for _, given in self.answers for w in given))}
        changed = _changes(list(shown.values()), prompts, outliner)
        if self.answers and not changed:  # So an earlier one was turned down.
            self.answers, changed = [], _changes(proposed, prompts, outliner)
        self.answers.append((prompts, changed))
        # A box's own tick would lie over its mask's, and confirm the box alone.
        return [each for each in write_wounds(changed) if each["type"] == "brushlabels"]


def remembered_editors() -> Callable[[Hashable], Editor]:
    return lru_cache(REMEMBERED_TASKS)(lambda _task: Editor())


def new_regions(
    prompts: Sequence[Box | Click], outliner: Outliner, write: Callable[[Label], list[Result]]
) -> list[Result]:
    """The answer in someone else's project, where no region may be overwritten."""
    drawn = []
    for wound in _changes([], prompts, outliner):
        # Its size and regions may be others, so its checksum is left out.
        mark, meta = secrets.token_hex(4), replace(wound, outline=None).meta
        drawn += [{**each, "id": f"{each['id']}-{mark}", **meta} for each in write(wound.mask)]
    return drawn


def _changes(
    shown: Sequence[Wound], prompts: Sequence[Box | Click], outliner: Outliner
) -> list[Wound]:
    mask = union((wound.mask for wound in shown), outliner.photo.size)
    for prompt in prompts:
        mask = apply_prompt(mask, prompt, outliner)
    return changed_wounds(shown, mask, prompts)
