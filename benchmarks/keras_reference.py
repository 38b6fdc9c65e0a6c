"""The three U-Nets in Keras itself. Runs in an environment made from tests/keras-requirements.txt.

python keras_reference.py ARCHITECTURE FILE.h5 INPUTS.npy PROBABILITIES.npy
"""

import os
import sys
from typing import Any

os.environ.update(TF_USE_LEGACY_KERAS="1", SM_FRAMEWORK="tf.keras", TF_CPP_MIN_LOG_LEVEL="3")

import numpy as np
import segmentation_models
import tf_keras as keras
from numpy.typing import NDArray

BACKBONES = {"unet-efficientnet": "efficientnetb3", "unet-mobilenet": "mobilenetv2"}


def build(architecture: str, side: int) -> Any:
    shape = (side, side, 3)
    if architecture == "unet-semantic":
        return _semantic(shape)
    return segmentation_models.Unet(
        BACKBONES[architecture], shape, classes=1, activation="sigmoid", encoder_weights=None
    )


def wound_probabilities(model: Any, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    """N x side x side, from N x side x side x 3 inputs that are already scaled."""
    return np.concatenate([model(one[None], training=False)[..., -1] for one in inputs])


def _semantic(shape: tuple[int, int, int]) -> Any:
    layers = keras.layers
    encoder = keras.applications.EfficientNetB3(include_top=False, weights=None, input_shape=shape)
    x = encoder.output
    for width, block in [(256, "6a"), (128, "4a"), (64, "3a"), (32, "2a"), (16, None)]:
        x = layers.Conv2DTranspose(width, 4, strides=2, padding="same", use_bias=False)(x)
        x = layers.BatchNormalization()(x)
        if block:
            skip = encoder.get_layer(f"block{block}_expand_activation").output
            x = layers.concatenate([layers.ReLU()(x), skip])
        x = layers.Conv2D(width, 3, padding="same", use_bias=False)(x)
        x = layers.BatchNormalization()(x)
        if block:
            x = layers.ReLU()(x)
    return keras.Model(encoder.input, layers.Conv2D(4, 1, activation="softmax")(x))


def main(architecture: str, file: str, inputs_file: str, probabilities_file: str) -> None:
    inputs = np.load(inputs_file)
    model = build(architecture, inputs.shape[1])
    model.load_weights(file)
    np.save(probabilities_file, wound_probabilities(model, inputs))


if __name__ == "__main__":
    main(*sys.argv[1:])
