"""python -m benchmarks.waits SET... [--only PART], where each SET holds photos/ and masks/."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
PARTS = (
    "proposals",
    "boxes",
    "review",
    "keys",
    "lag",
    "rounds",
    "workers",
    "crowd",
    "memory",
    "scale",
    "sync",
)


def main(sets: list[Path], only: list[str] | None = None) -> None:
    from benchmarks.waits.bench import Bench

    with TemporaryDirectory() as scratch:
        bench = Bench(sets, Path(scratch))
        for part in only or PARTS:
            print(f"\n## {part}", flush=True)
            import_module(f"benchmarks.waits.{part}").measure(bench)


if __name__ == "__main__":
    typer.run(main)
