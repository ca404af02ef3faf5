from itertools import groupby

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfbezier.ops.rows import find_runs


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=12))
def test_runs_are_consecutive_rows_that_are_equal_in_all_tensors(pairs):
    labels, values = np.transpose(pairs)
    matrices = values[:, None, None] * np.float32([[0, 0], [0, 1]])
    first_rows, run = find_runs(tf.constant(labels), tf.constant(matrices, tf.float32))
    sizes = [len(list(group)) for _, group in groupby(pairs)]
    np.testing.assert_array_equal(first_rows, np.cumsum([0, *sizes[:-1]]))
    np.testing.assert_array_equal(run, np.repeat(range(len(sizes)), sizes))
