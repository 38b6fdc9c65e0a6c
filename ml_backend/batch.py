"""Run or train a model on a folder of photos."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from label_config.shapes import Size, bounding_box, regions, resize_mask
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import make_parent, new_folder, require_unused, write_atomically
from ml_backend.models.fitting import fit_from_base
from ml_backend.models.interface import Model, Proposal, Training
from ml_backend.models.store import Card, load_model, read_card, save_model
from ml_backend.photos.folders import mask_names
from ml_backend.photos.likeness import duplicate_groups
from ml_backend.photos.reading import encode_mask
from ml_backend.photos.sets import labelled_set, open_photo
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


def train_folder(
    base: Path, photos: Path, masks: Path, out: Path, training: Training, onnx: bool, track: Track
) -> Card:
    """Train from the model in `base`, and write the result as `out`."""
    from ml_backend.unet.phone import as_onnx, require_unet

    require_unused(out)
    model, card = load_model(base), read_card(base)
    if onnx:
        require_unet(model)
    with labelled_set(photos, masks, track, training.say) as found:
        run = hashlib.sha256(repr([card.version, training.seed, *found.examples]).encode())
        for example in found.examples.values():
            run.update(example.mask().tobytes())
        checkpoint = out.resolve().with_name(f".{run.hexdigest()[:32]}.checkpoint")
        training, groups = (
            replace(training, checkpoint=checkpoint),
            duplicate_groups(found.thumbnails),
        )
        fit = fit_from_base(model, card, found.examples, groups, training, track)
    card = save_model(fit.model, fit.card, out)
    if onnx:
        write_atomically(out / "model.onnx", as_onnx(require_unet(fit.model)))
    checkpoint.unlink(missing_ok=True)
    return card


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
