"""Run a model over a folder of photos."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from label_config.shapes import Size, bounding_box, regions, resize_mask
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import make_parent, new_folder
from ml_backend.models.interface import Model, Proposal
from ml_backend.photos.folders import mask_names
from ml_backend.photos.reading import encode_mask
from ml_backend.photos.sets import open_photo
from ml_backend.progress import Track


def predict_folder(
    model: Model,
    photos: dict[str, Path],
    out: Path,
    probabilities: bool,
    track: Track,
    warn: Callable[[str], None],
) -> int:
    """Write masks and `predictions.json`, at each original's size. Returns how many."""
    names, records = mask_names(list(photos)), []
    with new_folder(out) as draft:
        for name in track(list(photos), "Predicting"):
            try:
                photo, size = open_photo(photos[name])
            except UnreadablePhoto as error:
                warn(f"Skipped: {error}")
                continue
            proposal = next(model.propose(photo))
            mask = encode_mask(resize_mask(proposal.mask, size))
            make_parent(draft / "masks" / names[name]).write_bytes(mask)
            if probabilities:
                path = make_parent(draft / "probabilities" / names[name]).with_suffix(".npy")
                np.save(path, cv2.resize(model.probabilities(photo), size))
            records.append(_record(name, size, proposal))
        if not records:
            raise UserError("None of the photos could be read. See the lines above.")
        (draft / "predictions.json").write_text(json.dumps(records, indent=1), "utf-8")
    return len(records)


def _record(name: str, size: Size, proposal: Proposal) -> dict[str, Any]:
    across, down = size[0] / proposal.mask.shape[1], size[1] / proposal.mask.shape[0]
    boxes = [
        {
            **asdict(bounding_box(wound).scaled(across, down)),
            "score": float(proposal.chances[wound].mean()),
        }
        for wound in regions(proposal.mask)
    ]
    return {
        "photo": name,
        "width": size[0],
        "height": size[1],
        "score": proposal.score,
        "boxes": boxes,
    }
