"""Selecting the rows of a batch."""

import tensorflow as tf

from tfbezier.geometry.tensor_ops import find_true_indices, to_int


def gather_rows[Structure](structure: Structure, indices: tf.Tensor) -> Structure:
    """Gather along the first axis of every tensor of a nested structure."""
    return tf.nest.map_structure(lambda x: tf.gather(x, indices), structure)


def find_runs(*tensors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Find the runs of consecutive rows that are equal in all `tensors` [B, ...].

    Returns:
        The first row of each run, and the index [B] of each row's run.
    """
    rows = tf.range(tf.shape(tensors[0])[0])
    is_first = rows < 1
    for tensor in tensors:
        differs = tf.not_equal(tensor, tf.gather(tensor, tf.maximum(rows - 1, 0)))
        is_first |= tf.reduce_any(differs, list(range(1, tensor.shape.rank)))
    return find_true_indices(is_first), tf.cumsum(to_int(is_first)) - 1
