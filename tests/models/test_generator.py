import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

import tfbezier
from tests.batches import create_batch
from tests.drawings import MODES, create_small_model
from tfbezier.ops.network import compute_kl_divergence
from tfbezier.ops.style import STYLE_SIZE


@pytest.mark.parametrize("mode", MODES)
def test_loss_of_an_example_does_not_depend_on_its_batch(mode):
    model = create_small_model(mode)
    batch = create_batch(model)
    row = int(np.argmin(batch["lengths"]))
    alone = {name: x[row : row + 1] for name, x in batch.items()}
    alone["tokens"] = alone["tokens"][:, : int(batch["lengths"][row])]
    for training in (False, True):
        expected = model(batch, training=training)["loss"][row]
        np.testing.assert_allclose(model(alone, training=training)["loss"][0], expected, rtol=1e-5)


@pytest.mark.parametrize("mode", ["curve", "waypoint"])
def test_decoding_steps_equal_a_whole_pass(mode):
    model = create_small_model(mode)
    batch = create_batch(model)
    conditioning = tf.ones([4, STYLE_SIZE]), tf.ones([4, model.latent]), tf.ones([4])
    embedding = model.category_embedding(batch["category"])
    state = model.backbone.get_initial_state(embedding, *conditioning)
    expected = model.backbone(batch["tokens"], state)
    for i in range(3):
        hidden, state = model.backbone.decode_step(batch["tokens"][:, i], state)
        np.testing.assert_allclose(hidden, expected[:, i], atol=1e-4)


def test_guidance_applies_below_temperature_1():
    model = create_small_model("curve")
    unconditional, conditional, _ = model.category_embedding.embeddings.numpy()
    actual = model.embed_category(tf.constant([1, 1, 1, 0]), tf.constant([[0.0], [1], [2], [0]]))
    expected = [1.5 * conditional - 0.5 * unconditional, conditional, conditional, unconditional]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_evaluate_reports_metrics_and_adds_regularization():
    model = create_small_model("curve")
    batch = create_batch(model)
    outputs, kernel = model(batch), model.head.kind_dense.kernel
    kernel.regularizer = keras.regularizers.L2(100.0)
    model.compile(run_eagerly=True)
    logs = model.test_on_batch(batch, return_dict=True)
    penalty = 100 * np.sum(kernel.numpy() ** 2)
    assert logs["loss"] == pytest.approx(np.mean(outputs["loss"]) + penalty, rel=1e-5)
    assert logs["reconstruction"] == pytest.approx(np.mean(outputs["reconstruction"]), rel=1e-5)
    assert logs["kl"] == 0


def test_invalid_arguments_are_refused():
    model = create_small_model("curve")
    for call, message in [
        (lambda: model.compile(loss="mse"), "has its own loss"),
        (lambda: model({**create_batch(model), "categories": tf.ones(4)}), "no entry 'categories'"),
        (lambda: tfbezier.CurveGenerator("cat"), "list of distinct names"),
        (lambda: tfbezier.CurveGenerator(["cat"], key_value_heads=3), "must divide the 4"),
        (lambda: tfbezier.CurveGenerator.from_preset("huge"), "unknown preset 'huge'"),
    ]:
        with pytest.raises(tfbezier.Error, match=message):
            call()


def test_kl_divergence_has_its_closed_form():
    mean, variance = np.float32([[1, -2]]), np.float32([[4, 0.25]])
    # Each dimension gives (variance + mean² - 1 - log variance) / 2, and the logs cancel.
    assert compute_kl_divergence(mean, np.log(variance)).numpy() == pytest.approx([(4 + 3.25) / 2])


def call_with_zero_weights(mode, tokens):
    """With all weights 0, every class is equally likely, and each scale is min_scale + 1/e."""
    model = create_small_model(mode)
    model.set_weights([0 * weight for weight in model.get_weights()])
    batch = {"tokens": tf.constant([tokens], tf.float32), "lengths": tf.constant([len(tokens)])}
    return {name: float(x[0]) for name, x in model(batch).items()}


def compute_nll(values, min_scale=0.01):
    return -stats.norm(0, min_scale + np.exp(-1)).logpdf(values).sum()


@pytest.mark.parametrize("mode", ["waypoint", "control-point"])
def test_sketch_rnn_loss_has_its_closed_form(mode):
    tokens = [[0, 0, 1, 35, -17.5, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0]]
    outputs, nll = call_with_zero_weights(mode, tokens), compute_nll([1, -0.5]) + 2 * np.log(3)
    assert outputs["reconstruction"] == pytest.approx(nll, rel=1e-5)
    assert outputs["kl"] == pytest.approx(6 * np.exp(-1) / 2)  # Each variance starts at 1/e.
    assert outputs["loss"] == pytest.approx(nll / 40 + (0.5 - 0.49 * np.exp(-5)) * 0.2, rel=1e-5)


def test_stroke_loss_is_eq_12():
    curve = np.linspace(-0.5, 0.5, 20)
    token = 50 * curve + ([127.5] * 2 + [0] * 18)
    outputs = call_with_zero_weights("stroke", [[0, *token], [1, *token]])
    nll = 2 * (compute_nll(curve) + np.log(2))
    assert outputs["loss"] == pytest.approx(nll / 40 + (1 - 0.99 * np.exp(-5)) * 0.2, rel=1e-5)


def test_curve_loss_has_its_closed_form():
    center, end = np.array([127.5, 127.5]), np.array([167.5, 127.5])
    handles = [*(center + (16, 8)), *(end + (-32, 0))]
    move = [0, 0, 0, 1, 1, *np.tile(center, 5)]
    cubic = [0, 3, 0, 2, 1, *center, *handles, *end, *center]
    outputs = call_with_zero_weights("curve", [move, cubic, [1, 4, 0, 3, 1, *np.tile(end, 5)]])
    # Every anchor is the center here, and a chord of 40 makes the handles' unit 32.
    end_nll = compute_nll([0, 0, 40 / 64, 0], 0.5 / 64)
    nll = 3 * np.log(8) + end_nll + compute_nll([0.5, 0.25, -1, 0], 0.02)
    assert outputs["loss"] == pytest.approx(nll / 32, rel=1e-5)
