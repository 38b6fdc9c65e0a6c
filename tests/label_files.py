"""Small drawn photos, and label files for them as other tools write those."""

import json
from itertools import count

import numpy as np
from PIL import Image

from label_config.labels import Finding
from label_config.shapes import Box, empty_mask
from ml_backend.datasets.sources import Labels
from ml_backend.photos.pictures import resize

SIZE = (160, 120)
BOX = [50, 40, 40, 30]
CORNERS = [[50, 40], [90, 40], [90, 70], [50, 70]]
ULCER, HEALTHY = Finding(SIZE, True, (Box(*BOX),)), Finding(SIZE, False)
_seeds = count()


def filled(*boxes):
    mask = empty_mask(SIZE)
    for box in boxes:
        mask[Box(*box).slices] = True
    return mask


WOUND, ELSEWHERE = filled(BOX), filled([100, 10, 30, 20])


def paint(ground, *layers):
    """A picture in the colour `ground`, with each mask of `layers` in the colour after it."""
    picture = np.full(SIZE[::-1] + np.shape(ground), ground, np.uint8)
    for mask, colour in zip(layers[::2], layers[1::2], strict=True):
        picture[mask] = colour
    return picture


def write(folder, files):
    """Write files by name. None is a photo unlike any other, and a list or a dict is JSON."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            noise = np.random.default_rng(next(_seeds)).integers(0, 256, (6, 8, 3), np.uint8)
            content = resize(noise, SIZE)
        if isinstance(content, np.ndarray):
            content = Image.fromarray(content)
        if isinstance(content, list | dict):
            content = json.dumps(content)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder, place, outlined=True, photos="photos", **options):
    """Each photo's label by name, and the reading. Pictures are asked for first, as by --masks."""
    labels = Labels(folder / place, **options)
    found = labels.find(folder / photos, outlined)
    return {name: reader(SIZE) for name, reader in found.readers.items()}, found.reading


def areas(*arguments, **options):
    return {name: int(mask.sum()) for name, mask in read(*arguments, **options)[0].items()}


def coco(boxes, names=("ulcer",)):
    """`boxes` has each photo's annotations, less what all have in common."""
    return {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(boxes)],
        "annotations": [
            {"image_id": n, "category_id": 0, "bbox": BOX} | each
            for n, annotations in enumerate(boxes.values())
            for each in annotations
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
    }


def region(kind, label, **value):
    """A result of Label Studio's, on a photo of `SIZE`."""
    place = {"from_name": kind, "to_name": "image", "original_width": 160, "original_height": 120}
    return {**place, "type": kind, "value": {**value, kind: [label]}}


PERCENT = dict(zip(("x", "y", "width", "height"), np.divide(BOX, SIZE * 2) * 100, strict=True))
POINTS = (np.divide(CORNERS, SIZE) * 100).tolist()
