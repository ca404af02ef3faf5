import numpy as np
import tensorflow as tf

from tfbezier.ops.style import encode_style


def test_percentiles_become_triangular_basis_functions_or_zeros():
    style = encode_style(tf.eye(2, 4), tf.constant([0.9, -1.0]), tf.constant([0.0, 0.5]))
    expected = [
        [1, 0, 0, 0, *(0, 0, 0, 0.4, 0.6), *(1, 0, 0, 0, 0)],
        [0, 1, 0, 0, *(0, 0, 0, 0, 0), *(0, 0, 1, 0, 0)],
    ]
    np.testing.assert_allclose(style, expected, atol=1e-6)
