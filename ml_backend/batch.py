"""Run or train a model on a folder of photos."""

import hashlib
import json
import pickle
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from label_config.shapes import size_of
from ml_backend.datasets.sets import LabelledSet
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.files import make_parent
from ml_backend.measuring.scales import Candidates
from ml_backend.measuring.sizes import Measurement
from ml_backend.models.card import Card
from ml_backend.models.interface import Model, Training
from ml_backend.models.store import save_model
from ml_backend.photos.duplicates import split_groups
from ml_backend.photos.folders import mask_names
from ml_backend.photos.pictures import Photo, encode_mask, read_photo
from ml_backend.prediction import Prediction
from ml_backend.progress import Say, Track
from ml_backend.tasks import Task
from ml_backend.threads import in_parallel
from ml_backend.trainer import fit_from_base


@dataclass(frozen=True)
class Extras:
    """What `predict_folder` does beside writing masks."""

    probabilities: bool = False
    outlines: bool = False
    scale_of: Callable[[str], Candidates] = lambda _name: Candidates()


def predict_folder(
    task: Task[Any],
    model: Model[Any],
    photos: dict[str, Path],
    out: Path,
    extras: Extras,
    track: Track,
    warn: Say,
) -> dict[str, tuple[dict[str, Any], Measurement]]:
    """Write masks and `predictions.json` in a folder. Returns each photo's record and sizes."""
    names, found = mask_names(list(photos)), {}

    def predict(name: str) -> tuple[dict[str, Any], Measurement] | UnreadablePhoto:
        try:
            made = Prediction.of(task, model, photos[name], extras.scale_of(name))
        except UnreadablePhoto as error:
            return error
        make_parent(out / "masks" / names[name]).write_bytes(encode_mask(made.mask))
        if extras.outlines:
            path = make_parent(out / "outlines" / names[name]).with_suffix(".jpg")
            made.outlined().save(path, quality=90)
        if extras.probabilities:
            path = make_parent(out / "probabilities" / names[name]).with_suffix(".npy")
            exact = Photo(size_of(made.pixels), lambda: read_photo(photos[name])[0])
            np.save(path, cv2.resize(model.probabilities(exact), made.size))  # As in other tools.
        return _record(name, made), made.measurement

    for answer in in_parallel(predict, list(photos), track, "Predicting"):
        if isinstance(answer, UnreadablePhoto):
            warn(f"Skipped: {answer}")
        else:
            found[answer[0]["photo"]] = answer
    if not found:
        raise UserError("None of the photos could be read. See the lines above.")
    records = [record for record, _ in found.values()]
    (out / "predictions.json").write_text(json.dumps(records, indent=1), "utf-8")
    return found


def train_set(
    task: Task[Any],
    base: Model[Any],
    card: Card,
    found: LabelledSet,
    patients: Mapping[str, str | None],
    out: Path,
    training: Training,
    track: Track,
) -> Card:
    """Train from `base`, and write the result as `out`. `patients` goes by content hash."""
    run = hashlib.sha256(repr([card.version, training.seed, patients, *found.examples]).encode())
    for example in found.examples.values():
        run.update(pickle.dumps(example.label()))
    checkpoint = out.resolve().with_name(f".{run.hexdigest()[:32]}.checkpoint")
    whose = [patients.get(photo) for photo in found.examples]
    numbers = {photo: number for number, photo in enumerate(found.examples)}
    names = [(numbers[photo], name) for name, photo in found.hashes.items()]
    groups = split_groups(found.thumbnails, whose, names, copies=training.recipe.guarded)
    resumable = replace(training, checkpoint=checkpoint)
    fit = fit_from_base(task, base, card, found.examples, groups, resumable, track)
    card = save_model(fit.model, fit.card, out)
    checkpoint.unlink(missing_ok=True)
    if fit.note:
        training.say(fit.note)
    return card


def _record(name: str, made: Prediction) -> dict[str, Any]:
    size, working, proposal = made.size, size_of(made.pixels), made.proposal
    across, down = size[0] / working[0], size[1] / working[1]
    boxes = [{**asdict(box.scaled(across, down)), "score": score} for box, score in proposal.boxes]
    record = {"photo": name, "width": size[0], "height": size[1], "score": proposal.score}
    if diagnosis := made.diagnosis:
        record |= {"diagnosis": diagnosis, "ulcer_probability": proposal.chance}
    return {**record, "boxes": boxes}
