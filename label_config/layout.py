"""The controls and labels of someone else's project, and proposals under their names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import cv2
import numpy as np

from label_config.annotations import Answer, saying_healthy
from label_config.labels import Finding, Label, is_empty
from label_config.marks import UNNAMED
from label_config.results import Result, read_labels, split_wounds, write_label
from label_config.shapes import Mask, size_of
from label_config.vocabulary import UnclearClasses, names_a_wound, names_no_wound, wound_classes

SHAPES = ("brush", "polygon", "rectangle")


class LayoutError(ValueError):
    """The project's labeling config does not say where a wound goes."""


@dataclass(frozen=True)
class Control:
    name: str
    kind: str
    """The type of its results."""
    labels: list[str]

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
    """Those that draw or label regions."""
    questions: list[Control]

    @classmethod
    def parse(cls, config: str) -> Layout:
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
        if not any(each.kind.startswith(SHAPES) for each in drawn):
            raise LayoutError("it has no brush, polygon or box control")
        questions = [each for each in found if each.kind == "choices"]
        return cls(image, images[0].get("value", "")[1:], drawn, questions)

    @property
    def classes(self) -> set[str]:
        return {name for each in self.controls for name in each.labels} or {UNNAMED}

    @property
    def healthy(self) -> set[Answer]:
        return saying_healthy((q.name, option) for q in self.questions for option in q.labels)

    def among_classes(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name.casefold() in map(str.casefold, self.classes)]

    def for_wounds(self, named: Sequence[str] = ()) -> Layout:
        """The layout with only the labels under which to propose: those `named`, or the wound."""
        wanted = set() if named else set(filter(names_a_wound, self.classes))
        if any(len(wanted.intersection(each.labels)) > 1 for each in self.controls):
            raise UnclearClasses(f"it has several kinds of wound ({', '.join(sorted(wanted))})")
        wanted = wanted or wound_classes(self.classes, named)
        controls = [
            replace(each, labels=[name for name in each.labels if name in wanted])
            for each in self.controls
            if not each.labels or wanted.intersection(each.labels)
        ]
        return replace(self, controls=controls)

    def asking(self, results: Sequence[Result], wounds: Layout) -> list[Result]:
        """The regions that may ask for a wound: those not labelled as something else."""
        others, labels = self.classes - wounds.classes, read_labels(results)
        return [
            result
            for index, result in enumerate(results)
            if not any(
                name in others or (name not in wounds.classes and names_no_wound(name))
                for name in labels[str(result.get("id", index))]
            )
        ]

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
        diagnoses = (
            Control(each.name, "choices", [healthy if is_empty(label) else ulcer])
            for each in self.questions
            for healthy in each.labels
            if (each.name, healthy) in self.healthy
            for ulcer in filter(names_a_wound, each.labels)
        )
        if choice := next(diagnoses, None):
            results.append(choice.result({"id": "diagnosis"}, self.image, {}))
        return results


def _options(tag: ElementTree.Element) -> list[str]:
    options = (each for each in tag.iter() if each.tag in ("Label", "Choice"))
    return [option.get("alias") or option.get("value", "") for option in options]


def _outline(mask: Mask) -> list[list[float]]:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=cv2.contourArea)
    corners = cv2.approxPolyDP(contour, cv2.arcLength(contour, True) / 500, True)[:, 0]
    return ((corners + 0.5) * 100 / size_of(mask)).tolist()
