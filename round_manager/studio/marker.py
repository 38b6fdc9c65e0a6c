"""The marks by which the middleware and the rounds recognise each other's work."""

import re

REVISION = "Wound-Rounds"
"""A header from the middleware, whose value changes whenever the server is written to."""
BACKEND = "Wound Rounds"
"""The title of the ML backend, which also answers the pages."""
PAGES = "/pages"
"""Where the backend answers what the middleware passes on."""
OWNER = "Wound-Rounds-Owner"
"""A header with which the middleware says whether the owner's account is asking."""
REVIEWER = "Wound-Rounds-Reviewer"
"""A header with which it says who is asking: their email, quoted as in a URL."""
ROOT = "WOUND_ROUNDS_SERVED_WORKSPACE"
"""A variable with which `up` names the workspace whose review copies its Label Studio serves."""
COPIES = "/data/local-files/"
"""Where it serves them."""
ERASURE = "wound-rounds/erasure"
"""The middleware's route, below `/api/`, that erases photos."""


def description(workspace: str, round_number: int) -> str:
    """The line in a round's project's description. The next sync puts it back if it is removed."""
    return f"Round {round_number} of Wound Rounds workspace {workspace}. Keep this line as it is."


def round_of(text: str | None, workspace: str = "[0-9a-f]+") -> int | None:
    """The round that a project's description names, if any."""
    match = re.search(rf"Round (\d+) of Wound Rounds workspace {workspace}\b", text or "")
    return int(match[1]) if match else None


def photo_of(upload: str) -> str:
    """The photo that an uploaded review copy shows."""
    return upload.rpartition("-")[2].removesuffix(".jpg")
