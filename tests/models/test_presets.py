import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfbezier
from tests.drawings import concatenate_points
from tfbezier import presets


@pytest.fixture(scope="module")
def base():
    return tfbezier.CurveGenerator.from_preset("base")


def test_loss_and_posterior_equal_the_reference(base, shared_data):
    expected = np.load(shared_data.parent / "generator" / "base-check.npz")
    batch = {name: tf.constant(expected[name]) for name in ("tokens", "lengths", "category")}
    np.testing.assert_allclose(base(batch)["reconstruction"], expected["nll"], atol=1e-3)
    mean, _ = base.latent_model.compute_posterior(batch["tokens"], batch["lengths"])
    np.testing.assert_allclose(mean, expected["latent_mean"], atol=1e-4)


def compute_max_error(first, second):
    first, second = concatenate_points([first]), concatenate_points([second])
    return abs(first - second).max() if first.shape == second.shape else np.inf


@pytest.mark.parametrize("name", ["base", "small"])
def test_keras_model_samples_as_the_shipped_file(name, base):
    model = base if name == "base" else tfbezier.load_generator(name)
    assert tfbezier.load(name).metadata == tfbezier.load(model).metadata
    assert len(model.categories) == 345
    for options in ({}, {"quality": 0.2, "detail": "any", "temperature": 1}):
        samples = (tfbezier.sample("cat", 16, seed=1, model=m, **options) for m in (name, model))
        # Rounding errors grow along a sketch: at temperature 1, past 0.05 in about 2% of them.
        errors = np.sort(list(map(compute_max_error, *samples)))
        assert np.median(errors) < 0.005
        assert errors[-3] < 0.05


def test_default_and_pretrained_are_base():
    assert tfbezier.load() is tfbezier.load("pretrained") is tfbezier.load("base")


def test_shipped_weights_are_under_80_megabytes():
    assert sum(file.stat().st_size for file in presets.DIRECTORY.glob("*.*")) < 80e6


def test_run_directory_shadows_a_preset_and_an_outdated_export_is_ignored(in_temporary_directory):
    Path("small").mkdir()
    assert presets.resolve_generator_file("small").parent == presets.DIRECTORY
    for name in ("model.keras", "model.tflite"):
        Path("small", name).touch()
    assert presets.resolve_generator_file("small") == Path("small/model.keras")
    assert presets.resolve_generator_file("small", True) == Path("small/model.tflite")
    os.utime("small/model.tflite", (0, 0))
    assert presets.resolve_generator_file("small", True) == Path("small/model.keras")
