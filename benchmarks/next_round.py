"""`next` on 290 photos with 127 accepted, against the paper's round.

python benchmarks/next_round.py PHOTOS... takes the first 290 photos of the folders.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import segmentation_models_pytorch as smp
import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from ml_backend.photos.folders import find_photos
from running import COMMAND, Up

PHOTOS, ACCEPTED, EPOCHS, BATCH = 290, 127, 100, 8


def paper_seconds() -> float:
    """A stock U-Net's fastest training step, extrapolated to the paper's first round."""
    network = smp.Unet("efficientnet-b3", encoder_weights=None)
    optimiser, loss = torch.optim.Adam(network.parameters(), 1e-5), smp.losses.DiceLoss("binary")
    photos, masks = torch.rand(BATCH, 3, 256, 256), torch.rand(BATCH, 1, 256, 256).round()
    times = []
    for _ in range(4):
        started = time.perf_counter()
        optimiser.zero_grad()
        loss(network(photos), masks).backward()
        optimiser.step()
        times.append(time.perf_counter() - started)
    return min(times) / BATCH * ACCEPTED * EPOCHS


def timed_next(workspace: Path) -> tuple[float, int]:
    """Seconds and peak resident bytes."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, "next", "-w", str(workspace)])
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        sys.exit("next failed")
    return time.perf_counter() - started, peak


def main(folders: list[Path]) -> None:
    paper = paper_seconds()
    sources = [path for folder in folders for path in find_photos(folder).values()][:PHOTOS]
    with TemporaryDirectory() as scratch:
        (photos := Path(scratch, "photos")).mkdir()
        for index, path in enumerate(sources):
            shutil.copyfile(path, photos / f"{index:03}{path.suffix}")
        with Up(Path(scratch, "workspace"), photos) as up:
            tasks = sorted(up.prepared().tasks(), key=lambda t: -t["predictions"][0]["score"])
            for index, task in enumerate(tasks):
                up.answer(task, accept=index < ACCEPTED)
            seconds, peak = timed_next(up.root)
    print(f"{len(tasks)} photos: next took {seconds:.1f} s and {peak / 2**30:.2f} GB at most")
    print(f"the paper's round: {paper:.0f} s, or {paper / seconds:.0f} times as long")


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
