import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfbezier.layers import BernsteinRenderer, THead


@pytest.mark.parametrize("degree", [0, 1, 3, 9, 14])
def test_renderer_gradient_at_both_ends_is_the_end_leg(degree):
    control_points = np.random.default_rng(0).normal(size=(1, degree + 1, 2)).astype(np.float32)
    t = tf.constant([[0.0, 1.0]])
    with tf.GradientTape() as tape:
        tape.watch(t)
        points = BernsteinRenderer()(control_points, t)
    legs = degree * np.diff(control_points[0].sum(1)) if degree else np.zeros(1)
    np.testing.assert_allclose(tape.gradient(points, t)[0], legs[[0, -1]], atol=1e-4)


@given(st.integers(2, 12), st.floats(0, 100), st.integers(0, 1000))
def test_t_increases_from_exactly_0_to_exactly_1_and_ignores_padding(length, scale, seed):
    rng, head = np.random.default_rng(seed), THead(3)
    head.build((1, 12, 4))
    head.set_weights([rng.normal(0, scale, (4, 3))])
    states = tf.constant(rng.normal(size=(1, 12, 4)), tf.float32)
    t = head(states, mask=tf.sequence_mask([length], 12)).numpy()
    assert (t[..., 0] == 0).all() and (t[..., length - 1 :] == 1).all() and (np.diff(t) >= 0).all()
    np.testing.assert_allclose(t[..., :length], head(states[:, :length]), atol=1e-4)
