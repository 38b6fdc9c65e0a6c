"""Label Studio's result lists, to and from wounds. Nothing else knows their layout."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from label_config.rle import ResultError, mask_to_rle, rle_to_mask
from label_config.shapes import Box, Click, Mask, Prompt, Size, bounding_box, regions, size_of

Result: TypeAlias = dict[str, Any]

MOST_WOUNDS = 12
"""Each region is a canvas in the browser, so any further ones share the last region."""
PROPOSED = "wound-"
BOX_OF = "box-of-"
REMOVE_LABEL = "click to remove"
_PROMPT = TypeAdapter(Prompt)


@dataclass(frozen=True)
class Wound:
    """One brush region. A suggestion replaces the region that has the same id."""

    id: str
    mask: Mask
    prompt: Prompt | None = None
    """The box and clicks that the mask was made from, if any."""

    @property
    def painted(self) -> bool:
        return not self.id.startswith(PROPOSED)


def split_wounds(mask: Mask) -> list[Wound]:
    parts = regions(mask, most=MOST_WOUNDS)
    if len(parts) == MOST_WOUNDS:
        parts[-1] = mask.copy()
        for part in parts[:-1]:
            parts[-1] &= ~part
    return [Wound(f"{PROPOSED}{index}", part) for index, part in enumerate(parts)]


def write_wounds(wounds: Iterable[Wound]) -> list[Result]:
    """A brush region and a box for each wound."""
    results = []
    for wound in wounds:
        size = size_of(wound.mask)
        value = {"format": "rle", "rle": mask_to_rle(wound.mask), "brushlabels": ["wound"]}
        brush = _result(wound.id, "mask", "brushlabels", value, size)
        if wound.prompt:
            brush["meta"] = {"prompt": asdict(wound.prompt)}
        box = bounding_box(wound.mask).scaled(100 / size[0], 100 / size[1])
        frame = {**asdict(box), "rotation": 0, "rectanglelabels": ["box"]}
        results += [brush, _result(BOX_OF + wound.id, "box", "rectanglelabels", frame, size)]
    return results


def write_suggestion(before: Sequence[Wound], after: Sequence[Wound]) -> dict[str, Any]:
    """The answer to a prompt: the wounds that changed, and the ids of regions to remove."""
    unchanged = {id(wound) for wound in before}
    gone = {wound.id for wound in before} - {wound.id for wound in after}
    return {
        "result": write_wounds(wound for wound in after if id(wound) not in unchanged),
        "removed": sorted(prefix + name for name in gone for prefix in ("", BOX_OF)),
    }


def read_wounds(results: Iterable[Result], size: Size) -> list[Wound]:
    """The brush regions. The editor repeats a region for each label that it carries."""
    brushes = {
        str(result.get("id", index)): result
        for index, result in enumerate(results)
        if "rle" in _value(result)
    }
    wounds = []
    for name, result in brushes.items():
        stated = result.get("original_width", size[0]), result.get("original_height", size[1])
        if stated != size:
            raise ResultError(
                "its mask is for {}x{}, but the photo is {}x{}".format(*stated, *size)
            )
        try:
            stored = (result.get("meta") or {}).get("prompt")
            prompt = _PROMPT.validate_python(stored) if stored else None
        except (ValidationError, AttributeError) as error:
            raise ResultError("its box or clicks are damaged") from error
        wounds.append(Wound(name, rle_to_mask(result["value"]["rle"], size), prompt))
    return wounds


def read_gestures(results: Iterable[Result], size: Size) -> list[Box | Click]:
    """The boxes and clicks that the reviewer has just made, in order, kept inside the photo."""

    def point(x: float, y: float) -> tuple[float, float]:
        return (
            min(max(x * size[0] / 100, 0), size[0] - 0.01),
            min(max(y * size[1] / 100, 0), size[1] - 0.01),
        )

    gestures: list[Box | Click] = []
    for result in results:
        value, kind = _value(result), result.get("type")
        if "rle" in value or str(result.get("id")).startswith(BOX_OF):
            continue
        try:
            if kind == "rectanglelabels":
                left, top = point(value["x"], value["y"])
                right, bottom = point(value["x"] + value["width"], value["y"] + value["height"])
                gestures.append(Box(left, top, max(right - left, 1), max(bottom - top, 1)))
            elif kind == "keypointlabels":
                adds = result.get("is_positive", True) and value.get(kind) != [REMOVE_LABEL]
                gestures.append(Click(*point(value["x"], value["y"]), adds))
        except (KeyError, TypeError) as error:
            raise ResultError(f"its {kind} region has no position") from error
    return gestures


def _value(result: Result) -> dict[str, Any]:
    value = result.get("value") if isinstance(result, dict) else None
    return value if isinstance(value, dict) else {}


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
