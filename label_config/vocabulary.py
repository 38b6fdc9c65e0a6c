"""Tell from the names that other people gave their classes which mean a wound, and which none."""

import re

HEALTHY = r"(healthy|normal)( skin| foot| feet)?|(no|non|not) ?(wound|ulcer|dfu)s?"
ULCER = r"abnormal( skin)?|(diabetic )?(foot )?ulcers?"
"""These two are whole names, so that a folder such as `ulcer clinic` is no class."""
ANSWERS = r"no|none|negative|healed( skin| foot)?"
"""These mean healthy in a list of classes, but not on a folder such as `No 3`."""


def names_health(name: str) -> bool:
    """Whether a class in a file or a project means that there is no wound."""
    return _is(f"{HEALTHY}|{ANSWERS}", name)


def names_a_wound(name: str) -> bool:
    """Whether a class in a file or a project means a wound."""
    return bool(re.search(r"wound|ulcer|dfu|lesion", name.lower())) and not names_health(name)


def folder_says_ulcer(folder: str) -> bool | None:
    """The class that a folder names, if any. `Normal(Healthy skin)` must agree in both parts."""
    for ulcer, pattern in ((True, ULCER), (False, HEALTHY)):
        if all(_is(pattern, part) for part in re.sub(r"\d", " ", folder).split("(")):
            return ulcer
    return None


def _is(pattern: str, name: str) -> bool:
    """Whether the name's words, in any case and without punctuation, are the pattern."""
    return bool(re.fullmatch(pattern, " ".join(re.findall(r"[^\W_]+", name.casefold()))))
