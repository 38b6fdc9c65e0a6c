"""Check that a converted Keras file gives the same wound probabilities as in Keras itself.

Both sides are fed the same pixels, at the input scale that the conversion settled.
Exits with 1 if any probability differs by more than 1e-3.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ml_backend.errors import UserError
from ml_backend.photos.pictures import read_photo, resize
from ml_backend.unet.conversion import convert
from ml_backend.unet.input_scale import settle_scale

TOLERANCE = 1e-3
REFERENCE = Path(__file__).with_name("keras_reference.py")


def run_keras(
    python: Path, architecture: str, file: Path, inputs: NDArray[np.float32]
) -> NDArray[np.float32]:
    advice = "Give --keras-python the Python of an environment with tests/keras-requirements.txt."
    with tempfile.TemporaryDirectory() as folder:
        given, answered = Path(folder, "inputs.npy"), Path(folder, "probabilities.npy")
        np.save(given, inputs)
        command = [python, REFERENCE, architecture, file, given, answered]
        try:
            subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
        except OSError as error:
            raise UserError(f"{python} cannot be run ({error.strerror}). {advice}") from error
        except subprocess.CalledProcessError as error:
            cause = error.stderr.strip().rpartition("\n")[2]
            raise UserError(f"Keras failed ({cause}). {advice}") from error
        return np.asarray(np.load(answered), np.float32)


@torch.inference_mode()
def check(file: Path, photos: list[Path], keras_python: Path) -> bool:
    architecture, network = convert(file)
    print(f"{file}: {architecture}, input scale {settle_scale(network)}")
    pixels = np.stack([resize(read_photo(photo)[0], (network.side,) * 2) for photo in photos])
    batch = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255
    inputs = network.scale(batch).permute(0, 2, 3, 1).numpy()
    expected = run_keras(keras_python, architecture, file, inputs)
    converted = torch.cat([network(one[None]).sigmoid() for one in batch]).numpy()
    differences = np.abs(converted - expected).max((1, 2))
    for photo, difference, wound in zip(photos, differences, expected > 0.5, strict=True):
        print(f"{photo}: largest difference {difference:.1e}, wound on {wound.mean():.1%} of it")
    matches = bool(differences.max() <= TOLERANCE)
    print(f"{'Matches' if matches else 'DOES NOT match'} Keras within {TOLERANCE}.")
    return matches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE.h5")
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO")
    parser.add_argument(
        "--keras-python",
        type=Path,
        required=True,
        metavar="PATH",
        help="the Python of an environment made from tests/keras-requirements.txt",
    )
    options = parser.parse_args()
    try:
        sys.exit(0 if check(options.file, options.photos, options.keras_python) else 1)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
