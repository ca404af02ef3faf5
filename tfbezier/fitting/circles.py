"""Detecting spans that are most of a circle. With the fewest control points they look uneven."""

import math
from typing import NamedTuple

import tensorflow as tf

from tfbezier.fitting.spans import Samples, Spans, sum_samples
from tfbezier.geometry.tensor_ops import compute_norm, to_float

MIN_ANGLE, MAX_ANGLE = math.radians(270), math.radians(450)
MIN_VERTEX_COUNT = 6
MAX_ERROR, MAX_RELATIVE_ERROR = 0.8, 0.03
"""The distance of the vertices from the circle: in tolerances, and as a fraction of its radius."""


class Circles(NamedTuple):
    """The circles of n spans, in tolerances from each span's first knot."""

    is_circle: tf.Tensor  # bool [n]
    center: tf.Tensor  # [2, n]
    radius: tf.Tensor  # [n]: halfway between the vertices and the midpoints of the edges


def detect_circles(spans: Spans, samples: Samples) -> Circles:
    """Fit a circle through the first knot to the sampled vertices of each span."""
    # Least squares for the center c: |p|² = 2 c·p.
    is_vertex = to_float(samples.distance == 0)
    x, y = tf.unstack(samples.point * is_vertex)
    square = x * x + y * y
    terms = tf.stack([x * x, x * y, y * y, x * square, y * square, is_vertex])
    xx, xy, yy, x_square, y_square, vertex_count = tf.unstack(sum_samples(terms))
    center = tf.stack([yy * x_square - xy * y_square, xx * y_square - xy * x_square])
    length = spans.compute_length()
    center /= tf.maximum(2 * (xx * yy - xy * xy), 1e-12)
    center = tf.where(tf.abs(center) < length, center, length)
    radius = compute_norm(center)

    deviation = radius - compute_norm(samples.point - tf.expand_dims(center, 1))
    sagitta = tf.reduce_max(deviation, 0)
    max_error = tf.minimum(MAX_RELATIVE_ERROR * radius, MAX_ERROR)
    is_circle = (tf.reduce_max(tf.abs(deviation) * is_vertex, 0) < max_error) & (sagitta <= 1.2)
    is_circle &= (length >= MIN_ANGLE * radius) & (length <= MAX_ANGLE * radius)
    is_circle &= (vertex_count >= MIN_VERTEX_COUNT) & (spans.max_degree > 1) & (radius > 1)
    return Circles(is_circle, center, radius - sagitta / 2)
