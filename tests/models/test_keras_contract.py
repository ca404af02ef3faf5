"""Every public layer and model builds, trains, saves, and reloads in a fresh process."""

import pickle
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfbezier
from tests.batches import create_batch
from tests.drawings import CATEGORIES, MODES, create_small_model
from tfbezier.models.classifier import SketchClassifier
from tfbezier.rendering.bitmaps import BITMAP_SIZE

RELOAD_PROGRAM = """
import pickle, sys, tfbezier
assert "tensorflow" not in sys.modules and "keras" not in sys.modules
import keras

with open("inputs.pickle", "rb") as file:
    inputs = pickle.load(file)
states = {}
for name in inputs:
    model = keras.saving.load_model(f"{name}.keras")
    outputs = keras.tree.map_structure(keras.ops.convert_to_numpy, model(inputs[name]))
    states[name] = model.name, outputs, [x.numpy() for x in model.optimizer.variables]
with open("states.pickle", "wb") as file:
    pickle.dump(states, file)
"""


def create_layer_case(name):
    rng, inputs = np.random.default_rng(0), keras.Input((5, 8))
    match name:
        case "BernsteinRenderer":
            controls, t = keras.layers.Dense(2)(inputs), keras.ops.sigmoid(inputs[:, 0])
            outputs = tfbezier.layers.BernsteinRenderer()(controls, t)
        case "GaussianMixtureHead":
            outputs = tfbezier.layers.GaussianMixtureHead(3, min_scale=0.5)(inputs)["scale"]
        case "THead":
            outputs = tfbezier.layers.THead(2)(inputs)
        case "Transformer":
            outputs = tfbezier.layers.Transformer(8, 1, stages=2)(inputs)
    model = keras.Model(inputs, outputs)
    model.compile("adam", "mse", jit_compile=False)
    return model, rng.normal(size=(4, 5, 8)), rng.normal(size=(4, *outputs.shape[1:]))


def create_model_case(name):
    rng = np.random.default_rng(0)
    if name in MODES:
        model = create_small_model(name)
        inputs = {key: x.numpy() for key, x in create_batch(model).items()}
    elif name == "encoder":
        model = tfbezier.BezierEncoder(4, max_degree=3, samples=6, name="custom_name")
        inputs = rng.normal(size=(4, 6, 2)).cumsum(axis=1).astype(np.float32)
    else:
        model = SketchClassifier(CATEGORIES, name="custom_name")
        inputs = {
            "bitmap": rng.random((4, BITMAP_SIZE, BITMAP_SIZE, 1), np.float32),
            "label": np.int32([1] * 4),
        }
    model.compile()
    return model, inputs, None


CASES = {
    **dict.fromkeys(tfbezier.layers.__all__, create_layer_case),
    **dict.fromkeys([*MODES, "encoder", "classifier"], create_model_case),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """For each case its losses in training, and its state before saving and after reloading."""
    directory, all_inputs, losses, states = tmp_path_factory.mktemp("models"), {}, {}, {}
    for name, create_case in CASES.items():
        model, inputs, targets = create_case(name)
        dataset = tf.data.Dataset.from_tensors((inputs,) if targets is None else (inputs, targets))
        losses[name] = model.fit(dataset, epochs=6, shuffle=False, verbose=0).history["loss"]
        model.save(directory / f"{name}.keras")
        states[name] = model.name, model(inputs), [x.numpy() for x in model.optimizer.variables]
        all_inputs[name] = inputs
    (directory / "inputs.pickle").write_bytes(pickle.dumps(all_inputs))
    subprocess.run([sys.executable, "-c", RELOAD_PROGRAM], cwd=directory, check=True)
    return losses, states, pickle.loads((directory / "states.pickle").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_trains_saves_and_reloads(name, results):
    losses, expected, actual = (result[name] for result in results)
    assert losses[-1] < losses[0]
    assert actual[0] == expected[0]
    keras.tree.map_structure(np.testing.assert_array_equal, actual[1:], expected[1:])
