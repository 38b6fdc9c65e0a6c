"""The wait for a dragged box over HTTP, against SAM 2.1 tiny run from the raw photo.

python benchmarks/boxes.py SET, which holds photos/ and masks/. The first 8 photos are used.
"""

import logging
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

from label_config.configs import Task
from label_config.shapes import Box, bounding_box, regions
from ml_backend.models import sam
from ml_backend.photos.sets import labelled_set
from ml_backend.photos.sources import Labels
from ml_backend.progress import silently
from ml_backend.server import create_app, serving
from round_manager.rounds.steps import fill_round
from round_manager.subjects import Subjects
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History
from round_manager.workspace.intake import add_photos


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


@torch.inference_mode()
def stock_sam(model: Sam2Model, processor: Sam2Processor, path: Path, box: Box) -> None:
    corners = [[[box.x, box.y, box.x + box.width, box.y + box.height]]]
    inputs = processor(Image.open(path).convert("RGB"), input_boxes=corners, return_tensors="pt")
    masks = model(**inputs, multimask_output=False).pred_masks
    processor.post_process_masks(masks, inputs["original_sizes"])


def ask(client: httpx.Client, history: History, box: Box) -> None:
    value = asdict(box.scaled(100 / history.photo.width, 100 / history.photo.height))
    request = {
        "tasks": [{"data": {"photo": history.photo.id, "proposal": history.proposals[0].id}}],
        "params": {"context": {"result": [{"type": "rectanglelabels", "value": value}]}},
    }
    client.post("/predict", json=request).raise_for_status()


def main(folder: Path) -> None:
    stock = [part.from_pretrained(sam.SAM.repository) for part in (Sam2Model, Sam2Processor)]
    found = labelled_set(
        folder / "photos", Labels(folder / "masks"), Task.WOUND, silently, logging.warning
    )
    with found as labelled, TemporaryDirectory() as scratch:
        workspace = Workspace.create(Path(scratch, "workspace"))
        add_photos(workspace, dict(list(labelled.paths.items())[:8]), {}, silently, logging.warning)
        fill_round(workspace, silently)
        sam.warm_up()
        cases = [
            (history, bounding_box(wound))
            for photo, history in workspace.ledger.histories().items()
            for wound in regions(labelled.examples[photo].label(), most=1)
        ]
        raw = median(
            seconds(partial(stock_sam, *stock, labelled.paths[history.photo.name], box))
            for history, box in cases
        )
        app = create_app(
            Subjects(workspace, logging.warning).predictor, lambda: None, "user", "password"
        )
        with socket.create_server(("127.0.0.1", 0)) as listener, serving(app, listener):
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = httpx.Client(base_url=url, auth=("user", "password"), timeout=120)
            print(f"stock SAM from the raw photo: {raw:.2f} s")
            for state, grown in (("not yet prepared", 0.0), ("prepared", 0.02)):
                wait = median(seconds(partial(ask, client, h, b.grown(grown))) for h, b in cases)
                print(f"{state}: {wait:.3f} s, {raw / wait:.1f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
