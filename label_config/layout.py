"""Read and write labels in someone else's project, under its own control and label names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

import cv2
import numpy as np

from label_config.labels import Finding, Label, is_empty
from label_config.results import (
    Result,
    read_box,
    read_choices,
    read_wounds,
    split_wounds,
    value_of,
    write_label,
)
from label_config.rle import ResultError
from label_config.shapes import Mask, Size, empty_mask, size_of, union
from label_config.vocabulary import names_a_wound, names_health

SHAPES = ("brush", "polygon", "rectangle")


class LayoutError(ValueError):
    """The project's labeling config does not say where a wound goes."""


@dataclass(frozen=True)
class Control:
    name: str
    kind: str
    """The type of its results."""
    labels: list[str]
    """Those that mean a wound."""

    def result(self, like: Result, image: str, value: Result) -> Result:
        label = {self.kind: self.labels[:1]} if self.labels else {}
        place = {"from_name": self.name, "to_name": image, "type": self.kind}
        return {**like, **place, "value": {**value, **label}}


@dataclass(frozen=True)
class Layout:
    image: str
    field: str
    """The key of the photo's address in a task's data."""
    controls: list[Control]
    diagnosis: tuple[str, str, str] | None
    """A control of choices, then its words for healthy and for ulcer."""

    @classmethod
    def parse(cls, config: str, labels: Sequence[str] = ()) -> "Layout":
        """Find the controls. `labels` mean a wound; with none given, their names tell."""
        try:
            tags = list(ElementTree.fromstring(config).iter())
        except ElementTree.ParseError as error:
            raise LayoutError("its labeling config is not XML") from error
        images = [tag for tag in tags if tag.tag == "Image" and tag.get("value", "")[:1] == "$"]
        if len(images) != 1:
            raise LayoutError(f"it shows {len(images)} photos in a task, and one is needed")
        image = images[0].get("name", "")
        found = [
            Control(tag.get("name", ""), tag.tag.lower(), _options(tag))
            for tag in tags
            if tag.get("toName") == image
        ]
        drawn = [each for each in found if each.kind.removesuffix("labels") in (*SHAPES, "")]
        wanted = _wound_labels([each.labels for each in drawn], labels)
        controls = [
            Control(each.name, each.kind, [name for name in each.labels if name in wanted])
            for each in drawn
            if not each.labels or wanted.intersection(each.labels)
        ]
        if not any(each.kind.startswith(SHAPES) for each in controls):
            raise LayoutError("it has no brush, polygon or box control")
        diagnoses = (
            (each.name, healthy, ulcer)
            for each in found
            if each.kind == "choices"
            for healthy in filter(names_health, each.labels)
            for ulcer in filter(names_a_wound, each.labels)
        )
        return cls(image, images[0].get("value", "")[1:], controls, next(diagnoses, None))

    def read(self, results: Sequence[Result], size: Size) -> Label | None:
        """A mask, or a finding where there are only boxes. None if it says nothing of wounds."""
        names: dict[object, set[str]] = defaultdict(set)
        wanted = {name for each in self.controls for name in each.labels}
        ours = {each.name for each in self.controls}
        for index, result in enumerate(results):
            kind = str(result.get("type"))
            if kind.endswith("labels"):
                names[result.get("id", index)].update(value_of(result).get(kind) or [])
        shapes = [
            result
            for index, result in enumerate(results)
            if result.get("from_name") in ours
            and (not (given := names[result.get("id", index)]) or given & wanted)
        ]
        masks = [wound.mask for wound in read_wounds(shapes, size)]
        masks += [_filled(value_of(r)["points"], size) for r in shapes if "points" in value_of(r)]
        boxes = [read_box(result, size) for result in shapes if "width" in value_of(result)]
        healthy = bool(self.diagnosis and self.diagnosis[1] in read_choices(results))
        if healthy and (masks or boxes):
            raise ResultError("it says healthy but marks a wound")
        if masks:
            return union(masks, size)
        return Finding.of(size, bool(boxes), boxes) if boxes or healthy or not results else None

    def write(self, label: Label) -> list[Result]:
        """Each wound as a brush region or else a polygon, and as a box, as far as controls go."""
        first = {c.kind.removesuffix("labels"): c for c in reversed(self.controls)}
        wounds = {} if isinstance(label, Finding) else {w.id: w.mask for w in split_wounds(label)}
        results = []
        for own in write_label(label):
            value = {key: each for key, each in own["value"].items() if key != own["type"]}
            shape = own["type"].removesuffix("labels")
            if shape == "brush" and shape not in first:
                shape, value = "polygon", {"points": _outline(wounds[own["id"]]), "closed": True}
            if shape in first:
                controls = [
                    first[shape],
                    *([first[""]] if "" in first and not first[shape].labels else []),
                ]
                results += [control.result(own, self.image, value) for control in controls]
        if self.diagnosis:
            name, healthy, ulcer = self.diagnosis
            choice = Control(name, "choices", [healthy if is_empty(label) else ulcer])
            results.append(choice.result({"id": "diagnosis"}, self.image, {}))
        return results


def _options(tag: ElementTree.Element) -> list[str]:
    options = (each for each in tag.iter() if each.tag in ("Label", "Choice"))
    return [option.get("alias") or option.get("value", "") for option in options]


def _wound_labels(groups: list[list[str]], named: Sequence[str]) -> set[str]:
    offered = {name for group in groups for name in group}
    likely = set(filter(names_a_wound, offered))
    clear = (
        all(len(likely.intersection(group)) < 2 for group in groups) if likely else len(offered) < 2
    )
    if offered.issuperset(named) and (named or clear):
        return set(named) or likely or offered
    listed = ", ".join(sorted(offered))
    raise LayoutError(f"its labels are {listed}. Name each that means a wound with --label")


def _filled(points: list[list[float]], size: Size) -> Mask:
    try:
        corners = (np.array(points, float).reshape(-1, 2).clip(0, 100) * size / 100 - 0.5) * 16
    except (TypeError, ValueError) as error:
        raise ResultError("its polygon is damaged") from error
    canvas = empty_mask(size)
    if len(corners) > 2:
        cv2.fillPoly(canvas.view(np.uint8), [corners.round().astype(np.int32)], (1,), shift=4)
    return canvas


def _outline(mask: Mask) -> list[list[float]]:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=cv2.contourArea)
    corners = cv2.approxPolyDP(contour, cv2.arcLength(contour, True) / 500, True)[:, 0]
    return ((corners + 0.5) * 100 / size_of(mask)).tolist()
