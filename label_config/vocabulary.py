"""Tell from the names that other people gave their classes which mean a wound, and which none."""

import re
from collections.abc import Collection, Iterable

HEALTHY = r"(healthy|normal)( skin| foot| feet)?|(no|non|not) ?(wound|ulcer|dfu)s?"
ULCER = r"abnormal( skin)?|(diabetic )?(foot )?ulcers?"
"""These two are whole names, so that a folder such as `ulcer clinic` is no class."""
ANSWERS = r"no|none|negative|healed( skin| foot)?"
"""These mean healthy in a list of classes, but not on a folder such as `No 3`."""
KIND = (
    "acute|arterial|bite|burn|chronic|cut|diabetic|foot|infected|ischa?emic|leg|neuropathic|"
    "non ?healing|open|pressure|skin|stab|surgical|traumatic|venous"
)
WOUND = rf"(({KIND}) ?)*(wound|ulcer|dfu|lesion)s?( ?(area|bed|mask|region))?( ?\d+)?"
NOTHING = r"background|bg|void|unlabell?ed|(\d+ )?ignore"
ELSEWHERE = (
    r"peri ?(wound|ulcer|lesion)( skin| area)?|(healed|closed) ?(wound|ulcer|dfu|lesion)s?|"
    r"((wound|colou?r|reference|calibration) )?(ruler|marker|sticker|card|scale|tape|coin)s?|"
    r"scars?|call[ou]+s(es)?|((intact|surrounding) )?skin|foot|feet|leg|toes?|(toe)?nails?|hand|"
    r"body|person|fur|hair|gloves?|dressing|bandage|gauze|tattoo|overlay|preview"
)
"""What is surely not the wound."""
RELATED = r"wound|ulcer|dfu|lesion|heal|granul|slough|necro|eschar|fibrin|epithel|macerat|erythem"
"""A name with one of these may be a part of the wound, or lie beside it."""


class UnclearClasses(ValueError):
    """Only the user can say which classes are the wound."""


def names_health(name: str) -> bool:
    """Whether a class in a file or a project means that there is no wound."""
    return _is(f"{HEALTHY}|{ANSWERS}", name)


def names_a_wound(name: str) -> bool:
    """Whether a class in a file or a project surely means a wound."""
    return _is(WOUND, name)


def names_no_wound(name: str) -> bool:
    """Whether a class is surely something else, such as a ruler or the skin around a wound."""
    return names_health(name) or _is(f"{NOTHING}|{ELSEWHERE}", name)


def wound_classes(
    used: Collection[str], named: Collection[str] = (), listed: Collection[str] = ()
) -> set[str]:
    """Those of the `used` classes that are the wound: the ones `named`, or else the certain ones.

    `listed` are further classes that the source declares.
    """
    known = {*used, *listed}
    found = f"its classes are {', '.join(sorted(known)) or 'none'}"
    if strange := [n for n in named if n.casefold() not in map(str.casefold, known)]:
        raise UnclearClasses(f"it has no class {strange[0]}: {found}. Name one with --label")
    if named:
        return {name for name in used if name.casefold() in map(str.casefold, named)}
    wounds = set(filter(names_a_wound, used))
    others = {name for name in used if not names_health(name) and not _is(NOTHING, name)} - wounds
    if not others or (wounds and all(map(names_no_wound, others))):
        return wounds
    if len(others) == 1 and not any(map(names_a_wound, known)):
        (only,) = others
        if not names_no_wound(only) and not re.search(RELATED, only.casefold()):
            return others
    raise UnclearClasses(f"{found}. Name each that is the wound with --label")


def healthy_answers(options: Collection[str]) -> Iterable[str]:
    """Those of one question's options that say that the photo shows no wound."""
    about_wounds = any(map(names_a_wound, options)) or all(_is(HEALTHY, each) for each in options)
    return filter(names_health, options) if about_wounds else ()


def folder_says_ulcer(folder: str) -> bool | None:
    """The class that a folder names, if any. `Normal(Healthy skin)` must agree in both parts."""
    for ulcer, pattern in ((True, ULCER), (False, HEALTHY)):
        if all(_is(pattern, part) for part in re.sub(r"\d", " ", folder).split("(")):
            return ulcer
    return None


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _is(pattern: str, name: str) -> bool:
    """Whether the name's words, in any case and without punctuation, are the pattern."""
    return bool(re.fullmatch(pattern, " ".join(words_of(name))))
