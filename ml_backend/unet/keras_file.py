"""Read the layers of a Keras HDF5 file, whether it holds weights only or a whole model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from ml_backend.errors import UserError

type Layer = dict[str, h5py.Dataset]
"""A layer's tensors by role, such as "kernel" or "gamma". They are read only when indexed."""


@contextmanager
def open_layers(path: Path) -> Iterator[list[Layer]]:
    """The layers that hold tensors, from input to output. An optimiser's state is left out."""
    if not path.is_file():
        raise UserError(f"{path} is not a file. Give the path of a Keras .h5 file.")
    try:
        with h5py.File(path, "r", locking=False) as file:
            weights = file.get("model_weights", file)
            if "layer_names" not in weights.attrs:
                raise UserError(
                    f"{path} lists no Keras layers. Give a file in the HDF5 format of Keras 2."
                )
            yield _layers(weights)
    except PermissionError as error:
        raise UserError(f"{path} may not be read. Change its permissions.") from error
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is cut short, damaged or not a Keras .h5 file. Download or copy it again."
        ) from error


def tensor_name(tensor: h5py.Dataset) -> str:
    """A tensor's full name, such as "stem_conv/kernel:0"."""
    return "/".join(tensor.name.split("/")[-2:])


def _layers(weights: h5py.Group) -> list[Layer]:
    listed = [
        name.decode() if isinstance(name, bytes) else name for name in weights.attrs["layer_names"]
    ]
    position = {name: index for index, name in enumerate(listed)}
    layers: dict[str, Layer] = {}

    def collect(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            folder, _, role = name.rpartition("/")
            layers.setdefault(folder, {})[role.removesuffix(":0")] = item

    weights.visititems(collect)
    # Tensors of no listed layer go last, where they are found to be left over.
    folders = sorted(layers, key=lambda folder: position.get(folder.split("/")[0], len(listed)))
    return [layers[folder] for folder in folders]
