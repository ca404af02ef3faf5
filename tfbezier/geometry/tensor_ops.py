"""Vectors, indexing and loops for graph code. Everything converts to TFLite builtin ops.

The coordinate is the first axis of a tensor and the batch is the last, so that arithmetic runs over
contiguous memory.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf


def compute_dot(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Compute the dot products of vectors `[2, ...]`."""
    return tf.reduce_sum(first * second, 0)


def compute_norm(vectors: tf.Tensor) -> tf.Tensor:
    """Compute the lengths of vectors `[2, ...]`."""
    return tf.sqrt(compute_dot(vectors, vectors))


def normalize_vectors(vectors: tf.Tensor) -> tf.Tensor:
    """Scale vectors `[2, ...]` to length 1; zero vectors stay zero."""
    return vectors * tf.math.rsqrt(compute_dot(vectors, vectors) + 1e-12)


def rotate_vectors(vectors: tf.Tensor) -> tf.Tensor:
    """Rotate vectors `[2, ...]` by 90°, from the x axis towards the y axis."""
    # LiteRT's REVERSE crashes on an empty tensor.
    signs = np.array([-1, 1], np.float32).reshape([2] + [1] * (vectors.shape.rank - 1))
    return tf.gather(vectors, [1, 0]) * signs


def compute_angle(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Compute the signed angles in radians from the directions `first` to `second`."""
    return tf.atan2(compute_dot(rotate_vectors(first), second), compute_dot(first, second))


def solve_positive_definite(system: tf.Tensor, min_pivot: float = 1e-12) -> tf.Tensor:
    """Solve augmented systems `[m, m + k, n]` by Gauss-Jordan elimination; return `[m, k, n]`.

    TFLite has no solver. Positive definite matrices need no pivoting.
    """
    for index, unit_vector in enumerate(np.eye(system.shape[0], dtype=np.float32)):
        column, system = system[:, :1], system[:, 1:]
        pivot_row = system[index : index + 1] / tf.maximum(column[index : index + 1], min_pivot)
        system -= (column - unit_vector[:, None, None]) * pivot_row
    return system


def to_float(values: tf.Tensor) -> tf.Tensor:
    """Cast to float32."""
    return tf.cast(values, tf.float32)


def to_int(values: tf.Tensor) -> tf.Tensor:
    """Cast to int32."""
    return tf.cast(values, tf.int32)


def gather_fields[Structure](structure: Structure, indices: tf.Tensor) -> Structure:
    """Gather along the last axis of a tensor, or of every tensor of a nested structure."""
    return tf.nest.map_structure(lambda x: tf.gather(x, indices, axis=len(x.shape) - 1), structure)


def gather_columns(table: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """Gather along the last axis of a tall tensor. TFLite copies whole rows much faster."""
    return tf.transpose(tf.gather(tf.transpose(table), indices))


def concat_fields[Structure](*structures: Structure) -> Structure:
    """Concatenate the corresponding tensors of nested structures along their last axis."""
    return tf.nest.map_structure(lambda *fields: tf.concat(fields, -1), *structures)


def find_true_indices(mask: tf.Tensor) -> tf.Tensor:
    """Return the int32 indices at which the flattened `mask` is true."""
    return to_int(tf.reshape(tf.where(tf.reshape(mask, [-1])), [-1]))


def count_indices(indices: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Return how often each of 0 to `size - 1` occurs in `indices`."""
    # The shape of `ones_like` is a run-time value in TFLite, which makes it plan memory again.
    return tf.math.unsorted_segment_sum(tf.minimum(indices + 1, 1), indices, size)


def expand_row_lengths(lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the row and the column of every element of ragged rows with the given `lengths`."""
    ends, element_count = tf.cumsum(lengths), tf.reduce_sum(lengths)
    rows = tf.cumsum(count_indices(ends, element_count + 1))[:-1]
    return rows, tf.range(element_count) - tf.gather(ends - lengths, rows)


def segment_argmax(values: tf.Tensor, segments: tf.Tensor, segment_count: tf.Tensor) -> tf.Tensor:
    """Return the index of each segment's first maximum; `len(values)` for an empty segment."""
    maxima = tf.gather(tf.math.unsorted_segment_max(values, segments, segment_count), segments)
    size = tf.size(values)
    indices = tf.where(values >= maxima, tf.range(size), size)
    return tf.minimum(tf.math.unsorted_segment_min(indices, segments, segment_count), size)


def argsort(keys: tf.Tensor) -> tf.Tensor:
    """Return the indices that sort the signed vector `keys` in ascending order."""
    return tf.math.top_k(-keys, tf.size(keys)).indices


def loop_while[State](
    condition: Callable[[State], tf.Tensor], body: Callable[[State], State], state: State
) -> State:
    """Run `tf.while_loop` on a nested `state` whose tensors may change size on the last axis."""
    state = tf.nest.map_structure(tf.convert_to_tensor, state)
    shapes = tf.nest.map_structure(
        lambda x: tf.TensorShape([*x.shape[:-1], None][: x.shape.rank]), state
    )
    return tf.while_loop(condition, lambda state: [body(state)], [state], [shapes])[0]


def map_chunks[Inputs, Outputs](
    function: Callable[[Inputs], Outputs], inputs: Inputs, chunk_size: int, outputs: Outputs
) -> Outputs:
    """Apply `function` to consecutive chunks of `inputs`, and append its results to `outputs`.

    This bounds the size of intermediate tensors, which keeps them in the processor's cache.
    """
    size = tf.shape(tf.nest.flatten(inputs)[0])[-1]

    def process_chunk(state: tuple[tf.Tensor, Outputs]) -> tuple[tf.Tensor, Outputs]:
        start, outputs = state
        end = tf.minimum(start + chunk_size, size)
        return end, concat_fields(outputs, function(gather_fields(inputs, tf.range(start, end))))

    return loop_while(lambda state: state[0] < size, process_chunk, (tf.constant(0), outputs))[1]
