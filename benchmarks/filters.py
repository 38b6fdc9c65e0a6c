"""The DFU paper's five filters, by how much of a photo they recover from added Gaussian noise.

python benchmarks/filters.py PHOTOS. The paper gives no setting but non-local means' h.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ml_backend.mscnn.preprocessor import STRENGTH, Preprocessor
from ml_backend.photos.folders import find_photos
from ml_backend.photos.pictures import read_photo

Grey = NDArray[np.uint8]

PHOTOS = 60
NOISES = (5, 10, 20)
"""Standard deviations, in grey levels."""


def as_grey(values: NDArray[np.floating]) -> Grey:
    return values.round().clip(0, 255).astype(np.uint8)


def adaptive_median(picture: Grey) -> Grey:
    """An extreme pixel takes the median of the least window, up to 7, whose median is not one."""
    result = cv2.medianBlur(picture, 7)
    for side in 7, 5, 3:
        window, median = np.ones((side, side), np.uint8), cv2.medianBlur(picture, side)
        low, high = cv2.erode(picture, window), cv2.dilate(picture, window)
        chosen = np.where((low < picture) & (picture < high), picture, median)
        result = np.where((low < median) & (median < high), chosen, result)
    return result


def anisotropic_diffusion(picture: Grey, steps: int = 5, edge: float = 20) -> Grey:
    """Perona and Malik's, with exponential conduction."""
    values = picture.astype(np.float32)
    for _ in range(steps):
        padded = np.pad(values, 1, "edge")
        sides = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
        slopes = np.stack(sides) - values
        values += 0.15 * (slopes * np.exp(-((slopes / edge) ** 2))).sum(0)
    return as_grey(values)


FILTERS: dict[str, Callable[[Grey], Grey]] = {
    "none": lambda picture: picture,
    "adaptive median": adaptive_median,
    "anisotropic diffusion": anisotropic_diffusion,
    "Gaussian": lambda picture: cv2.GaussianBlur(picture, (5, 5), 1),
    "Laplacian (sharpening)": lambda picture: as_grey(picture - cv2.Laplacian(picture, cv2.CV_32F)),
    "non-local means": lambda picture: cv2.fastNlMeansDenoising(picture, h=STRENGTH),
}


def main(folder: Path) -> None:
    rng, paths = np.random.default_rng(0), list(find_photos(folder).values())
    some = [read_photo(paths[index])[0] for index in rng.permutation(len(paths))[:PHOTOS]]
    clean = np.stack([Preprocessor(denoise=False)(pixels)[0][..., 0] for pixels in some])
    noisy = [as_grey(clean + rng.normal(0, noise, clean.shape)) for noise in NOISES]
    print(f"Means over {len(clean)} photos. PSNR is in dB.")
    print(" | ".join(["filter", *(f"MSE, noise {n} | PSNR, noise {n}" for n in NOISES)]))
    for name, apply in FILTERS.items():
        cells = [name]
        for pictures in noisy:
            restored = np.array([apply(picture) for picture in pictures], np.float32)
            errors = ((restored - clean) ** 2).mean((1, 2))
            cells += [f"{errors.mean():.1f}", f"{(10 * np.log10(255**2 / errors)).mean():.1f}"]
        print(" | ".join(cells))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
