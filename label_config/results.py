"""Label Studio's result lists, to and from labels. No other package knows their layout."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from label_config.labels import Finding, Label
from label_config.rle import ResultError, mask_to_rle, rle_to_mask
from label_config.shapes import Box, Click, Mask, Prompt, Size, bounding_box, region_masks, size_of

type Result = dict[str, Any]

MOST_WOUNDS = 12
"""Each region is a canvas in the browser, so any further ones share the last region."""
BOX_OF = "box-of-"
NO_WOUND, DISCARD = "no wound", "discard"
REMOVE_LABEL = "click to remove"
_PROMPT = TypeAdapter(Prompt)


@dataclass(frozen=True)
class Wound:
    """One brush region. A suggestion replaces the region that has the same id."""

    id: str
    mask: Mask
    prompt: Prompt | None = None
    """The box and clicks that the mask was made from, if any."""
    outline: str | None = None
    """A checksum of the model's answer to that prompt."""

    @classmethod
    def outlined(cls, name: str, mask: Mask, prompt: Prompt) -> Wound:
        return cls(name, mask, prompt, _checksum(mask))

    @property
    def retouched(self) -> bool:
        """Whether the mask has been changed since the model answered its prompt."""
        return self.outline not in (None, _checksum(self.mask))

    @property
    def meta(self) -> dict[str, Any]:
        """What the editor is to keep with the region."""
        prompt = self.prompt and {"prompt": asdict(self.prompt), "outline": self.outline}
        return {"meta": prompt} if prompt else {}


def split_wounds(mask: Mask) -> list[Wound]:
    """The mask as the regions that the editor is given."""
    parts = region_masks(mask, most=MOST_WOUNDS)
    if len(parts) == MOST_WOUNDS:
        parts[-1] = mask.copy()
        for part in parts[:-1]:
            parts[-1] &= ~part
    return [Wound(f"wound-{index}", part) for index, part in enumerate(parts)]


def write_wounds(wounds: Iterable[Wound]) -> list[Result]:
    """A brush region and a box for each wound."""
    results = []
    for wound in wounds:
        size = size_of(wound.mask)
        value = {"format": "rle", "rle": mask_to_rle(wound.mask), "brushlabels": ["wound"]}
        brush = _result(wound.id, "mask", "brushlabels", value, size)
        box = _rectangle(BOX_OF + wound.id, bounding_box(wound.mask), "box", size)
        results += [brush | wound.meta, box]
    return results


def write_label(label: Label) -> list[Result]:
    if not isinstance(label, Finding):
        return write_wounds(split_wounds(label))
    choice = _result(
        "diagnosis", "diagnosis", "choices", {"choices": [label.diagnosis]}, label.size
    )
    boxes = (
        _rectangle(f"ulcer-{n}", box, "ulcer", label.size) for n, box in enumerate(label.boxes)
    )
    return [choice, *boxes]


def write_no_wound(size: Size) -> list[Result]:
    """What the editor holds once a reviewer has said that there is no wound."""
    return [_result("no-wound", "no_wound", "choices", {"choices": [NO_WOUND]}, size)]


def stamp(results: Iterable[Result], mark: str) -> list[Result]:
    """Add a mark that the editor keeps, so that a saved region tells which task it came from."""
    return [{**result, "meta": {**result.get("meta", {}), "stamp": mark}} for result in results]


def read_stamps(results: Iterable[Result]) -> set[str]:
    metas = (result.get("meta") for result in results)
    return {str(meta["stamp"]) for meta in metas if isinstance(meta, dict) and "stamp" in meta}


def read_choices(results: Iterable[Result]) -> set[str]:
    lists = (value_of(result).get("choices") for result in results)
    return {str(choice) for each in lists if isinstance(each, list) for choice in each}


def read_labels(results: Iterable[Result]) -> dict[str, list[str]]:
    """Each region's labels, by its id. The editor repeats it for each control that labels it."""
    labels = defaultdict[str, list[str]](list)
    for index, result in enumerate(results):
        kind, own = str(result.get("type")), labels[str(result.get("id", index))]
        if kind.endswith("labels") and isinstance(given := value_of(result).get(kind), list):
            own.extend(map(str, given))
    return labels


def read_finding(results: Sequence[Result], size: Size) -> Finding:
    """The diagnosis and the boxes, which must agree."""
    said = read_choices(results) & {"ulcer", "healthy"}
    if said not in ({"ulcer"}, {"healthy"}):
        raise ResultError("it needs one diagnosis, ulcer or healthy")
    finding = Finding.of(size, "ulcer" in said, read_boxes(results, size))
    if finding.ulcer != bool(finding.boxes):
        raise ResultError(
            f"it says {finding.diagnosis} but has {'no' if finding.ulcer else 'a'} box"
        )
    return finding


