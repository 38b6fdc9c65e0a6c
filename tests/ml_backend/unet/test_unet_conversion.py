import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from PIL import Image

from ml_backend.errors import UserError
from ml_backend.unet.conversion import convert
from ml_backend.unet.networks import ARCHITECTURES, build

CHECK = Path(__file__).parents[3] / "benchmarks" / "check_keras.py"


def refusal(path):
    with pytest.raises(UserError) as caught:
        convert(path)
    message = str(caught.value)
    assert str(path) in message and "\n" not in message
    return message


@pytest.mark.parametrize("kind", ["weights", "whole"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_probabilities_match_keras(keras_files, architecture, kind):
    files = keras_files[architecture]
    name, converted = convert(getattr(files, kind))
    restored = build(name)
    restored.load_state_dict(converted.state_dict())
    with torch.inference_mode():
        found = restored(torch.from_numpy(files.photos).permute(0, 3, 1, 2)).sigmoid().numpy()
    expected = files.probabilities
    difference = np.abs(found - expected).max()
    print(f"{architecture} {kind}: largest difference {difference:.1e}")

    assert name == architecture
    assert difference < 1e-3
    assert ((expected > 0.02) & (expected < 0.98)).mean() > 0.8
    assert np.abs(expected[0] - expected[1]).mean() > 0.02


def replace(name, change):
    def edit(file):
        file[name] = change(file.pop(name)[()])

    return edit


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda file: file.pop("final_conv"), "fills head.weight"),
        (lambda file: file.pop("final_conv/final_conv/bias:0"), "fills head.bias"),
        (lambda file: file.pop("block_3_depthwise_BN"), "encoder.blocks.3.bn2.weight"),
        (lambda file: file.create_dataset("Conv1/Conv1/bias:0", (32,), "f"), "uses Conv1/bias:0"),
        (lambda file: file.create_dataset("A/A/kernel:0", (2, 2), "f"), "uses A/kernel:0"),
        (
            replace("final_conv/final_conv/kernel:0", lambda kernel: kernel.repeat(2, 3)),
            "final_conv/kernel:0 has shape (3, 3, 16, 2)",
        ),
        (
            replace("Conv1/Conv1/kernel:0", lambda _: np.ones((7, 7, 3, 64))),
            "starts with Conv1/kernel:0 of shape (7, 7, 3, 64)",
        ),
        (
            replace("Conv_1/Conv_1/kernel:0", lambda kernel: kernel * np.nan),
            "Conv_1/kernel:0 holds impossible values",
        ),
        (
            replace("bn_Conv1/bn_Conv1/moving_variance:0", lambda variance: variance * 900),
            "no known input scale",
        ),
    ],
)
def test_a_file_that_differs_is_refused_by_name(keras_files, tmp_path, edit, named):
    path = shutil.copy(keras_files["unet-mobilenet"].weights, tmp_path / "edited.h5")
    with h5py.File(path, "r+") as file:
        edit(file)
    assert named in refusal(path)
    path.unlink()


@pytest.mark.parametrize("kept", [0, 0.001, 0.999])
def test_a_cut_short_file_is_refused(keras_files, tmp_path, kept):
    content = keras_files["unet-mobilenet"].whole.read_bytes()
    (tmp_path / "cut.h5").write_bytes(content[: int(len(content) * kept)])
    assert "cut short" in refusal(tmp_path / "cut.h5")


def test_files_that_are_not_from_keras_are_refused(tmp_path):
    path = tmp_path / "other.h5"
    assert "is not a file" in refusal(path)
    path.write_text("<html>Sign in</html>")
    assert "not a Keras .h5 file" in refusal(path)
    with h5py.File(path, "w") as file:
        file["readings"] = [1, 2]
    assert "lists no Keras layers" in refusal(path)
    with h5py.File(path, "w") as file:
        file.attrs["layer_names"] = [b"input"]
    assert "holds no tensors" in refusal(path)


def test_the_check_command_compares_with_keras(keras_files, keras_python, tmp_path):
    files = keras_files["unet-mobilenet"]
    photo = tmp_path / "photo.png"
    Image.fromarray((files.photos[0, :200] * 255).astype(np.uint8)).save(photo)
    command = [sys.executable, CHECK, files.whole, photo, "--keras-python", keras_python]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "unet-mobilenet, input scale -1..1" in result.stdout
    assert "Matches Keras" in result.stdout
