"""Workspaces whose labels are given, so that no model runs."""

import json

import numpy as np

from label_config.labels import Finding
from label_config.shapes import Box, empty_mask
from ml_backend.photos.pictures import encode_jpeg, resize
from ml_backend.progress import silently
from round_manager.exports.dataset import export
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.imports import Importer
from round_manager.workspace.intake import add_photos

SIZE = (160, 120)
ODD = "paw + 50% #2 é <b>&\x07.jpg"


def disc(x, y, radius, size=SIZE):
    rows, columns = np.ogrid[: size[1], : size[0]]
    return (columns - x) ** 2 + (rows - y) ** 2 <= radius**2


RING = disc(60, 50, 30) & ~disc(62, 48, 16)
MASKS = {
    "a/1.jpg": RING,
    "b/1.jpg": disc(0, 0, 40) | disc(120, 80, 14),
    "b/1.png": disc(159, 119, 30),
    "=1+1.jpg": empty_mask(SIZE),
    ODD: ~empty_mask(SIZE),
}
FINDINGS = {
    "a/1.jpg": Finding(SIZE, True, (Box(10.25, 20, 30.5, 40), Box(100, 60, 60, 60))),
    "b/1.jpg": Finding(SIZE, False),
    "unboxed.jpg": Finding(SIZE, True),
    "contradictory.jpg": Finding(SIZE, False, (Box(1, 1, 20, 20),)),
}


def picture(seed, size=SIZE):
    return resize(np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8), size)


def workspace_with(folder, labels, files=None, **settings):
    """A photo for each name, from `files` or made up. It stays open if its label is None."""
    workspace, paths = create_workspace(folder / "workspace", **settings), {}
    for seed, name in enumerate(labels):
        paths[name] = folder / f"{seed}.photo"
        paths[name].write_bytes((files or {}).get(name) or encode_jpeg(picture(seed)))
    readers = {n: lambda _, label=label: label for n, label in labels.items() if label is not None}
    assert not add_photos(
        workspace, paths, silently, print, None, Importer(workspace, readers, print)
    ).skipped
    return workspace


def exported(workspace, out, form=None, **options):
    """Export, and return the manifest's records by name."""
    export(workspace, out, silently, print, form, **options)
    records = json.loads((out / "manifest.json").read_text("utf-8"))["photos"]
    return {record["name"]: record for record in records}


def by_name(dataset, records, out):
    """The detections that supervision found for each record."""
    assert len(dataset) == len(records)
    return {name: dataset.annotations[str(out / each["photo"])] for name, each in records.items()}


def redrawn(detections):
    return detections.mask.any(0) if len(detections) else empty_mask(SIZE)
