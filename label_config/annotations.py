"""Read the annotations of someone else's Label Studio project as markup."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from label_config.marks import UNNAMED, Mark, Markup, ellipse, fill_polygon
from label_config.results import Result, read_box, read_labels, read_wounds, value_of
from label_config.rle import ResultError
from label_config.shapes import Mask, Size
from label_config.vocabulary import healthy_answers

type Answer = tuple[str, str]
"""A control of choices, and one of its options."""
DRAWN = ("brush", "polygon", "rectangle", "ellipse", "keypoint", "bitmask", "vector", "magicwand")


def best_annotation(annotations: Iterable[dict[str, Any]]) -> dict[str, Any] | None:
    """Of a task's submitted annotations, the ground truth, or else the latest."""
    return max(
        (each for each in annotations if not each.get("was_cancelled")),
        key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at"))),
        default=None,
    )


def answers_in(results: Iterable[Result]) -> Iterator[Answer]:
    for result in results:
        if isinstance(choices := value_of(result).get("choices"), list):
            yield from ((str(result.get("from_name")), str(choice)) for choice in choices)


def saying_healthy(answers: Iterable[Answer]) -> set[Answer]:
    """Of all that a project's controls offer, the answers that mean no wound."""
    options: Mapping[str, set[str]] = defaultdict(set)
    for control, option in answers:
        options[control].add(option)
    return {(name, option) for name, each in options.items() for option in healthy_answers(each)}


def read_markup(results: Sequence[Result], healthy: Collection[Answer]) -> Markup:
    """One annotation's regions."""
    names, regions = read_labels(results), dict[str, Result]()
    for index, result in enumerate(results):
        region, kind = str(result.get("id", index)), str(result.get("type"))
        if kind.startswith(DRAWN):
            regions[f"{region} {kind}"] = result | {"id": region}
    marks = [_mark(name, r) for r in regions.values() for name in names[r["id"]] or [UNNAMED]]
    said = any(answer in healthy for answer in answers_in(results))
    fault = None
    if {mark.name == UNNAMED for mark in marks} == {True, False}:
        fault = "one of its regions has no label"
    elif _awaits_confirming(regions.values(), names):
        fault = "a box was drawn beside a model's outline, and no new outline was confirmed"
    return Markup(marks, frozenset([False] if said else []), fault=fault)


def _awaits_confirming(regions: Collection[Result], names: Mapping[str, list[str]]) -> bool:
    """Whether a smart box may be waiting. The editor saves it, but not its new outline."""
    boxes = [each for each in regions if each["type"].startswith("rectangle")]
    outlines = (
        each for each in regions if each.get("origin") == "prediction" and each not in boxes
    )
    proposed = {name for each in outlines for name in names[each["id"]]}
    drawn = (each for each in boxes if each.get("origin") == "manual" and not each.get("meta"))
    return any(proposed.intersection(names[each["id"]]) for each in drawn)


def _mark(name: str, result: Result) -> Mark:
    kind = result["type"].removesuffix("labels")
    if "rle" in value_of(result):
        return Mark(name, lambda size: read_wounds([result], size)[0].mask)
    if kind == "rectangle":
        return Mark(name, box=partial(read_box, result))
    return Mark(
        name, partial(_filled, value_of(result)) if kind in ("polygon", "ellipse") else None
    )


def _filled(value: dict[str, Any], size: Size) -> Mask:
    percent = np.array(size) / 100
    try:
        if "points" in value:
            return fill_polygon(np.array(value["points"], float) * percent, size)
        x, y = percent * (value["x"], value["y"])
        across, down = percent * (value["radiusX"], value["radiusY"])
        return fill_polygon(ellipse(x, y, across, down, value.get("rotation") or 0), size)
    except (KeyError, TypeError, ValueError) as error:
        raise ResultError("its polygon or ellipse is damaged") from error
