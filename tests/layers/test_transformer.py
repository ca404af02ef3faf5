import numpy as np
import pytest
import tensorflow as tf

from tfbezier.layers import Transformer


@pytest.mark.parametrize(("width", "stages", "key_value_heads"), [(16, 1, 1), (160, 2, 2)])
def test_decoding_steps_equal_a_causal_pass(width, stages, key_value_heads, sample_floats):
    layer, inputs = Transformer(width, 2, stages, key_value_heads), sample_floats(3, 5, width)
    expected, cache = layer(inputs), layer.get_initial_cache(3)
    for i in range(5):
        hidden, cache = layer.decode_step(inputs[:, i], cache)
        np.testing.assert_allclose(hidden, expected[:, i], atol=1e-5)


def test_bidirectional_pass_attends_to_later_steps_but_not_to_padding(sample_floats):
    layer, inputs = Transformer(80, 1, 1, 2), sample_floats(2, 6, 80)
    padded = layer(inputs, tf.constant([6, 3]))
    np.testing.assert_allclose(padded[1:, :3], layer(inputs[1:, :3], tf.constant([3])), atol=1e-5)
    assert np.abs(padded[:, 0] - layer(inputs)[:, 0]).max() > 0.01
