"""Areas by a marker or a ring on drawn scenes: python benchmarks/scales.py [COUNT] [FOLDER...]

Each FOLDER of real photos is searched for both, and what is found there is counted.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from label_config.shapes import resize_mask
from ml_backend.measuring.markers import DICTIONARY
from ml_backend.measuring.references import Reference
from ml_backend.measuring.sizes import measure
from ml_backend.photos.folders import find_photos
from scenes import Scene, draw_scene

SCALES = {"marker": "marker:20mm", "splint": "ring:16mm", "coin": "ring:24mm"}
FIRST_SEED = 1000
"""The tests use lower ones."""


def by_corners(path: Path, scene: Scene) -> tuple[float, float]:
    """The yardstick's area and seconds: OpenCV's corners, refined, and their homography."""
    options, started = cv2.aruco.DetectorParameters(), time.perf_counter()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    corners = cv2.aruco.ArucoDetector(DICTIONARY, options).detectMarkers(grey)[0]
    seconds = time.perf_counter() - started
    if not corners:
        return np.nan, seconds
    square = np.float32([(0, 0), (20, 0), (20, 20), (0, 20)])
    matrix = cv2.getPerspectiveTransform(corners[0][0], square)
    rows, columns = np.nonzero(resize_mask(scene.mask, scene.size))
    depths = matrix[2, 0] * columns + matrix[2, 1] * rows + matrix[2, 2]
    return np.abs(np.linalg.det(matrix) / depths**3).sum(), seconds


def show(name: str, truths: list[float], results: list[tuple[float, float]]) -> None:
    areas, seconds = np.array(results, float).T
    errors = np.abs(areas / truths - 1)[~np.isnan(areas)]
    figures = f"median error {np.median(errors):.2%}, worst {errors.max():.2%}"
    print(f"{name}: {len(errors)} of {len(areas)} found, {figures}, {np.median(seconds):.2f} s")


def drawn(count: int, path: Path) -> None:
    for thing, scale in SCALES.items():
        truths, ours, theirs = [], [], []
        for seed in range(count if thing == "marker" else count // 2):
            (scene := draw_scene(FIRST_SEED + seed, thing)).save(path)
            started, found = time.perf_counter(), Reference.parse(scale).find(path)
            seconds = time.perf_counter() - started
            ours.append((measure(scene.mask, scene.size, found).area_mm2, seconds))
            truths.append(scene.area)
            if thing == "marker":
                theirs.append(by_corners(path, scene))
        show(thing, truths, ours)
        if theirs:
            show("  OpenCV's corners", truths, theirs)
    used: Counter[str] = Counter()
    for seed in range(count // 4):
        (scene := draw_scene(FIRST_SEED + seed, "chequers" if seed % 2 else None)).save(path)
        for scale in ("marker:20mm", "ring:16mm"):
            found = Reference.parse(scale).find(path)
            used[scale] += bool(measure(scene.mask, scene.size, found).scale)
    print(f"{count // 4} scenes with neither, scales used: {dict(used)}")


if __name__ == "__main__":
    if scenes := int(sys.argv[1]) if sys.argv[1:] else 60:
        with tempfile.TemporaryDirectory() as scratch:
            drawn(scenes, Path(scratch, "scene.jpg"))
    for folder in sys.argv[2:]:
        photos = find_photos(Path(folder))
        for scale in ("marker:20mm", "ring:16mm"):
            hits = [n for n, path in photos.items() if Reference.parse(scale).find(path).scales]
            print(f"{folder}, {scale}: found in {len(hits)} of {len(photos)}", *hits[:5])
