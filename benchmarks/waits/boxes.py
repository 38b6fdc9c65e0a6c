"""A dragged box over HTTP, against SAM 2.1 tiny run from the raw photo."""

import socket
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

from benchmarks.waits.bench import Bench, seconds, show
from label_config.shapes import Box, region_boxes
from ml_backend.models import sam
from ml_backend.models.device import mixed_precision
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import read_mask
from ml_backend.progress import silently
from ml_backend.server import create_app, serving
from round_manager.backend import create_predictor
from round_manager.rounds.steps import admit
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.history import History


@torch.inference_mode()
def stock_sam(model: Sam2Model, processor: Sam2Processor, path: Path, box: Box) -> None:
    corners = [[[box.x, box.y, box.x + box.width, box.y + box.height]]]
    inputs = processor(Image.open(path).convert("RGB"), input_boxes=corners, return_tensors="pt")
    with mixed_precision():
        masks = model(**inputs, multimask_output=False).pred_masks.float()
    processor.post_process_masks(masks, inputs["original_sizes"])


def ask(client: httpx.Client, history: History, box: Box) -> None:
    value = asdict(box.scaled(100 / history.photo.width, 100 / history.photo.height))
    request = {
        "tasks": [{"data": {"photo": history.photo.id, "proposal": history.proposals[0].id}}],
        "params": {"context": {"result": [{"type": "rectanglelabels", "value": value}]}},
    }
    client.post("/predict", json=request).raise_for_status()


def measure(bench: Bench) -> None:
    """On the first set's first five photos."""
    stock = [
        part.from_pretrained(sam.SAM.repository, revision=sam.SAM.revision)
        for part in (Sam2Model, Sam2Processor)
    ]
    paths = dict(list(find_photos(bench.sets[0] / "photos").items())[:5])
    list(admit(workspace := create_workspace(bench.folder()), paths, silently, show))
    sam.warm_up()
    cases = [
        (history, box)
        for history in workspace.ledger.histories()
        for box in region_boxes(
            read_mask((bench.sets[0] / "masks" / history.photo.name).with_suffix(".png"))
        )[:1]
    ]
    raw = median(seconds(partial(stock_sam, *stock, paths[h.photo.name], box)) for h, box in cases)
    app = create_app(create_predictor(workspace, show), lambda: None, "user", "password")
    with socket.create_server(("127.0.0.1", 0)) as listener, serving(app, listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        client = httpx.Client(base_url=url, auth=("user", "password"), timeout=120)
        show(f"stock SAM from the raw photo: {raw:.2f} s")
        for state, grown in (("not yet prepared", 0.0), ("prepared", 0.02)):
            wait = median(seconds(partial(ask, client, h, b.grown(grown))) for h, b in cases)
            show(f"{state}: {wait:.3f} s, {raw / wait:.1f}x")
