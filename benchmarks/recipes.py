"""Three simulated passes with the paper's recipe and the fast one on a base, and with the default.

python benchmarks/recipes.py BASE EPOCHS SET..., where each SET holds photos/ and masks/.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def simulate(folder: Path, *options: str) -> str:
    command = [sys.executable, "-m", "round_manager", "simulate", str(folder / "photos"), "--json"]
    with TemporaryDirectory() as scratch:
        places = ["--masks", str(folder / "masks"), "-w", str(Path(scratch, "workspace"))]
        result = json.loads(subprocess.check_output([*command, *places, *options]))
    photos, passes = result["photos"], result["passes"]
    finished = ", ".join(f"{100 * each['finished'] / photos:.0f}" for each in passes)
    seconds = ", ".join(f"{each['seconds']:.0f}" for each in passes[1:])
    effort = passes[-1]["reviewer_seconds"] / photos
    return f"{finished} | {effort:.1f} | {seconds}"


def main(base: str, epochs: str, sets: list[Path]) -> None:
    ways = {
        "paper": ["--base", base, "--recipe", "paper", "--epochs", epochs],
        "fast": ["--base", base],
        "default": [],
    }
    print("set | recipe | finished by pass, % | reviewer seconds a photo | seconds of each retrain")
    for folder in sets:
        for name, options in ways.items():
            print(f"{folder.name} | {name} | {simulate(folder, *options)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:3], [Path(folder) for folder in sys.argv[3:]])
