import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.drawings import create_drawings
from tests.fit_checks import compute_two_way_distance
from tfbezier.data.splitting import extract_pieces, piece_dataset
from tfbezier.errors import Error
from tfbezier.geometry.bezier import compute_bernstein_basis, evaluate_curve
from tfbezier.models.encoder import LOSS_TOLERANCE, PRESETS, BezierEncoder, load_encoder
from tfbezier.sketch import Sketch


@pytest.fixture(scope="module")
def pieces():
    cubics = np.random.default_rng(0).uniform(0, 255, (40, 4, 2))
    return extract_pieces([Sketch([evaluate_curve(c, np.linspace(0, 1, 60))]) for c in cubics], 24)


@pytest.mark.parametrize("preset", PRESETS)
def test_loss_is_eq_9_with_the_regularizer(preset, pieces):
    encoder = BezierEncoder(**PRESETS[preset])
    outputs = {name: value.numpy() for name, value in encoder(pieces).items()}
    scale = np.linalg.norm(np.diff(pieces, axis=1), axis=2).sum(1) ** 2
    expected = 0
    for i, degree in enumerate(encoder.degrees):
        controls = outputs[f"controls_{degree}"]
        residual = compute_bernstein_basis(degree, outputs["t"][:, i]) @ controls - pieces
        roughness = (np.diff(controls, axis=1) ** 2).sum(2).mean(1)
        error = (residual**2).sum(2).mean(1)
        expected += np.sqrt((error + encoder.smoothness * roughness) / scale)
        np.testing.assert_allclose(controls[:, 0], pieces[:, 0], atol=1e-3)
    np.testing.assert_allclose(outputs["loss"], expected, rtol=2e-3)


@pytest.mark.parametrize("solve", [True, False])
def test_model_fit_reduces_the_loss(solve):
    encoder = BezierEncoder(units=12, min_degree=3, max_degree=4, samples=8, solve=solve)
    data = piece_dataset(create_drawings(16), 8).batch(32).cache()
    batch = list(data)[0]
    initial_loss = np.mean(encoder(batch)["loss"])
    encoder.compile()
    encoder.fit(data.repeat(), steps_per_epoch=40, verbose=0)
    assert np.mean(encoder(batch)["loss"]) < 0.9 * initial_loss


def test_gradient_through_the_control_points_matches_finite_differences(pieces):
    encoder, points = load_encoder(), tf.constant(pieces[:8])
    direction = np.random.default_rng(0).normal(size=points.shape).astype(np.float32)

    def sum_handles(points):
        return tf.reduce_sum(encoder(points)["controls_3"][:, 1:3], [1, 2])

    with tf.GradientTape() as tape:
        tape.watch(points)
        total = sum_handles(points)
    gradient, *weight_gradients = tape.gradient(total, [points, *encoder.trainable_weights])
    expected = (
        sum_handles(points + 0.03 * direction) - sum_handles(points - 0.03 * direction)
    ) / 0.06
    np.testing.assert_allclose(np.sum(gradient * direction, (1, 2)), expected, rtol=0.05, atol=0.3)
    assert all(np.abs(values).max() > 0 for values in weight_gradients)


def test_gradient_is_finite_for_a_dot_and_for_repeated_points(pieces):
    points = tf.constant(np.stack([np.ones((24, 2), np.float32), pieces[0, ::2].repeat(2, 0)]))
    with tf.GradientTape() as tape:
        tape.watch(points)
        controls = load_encoder()(points)["controls_5"]
    assert np.isfinite(tape.gradient(controls, points)).all()


def test_encoder_is_a_layer_of_a_functional_model():
    inputs, encoder = keras.Input((6, 2)), BezierEncoder(4, max_degree=3, samples=6)
    model = keras.Model(inputs, encoder(inputs)["controls_3"])
    assert model.output_shape == (None, 4, 2)
    assert len(model.trainable_weights) == len(encoder.weights) == 7


@pytest.mark.parametrize("options", [{"min_degree": 1}, {"max_degree": 1}, {"samples": 3}])
def test_invalid_hyperparameters_are_refused(options):
    with pytest.raises(Error, match=next(iter(options))):
        BezierEncoder(**options)


def test_predict_t_equals_the_layers(pieces):
    encoder = BezierEncoder.from_preset("default")
    t = encoder.predict_t(tf.constant(pieces))
    np.testing.assert_allclose(t, encoder(pieces)["t"], atol=1e-5)


def test_chosen_degree_is_the_lowest_within_the_tolerance(pieces):
    outputs = load_encoder()(pieces)
    for errors, degree in zip(outputs["error"].numpy(), outputs["degree"].numpy()):
        assert degree == min([n for n, e in enumerate(errors, 2) if e <= LOSS_TOLERANCE] + [9])


def test_pretrained_encoder_halves_the_error_of_uniform_t_at_any_pose(pieces):
    moved = pieces @ np.float32([[0, 3], [-3, 0]]) + 500
    errors = []
    # An untrained encoder predicts uniform t.
    for encoder in (load_encoder(), BezierEncoder()):
        pairs = zip(moved.astype(float), encoder(moved)["controls_3"].numpy().astype(float))
        errors.append(np.mean([compute_two_way_distance(p, [curve], 2) for p, curve in pairs]))
    assert errors[0] < errors[1] / 2
