"""What a column's header, or a field of a pattern, may be called."""

import re

from ml_backend.measuring.units import scale_unit

_ID = "(id|identifier|no|nr|num|number|code|ref)"
_PHOTO = "(photo|photograph|foto|image|img|picture)s?"
_PATIENT = "(patient|pat|pt|animal|pet|subject|participant)"
_WOUND = "(wound|ulcer|lesion)"
_VISIT = f"({_PHOTO}|visit|exam|examination|assessment|capture)"
HEADERS = {
    "photo": (f"({_PHOTO})?(file|path)(name|path)?s?", f"{_PHOTO}(name)?", _PHOTO + _ID),
    "patient": (
        *(_PATIENT + _ID, "mrn|pid", _PATIENT, f"case{_ID}?", f"{_PATIENT}name"),
        f"(mouse|rat|pig){_ID}?",
    ),
    "wound": (_WOUND + _ID, f"{_WOUND}(name)?", f"({_WOUND}|body)(site|location)"),
    "species": (f"{_PATIENT}?species", "animaltype"),
    "date": (
        f"{_PHOTO}date|dateof{_PHOTO}|(date)?taken(on|at)?",
        "(date|datum|fecha)(time)?|timestamp",
        f"{_VISIT}date|dateof{_VISIT}",
    ),
    "day": (
        *(f"studyday|day{_ID}", "day", "days"),
        "days?(post|after|since)(wounding|injury|op|surgery)|postop(erative)?day|dpw|dpi|pod",
    ),
    "group": (f"(study|treatment)group|group({_ID}|name)", "group", f"cohort({_ID}|name)?"),
    "scale": ("scale|calibration|pixel(size|spacing)",),
}
"""What may head each column, the best first, without spaces, punctuation and brackets."""


def meaning_of(title: str) -> tuple[str, int] | None:
    """The field that a column's title names, and the title's rank among that field's."""
    bare = re.sub(r"\(.*\)|\[.*\]|[dmy]{2}\W?[dmy\W]{4,}$|[\W_]", "", title[:80].casefold())
    for field, patterns in HEADERS.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, bare + "no" * ("#" in title)):
                return field, rank
    return ("scale", 0) if scale_unit(title[:80]) else None
