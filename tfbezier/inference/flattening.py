"""`bezier.flatten_sketch` as graph code, so that a model takes its own output as a drawing."""

import numpy as np
import tensorflow as tf

from tfbezier.fitting.graph import TENSORFLOW_OPS
from tfbezier.fitting.packed import pack_rows
from tfbezier.geometry.bezier import MAX_DEGREE, compute_bernstein_terms, get_elevation_matrix
from tfbezier.geometry.tensor_ops import (
    expand_row_lengths,
    find_true_indices,
    gather_fields,
    to_int,
)
from tfbezier.sketch import END, HANDLE, START

_RELATIVE_ACCURACY = 1 / 2000
_INDICES = np.arange(MAX_DEGREE + 1, dtype=np.int32)
_ELEVATIONS = np.stack(
    [
        np.pad(get_elevation_matrix(n, MAX_DEGREE), [(0, 0), (0, MAX_DEGREE - n)])
        for n in range(MAX_DEGREE + 1)
    ],
    2,
)
"""For each degree, on the last axis, the map from its control points to those at `MAX_DEGREE`."""


def flatten_curves(
    points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return packed polylines for packed curves. Polylines stay exactly as they are."""
    row_count, width = tf.shape(roles)[0], tf.shape(roles)[1]
    index = find_true_indices(tf.sequence_mask(lengths, width))
    row, roles = index // width, tf.gather(tf.reshape(roles, [-1]), index)
    is_start = tf.equal(roles, START) | tf.equal(index, row * width)
    x, y = (tf.gather(tf.reshape(points, [-1]), 2 * index + axis) for axis in (0, 1))

    # Each point that is no handle ends a curve; the start of a stroke ends one of degree 0.
    last = find_true_indices(is_start | tf.not_equal(roles, HANDLE))
    degree = tf.minimum(last - tf.pad(last, [[1, 0]])[:-1], MAX_DEGREE)
    degree *= to_int(~tf.gather(is_start, last))
    indices = _INDICES[:, None]
    controls = gather_fields((x, y), last - tf.maximum(degree - indices, 0))

    # Wang's bound, on differences relative to the drawing's size so that squares cannot overflow.
    limits = [tf.math.unsorted_segment_max(v, row, row_count) for v in (x, -x, y, -y)]
    row, limits = tf.gather(row, last), gather_fields(limits, tf.gather(row, last))
    size = tf.maximum(tf.maximum(limits[0] + limits[1], limits[2] + limits[3]), 1e-30)
    dx, dy = ((c[2:] - c[1:-1] - (c[1:-1] - c[:-2])) / size for c in controls)
    bend = tf.reduce_max(tf.sqrt(dx * dx + dy * dy) * tf.cast(indices[2:] <= degree, x.dtype), 0)
    bound = tf.cast(degree * (degree - 1), x.dtype) * bend / (8 * _RELATIVE_ACCURACY)
    counts = tf.maximum(to_int(tf.math.ceil(tf.sqrt(bound))), 1)

    elevation = tf.gather(tf.constant(_ELEVATIONS, x.dtype), degree, axis=2)
    controls = tuple(tf.reduce_sum(elevation * c, 1) for c in controls)
    curve, step = expand_row_lengths(counts)
    row, degree, counts, controls = gather_fields((row, degree, counts, controls), curve)
    t = tf.cast(step + 1, x.dtype) / tf.cast(counts, x.dtype)
    basis = tf.stack(compute_bernstein_terms(MAX_DEGREE, t))
    x, y = (tf.reduce_sum(basis * c, 0) for c in controls)
    packed = pack_rows(TENSORFLOW_OPS, x, y, tf.where(degree > 0, END, START), row, row_count)
    return packed["points"], packed["roles"], packed["lengths"]
