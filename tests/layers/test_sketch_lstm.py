import numpy as np
import tensorflow as tf

from tfbezier.layers.sketch_lstm import SketchLSTM


def test_encoding_ignores_padding_and_is_equal_in_training(sample_floats):
    layer, inputs = SketchLSTM(8, 3, dropout=0.0), sample_floats(2, 6, 3)
    layer.build()
    lengths, seeds = tf.constant([6, 2]), tf.constant([1, 2], tf.int64)
    expected = layer.encode_sequence(inputs, lengths)
    unpadded = layer.encode_sequence(inputs[1:, :2], lengths[1:])
    np.testing.assert_allclose(unpadded, expected[1:], atol=1e-6)
    np.testing.assert_allclose(layer.encode_sequence(inputs, lengths, seeds), expected, atol=1e-6)


def test_decoding_steps_equal_a_whole_pass(sample_floats):
    layer, gates = SketchLSTM(4, 3), sample_floats(2, 5, 16)
    state = sample_floats(2, 4), sample_floats(2, 4)
    expected = layer(gates, state)
    for i in range(5):
        state = layer.decode_step(gates[:, i], state)
        np.testing.assert_allclose(state[0], expected[:, i], atol=1e-5)
