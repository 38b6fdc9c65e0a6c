"""Runs in the Keras environment: seeded files of the published formats, and Keras's answers.

python make_keras_files.py FOLDER, where FOLDER holds ARCHITECTURE.inputs.npy for each architecture
"""

import sys
from pathlib import Path

import numpy as np
from keras_reference import build, keras, wound_probabilities


def randomise(model, rng):
    """Give every tensor that starts constant its own values, so that a mix-up shows."""
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            # Trained residual branches are weak. Strong random ones make a deep network chaotic.
            gain = 0.3 if "project" in layer.name else 1
            layer.gamma.assign(gain * rng.uniform(0.6, 1.6, layer.gamma.shape))
            layer.beta.assign(rng.normal(0.2, 0.3, layer.beta.shape))
        elif isinstance(layer, keras.layers.Normalization):
            layer.set_weights([np.array([2e-3, 1e-3, 15e-4]), np.array([0.04, 0.09, 0.06]), 7])
        elif getattr(layer, "bias", None) is not None:
            layer.bias.assign(rng.normal(0, 0.3, layer.bias.shape))


def learn_statistics(model, inputs):
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(inputs, training=True)


def main(folder):
    keras.utils.set_random_seed(0)
    # Unnamed layers are numbered from here, so that the decoder's pass from one digit to two.
    for _ in range(7):
        keras.layers.Normalization()
        keras.layers.BatchNormalization()
    for path in sorted(folder.glob("*.inputs.npy")):
        architecture = path.name.partition(".")[0]
        inputs = np.load(path)
        model = build(architecture, inputs.shape[1])
        randomise(model, np.random.default_rng(0))
        learn_statistics(model, inputs)
        np.save(folder / f"{architecture}.npy", wound_probabilities(model, inputs[:2]))
        model.save_weights(folder / f"{architecture}-weights.h5")
        model.compile(keras.optimizers.Adam(), "binary_crossentropy")
        model.optimizer.build(model.layers[-1].weights or model.layers[-2].weights)
        model.save(folder / f"{architecture}-whole.h5")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
