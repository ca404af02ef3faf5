"""Coarse rasters of curve tokens, which show a network the sketch so far."""

import numpy as np
import tensorflow as tf
from keras import ops

from tfbezier.geometry.bezier import compute_bernstein_basis
from tfbezier.geometry.splatting import compute_linear_weights, splat_samples
from tfbezier.sketch import CANVAS
from tfbezier.tokenizers.curve import MOVE, STOP, CurveToken

_GRID_SIZE, _LOCAL_GRID_SIZE, _SEGMENT_COUNT = 14, 5, 8
_CELL_SIZE = CANVAS / (_GRID_SIZE - 1)
_MIN_SEGMENT_WEIGHT = 0.05
RASTER_SIZE = _GRID_SIZE**2
RASTER_FEATURE_COUNT = RASTER_SIZE + _LOCAL_GRID_SIZE**2


def rasterize_tokens(tokens: tf.Tensor) -> tf.Tensor:
    """Return the arc length that each of `tokens` [N, 15] adds to each cell: [N, RASTER_SIZE]."""
    t = CurveToken.from_tensor(tokens)
    basis = compute_bernstein_basis(3, np.linspace(0, 1, _SEGMENT_COUNT + 1)).T / _CELL_SIZE
    segments = np.hstack([(basis[:, 1:] + basis[:, :-1]) / 2, np.diff(basis)])
    # Maps interleaved control points to the segments' midpoints and offsets, x before y.
    matrix = np.hstack([np.kron(segments, axis[:, None]) for axis in np.eye(2)])
    controls = tf.concat([t.begin, t.handle1, t.handle2, t.end], axis=1)
    x, dx, y, dy = tf.split(controls @ tf.constant(matrix, tf.float32), 4, axis=1)
    is_curve = tf.cast((t.kind > MOVE) & (t.kind < STOP), tf.float32)
    lengths = is_curve * (tf.sqrt(dx * dx + dy * dy) + _MIN_SEGMENT_WEIGHT)
    pixels, values = (tf.concat(p, 1) for p in zip(*splat_samples(ops, x, y, lengths, _GRID_SIZE)))
    size = tf.shape(tokens)[0] * RASTER_SIZE
    indices = tf.expand_dims(tf.range(0, size, RASTER_SIZE), 1) + tf.cast(pixels, tf.int32)
    return tf.reshape(tf.math.unsorted_segment_sum(values, indices, size), [-1, RASTER_SIZE])


def extract_raster_features(raster: tf.Tensor, pen: tf.Tensor) -> tf.Tensor:
    """Return the saturated `raster` and its crop around `pen` [N, 2]: [N, RASTER_FEATURE_COUNT]."""
    image = tf.tanh(raster)
    cells = np.arange(_GRID_SIZE) - np.arange(_LOCAL_GRID_SIZE)[:, None] + _LOCAL_GRID_SIZE // 2
    columns, rows = (
        compute_linear_weights(ops, tf.expand_dims(axis, 2) - cells.astype(np.float32))
        for axis in tf.split(pen / _CELL_SIZE, 2, axis=1)
    )
    crop = rows @ tf.reshape(image, [-1, _GRID_SIZE, _GRID_SIZE])
    crop = tf.reshape(tf.matmul(crop, columns, transpose_b=True), [-1, _LOCAL_GRID_SIZE**2])
    return tf.concat([image, 2 * crop], axis=1)


def compute_layout(raster: tf.Tensor) -> tf.Tensor:
    """Return `raster` [B, RASTER_SIZE] blurred, scaled to unit norm and roughly centered."""
    blur = np.exp(-((np.arange(_GRID_SIZE)[:, None] - np.arange(_GRID_SIZE)) ** 2) / 1.7)
    blurred = raster @ tf.constant(np.kron(blur, blur), tf.float32)
    return tf.math.l2_normalize(tf.sqrt(blurred), axis=1) - 0.75 / _GRID_SIZE
