"""Files of format 1 open whole, and sample as they did.

format1/curve.keras is a compiled model with random weights that commit 12c5395 saved. Each of its
optimizer's slots is filled with its index. curve.ndjson holds its first three boxes for seed 1.
"""

from pathlib import Path

import keras
import numpy as np
import pytest

import tfbezier
from tests.drawings import MODES, assert_sketches_close, create_drawings
from tfbezier.models.storage import load_model

FIXTURES = Path(__file__).parent / "format1"


@pytest.fixture
def compat(shared_data):
    return shared_data.parent / "compat" / "format-1"


def test_curve_model_samples_as_before_and_after_saving_again(tmp_path):
    tfbezier.load_generator(FIXTURES / "curve.keras").save(tmp_path / "new.keras")
    samples = tfbezier.sample("box", 3, seed=1, model=tmp_path / "new.keras")
    assert_sketches_close(samples, tfbezier.read(FIXTURES / "curve.ndjson"), 0.01)
    with pytest.raises(tfbezier.Error, match="not trained with quality"):
        tfbezier.sample("box", model=tmp_path / "new.keras", quality=0.9)


def test_keras_restores_the_optimizer_state():
    model = keras.saving.load_model(FIXTURES / "curve.keras")
    variables = model.get_named_variables(model.optimizer)
    assert variables["optimizer/iteration"].numpy() == 7
    assert (variables["optimizer/category_embedding/embeddings/velocity"].numpy() == 1).all()
    assert (variables["optimizer/backbone/token_projection/bias/velocity"].numpy() == 5).all()
    momentum = variables["optimizer/backbone/condition/kernel/momentum"].numpy()
    assert momentum[:, 0].tolist() == [2] * 3 + [0] * 11 + [2] * 3


@pytest.mark.parametrize("name", [*MODES, "curve.tflite"])
def test_released_generators_sample_as_before(name, compat):
    samples = tfbezier.sample(n=4, seed=1, model=compat / name)
    assert_sketches_close(samples, tfbezier.read(compat / "expected" / f"{name}.ndjson"), 0.01)


def test_released_tflite_file_completes_and_encodes_as_its_keras_model(compat):
    drawings, models = create_drawings(2), [compat / "curve", compat / "curve.tflite"]
    assert_sketches_close(*(tfbezier.complete(drawings, seed=1, model=m) for m in models))
    np.testing.assert_allclose(*(tfbezier.encode(drawings, model=m) for m in models), atol=1e-3)


def test_released_encoder_has_its_trained_weights(compat):
    encoder = load_model(compat / "encoder", tfbezier.BezierEncoder)
    # A new encoder's t-head is all zeros.
    assert encoder.get_named_variables()["t_head/kernel"].numpy().any()
