import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
KERAS_VARIABLE = "WOUND_ROUNDS_KERAS_PYTHON"
TRAINED_ON = {
    "unet-efficientnet": (256, lambda photos: photos),
    "unet-mobilenet": (224, lambda photos: photos * 2 - 1),
    "unet-semantic": (256, lambda photos: photos),
}


@dataclass(frozen=True)
class KerasFiles:
    weights: Path
    whole: Path
    photos: np.ndarray
    """N x side x side x 3, RGB in 0-1."""
    probabilities: np.ndarray
    """Keras's wound probabilities for the photos, N x side x side."""


def _draw_photos(side, count=4):
    """A limb with a wound on a plain ground, unevenly lit: N x side x side x 3, RGB in 0-1."""
    rng = np.random.default_rng(0)
    photos = []
    for index in range(count):
        ground = [(0.08, 0.08, 0.1), (0.75, 0.75, 0.78), (0.12, 0.25, 0.35), (0.2, 0.15, 0.12)]
        photo = np.full((side, side, 3), ground[index % 4], np.float32)
        for colour, axes in [((0.76, 0.57, 0.48), (0.7, 0.27)), ((0.5, 0.12, 0.12), (0.16, 0.1))]:
            centre = side * rng.uniform(0.42, 0.58, 2)
            outline = (tuple(centre), tuple(2 * side * np.array(axes)), rng.uniform(0, 180))
            cv2.ellipse(photo, outline, colour, cv2.FILLED)
        for cells, strength in [(4, 0.15), (64, 0.06)]:
            light = cv2.resize(rng.normal(1, strength, (cells, cells)), (side, side))
            photo *= light[..., None]
        photos.append(cv2.GaussianBlur(photo, (0, 0), 0.7).clip(0, 1))
    return (np.stack(photos) * 255).round() / 255  # So that a PNG holds them exactly.


@pytest.fixture(scope="session")
def draw_photos():
    return _draw_photos


@pytest.fixture(scope="session")
def keras_python():
    if python := os.environ.get(KERAS_VARIABLE):
        return Path(python)
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"Set {KERAS_VARIABLE} to a Python with tests/keras-requirements.txt installed.")


@pytest.fixture(scope="session")
def keras_files(keras_python, tmp_path_factory):
    """KerasFiles by architecture, saved by Keras itself. Copy a file before changing it."""
    folder = tmp_path_factory.mktemp("keras")
    photos = {}
    for name, (side, scale) in TRAINED_ON.items():
        photos[name] = _draw_photos(side)
        np.save(folder / f"{name}.inputs.npy", scale(photos[name]))
    subprocess.run(
        [keras_python, Path(__file__).with_name("make_keras_files.py"), folder],
        env={**os.environ, "PYTHONPATH": str(BENCHMARKS)},
        check=True,
    )
    files = {}
    for name in TRAINED_ON:
        answers = np.load(folder / f"{name}.npy")
        saved = folder / f"{name}-weights.h5", folder / f"{name}-whole.h5"
        files[name] = KerasFiles(*saved, photos[name][: len(answers)], answers)
    yield files
    shutil.rmtree(folder)
