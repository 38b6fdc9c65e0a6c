"""How a round's project is recognised in Label Studio, whatever it is renamed to."""

import re


def description(workspace: str, round_number: int) -> str:
    return f"Round {round_number} of Wound Rounds workspace {workspace}. Keep this line as it is."


def round_of(text: str | None, workspace: str = "[0-9a-f]+") -> int | None:
    match = re.search(rf"Round (\d+) of Wound Rounds workspace {workspace}\b", text or "")
    return int(match[1]) if match else None