def read_boxes(results: Iterable[Result], size: Size) -> list[Box]:
    return [read_box(result, size) for result in results if "width" in value_of(result)]


def read_box(result: Result, size: Size) -> Box:
    """The upright box around a rectangle, which may be turned about its top-left corner."""
    value = value_of(result)
    try:
        box = Box(value["x"], value["y"], value["width"], value["height"])
        box = box.scaled(size[0] / 100, size[1] / 100)
        return box.turned(value.get("rotation") or 0, box.x, box.y)
    except (KeyError, TypeError) as error:
        raise ResultError("its box has no position") from error


def changed_wounds(
    before: Sequence[Wound], mask: Mask, prompts: Sequence[Box | Click]
) -> list[Wound]:
    """The regions with which the stock editor gets from `before` to a mask.

    It removes no region but overwrites one with the same id, so each takes an outdated one's id.
    """
    parts = [wound.mask for wound in split_wounds(mask)]
    outdated = {w.id: w.mask for w in before if not any(np.array_equal(w.mask, p) for p in parts)}
    changed, clicks = [], [each for each in prompts if isinstance(each, Click)]
    for part in (p for p in parts if not any(np.array_equal(w.mask, p) for w in before)):
        overlaps = {name: np.count_nonzero(old & part) for name, old in outdated.items()}
        name = max(overlaps, key=overlaps.__getitem__, default=f"wound-{_checksum(part)}")
        outdated.pop(name, None)
        boxes = (each for each in prompts if isinstance(each, Box))
        box = max(boxes, key=bounding_box(part).iou, default=None)
        changed.append(Wound.outlined(name, part, Prompt(box, clicks)))
    return changed


def read_wounds(results: Iterable[Result], size: Size) -> list[Wound]:
    """The brush regions. The editor repeats a region for each label that it carries."""
    brushes = {
        str(result.get("id", index)): result
        for index, result in enumerate(results)
        if "rle" in value_of(result)
    }
    wounds = []
    for name, result in brushes.items():
        stated = result.get("original_width", size[0]), result.get("original_height", size[1])
        if stated != size:
            raise ResultError(
                "its mask is for {}x{}, but the photo is {}x{}".format(*stated, *size)
            )
        try:
            meta = result.get("meta") or {}
            prompt = _PROMPT.validate_python(meta["prompt"]) if meta.get("prompt") else None
        except (ValidationError, AttributeError) as error:
            raise ResultError("its box or clicks are damaged") from error
        mask = rle_to_mask(result["value"]["rle"], size)
        wounds.append(Wound(name, mask, prompt, meta.get("outline")))
    return wounds


def read_prompts(results: Iterable[Result], size: Size) -> list[Box | Click]:
    """The boxes and clicks that a person drew, in order, kept inside the photo."""

    def point(x: float, y: float) -> tuple[float, float]:
        return (
            min(max(x * size[0] / 100, 0), size[0] - 0.01),
            min(max(y * size[1] / 100, 0), size[1] - 0.01),
        )

    gestures: list[Box | Click] = []
    for result in results:
        value, kind = value_of(result), result.get("type")
        if "rle" in value or str(result.get("id")).startswith(BOX_OF):
            continue
        try:
            if kind in ("rectangle", "rectanglelabels"):
                left, top = point(value["x"], value["y"])
                right, bottom = point(value["x"] + value["width"], value["y"] + value["height"])
                gestures.append(Box(left, top, max(right - left, 1), max(bottom - top, 1)))
            elif kind in ("keypoint", "keypointlabels"):
                adds = result.get("is_positive", True) and value.get(kind) != [REMOVE_LABEL]
                gestures.append(Click(*point(value["x"], value["y"]), adds))
        except (KeyError, TypeError) as error:
            raise ResultError(f"its {kind} region has no position") from error
    return gestures


def value_of(result: Result) -> dict[str, Any]:
    value = result.get("value") if isinstance(result, dict) else None
    return value if isinstance(value, dict) else {}


def _checksum(mask: Mask) -> str:
    return f"{zlib.crc32(np.packbits(mask).tobytes()):08x}"


def _rectangle(name: str, box: Box, label: str, size: Size) -> Result:
    frame = {**asdict(box.scaled(100 / size[0], 100 / size[1])), "rotation": 0}
    return _result(name, "box", "rectanglelabels", {**frame, "rectanglelabels": [label]}, size)


def _result(name: str, control: str, kind: str, value: dict[str, Any], size: Size) -> Result:
    return {
        "id": name,
        "from_name": control,
        "to_name": "image",
        "type": kind,
        "original_width": size[0],
        "original_height": size[1],
        "image_rotation": 0,
        "value": value,
    }
