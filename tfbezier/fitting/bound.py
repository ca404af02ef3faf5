"""A proof that curves and their polylines are within the tolerance of each other, both ways.

Take points q_j along the polyline that include every vertex, and any t_j that start at 0 and end at
1. Between two of them the polyline is straight, and the curve is within Δt² max|C''| / 8 of the
chord from C(t_j) to C(t_j+1). So each point of either has a counterpart on the other that is no
farther than that, plus the greater of |C(t_j) - q_j| and |C(t_j+1) - q_j+1|.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.fitting.packed import TICKS
from tfbezier.fitting.refine import evaluate_polynomial, get_power_matrix, transform_points
from tfbezier.fitting.spans import Spans
from tfbezier.geometry.bezier import compute_bernstein_terms
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_dot,
    compute_norm,
    concat_fields,
    expand_row_lengths,
    gather_columns,
    gather_fields,
    map_chunks,
    to_float,
    to_int,
)

CHORD_ERROR_FRACTION, MIN_CHORD_ERROR, MAX_CHORD_ERROR = 0.04, 0.001, 0.03
"""The q_j are spaced to make the curvature term this fraction of `error_budget`, within limits."""
STEPS_PER_SEGMENT = 4
PROJECTION_STEP_COUNT, DAMPING = 2, 0.3
MAX_SEGMENT_COUNT = 512
"""The maximum number of segments that curvature adds to a span."""
CHUNK_SIZE = 16_384

_EPSILON = float(np.finfo(np.float32).eps)
_RAMP = np.linspace(0, 1, STEPS_PER_SEGMENT + 1, dtype=np.float32)[:, None]


class _Segments(NamedTuple):
    """m straight parts of spans, in order. Each has STEPS_PER_SEGMENT + 1 of the q_j."""

    span: tf.Tensor  # int32 [m]
    start: tf.Tensor  # [3, m]: x, y, and the fraction of the span's length
    step: tf.Tensor  # [3, m]: their change along the segment
    is_continuation: tf.Tensor  # float32 [m]: 0 for the first of a span, otherwise 1


def _divide_spans(
    polylines: PolylineBatch, spans: Spans, segment_count: tf.Tensor
) -> tuple[_Segments, tf.Tensor]:
    """Divide spans into segments of at most 1 / `segment_count` of their span.

    Also returns the length of each segment's edge.
    """
    ends_on_vertex = polylines.get_position(spans.end.vertex) == spans.end.position
    span, rank = expand_row_lengths(spans.end.vertex - spans.start.vertex + to_int(~ends_on_vertex))
    start, end, segment_count = gather_fields((spans.start, spans.end, segment_count), span)
    vertex = start.vertex + rank
    tail, head = polylines.get_position(vertex), polylines.get_position(vertex + 1)
    low, span_length = tf.maximum(tail, start.position), to_float(end.position - start.position)
    length = to_float(tf.minimum(head, end.position) - low)
    counts = tf.math.ceil(length / span_length * segment_count)
    step, direction = length / counts, gather_fields(polylines.direction, vertex)
    origin = to_float(gather_fields(polylines.point, vertex) - start.point)
    origin += direction * to_float(low - tail)
    lines = tf.concat([origin / TICKS, [to_float(low - start.position) / span_length]], 0)
    slopes = tf.concat([direction * (step / TICKS), [step / span_length]], 0)

    edge, rank = expand_row_lengths(to_int(counts))
    span, edge_length = gather_fields((span, to_float(head - tail) / TICKS), edge)
    lines, slopes = gather_columns(lines, edge), gather_columns(slopes, edge)
    is_continuation = to_float(span + 1 == tf.pad(span + 1, [[1, 0]])[:-1])
    return _Segments(span, lines + slopes * to_float(rank), slopes, is_continuation), edge_length


def _interpolate_t(
    t: tf.Tensor, shift: tf.Tensor, span: tf.Tensor, fraction: tf.Tensor
) -> tf.Tensor:
    """Interpolate `t` `[S, n]` of samples that are `shift` steps off uniform, at `fraction`."""
    last_index, span_count = t.shape[0] - 1, tf.shape(t)[1]
    table = tf.stack([shift + np.arange(last_index + 1, dtype=np.float32)[:, None], t])
    table, index = tf.reshape(table, [2, -1]), fraction * last_index
    nearest = tf.floor(index + 0.5)
    is_before = index < tf.gather(table[0], to_int(nearest) * span_count + span)
    cell = to_int(tf.clip_by_value(nearest - to_float(is_before), 0, last_index - 1))
    low = gather_fields(table, cell * span_count + span)
    difference = gather_fields(table, (cell + 1) * span_count + span) - low
    return low[1] + (index - low[0]) / (difference[0] + 1e-6) * difference[1]


def _bound_segments(
    segments: _Segments,
    start_t: tf.Tensor,
    control_points: tf.Tensor,
    coefficients: tf.Tensor,
    acceleration: tf.Tensor,
) -> tf.Tensor:
    """Bound the distance `[m]` of consecutive segments from their curves.

    Each curve is given by its `control_points` and by its `coefficients` in powers of s = 2t - 1,
    with its max|C''| in `acceleration`.
    """
    degree = control_points.shape[1] - 1
    point = tf.expand_dims(segments.start[:2], 1) + tf.expand_dims(segments.step[:2], 1) * _RAMP
    derivative = coefficients[:, 1:] * (2 * np.arange(1, degree + 1)[:, None])

    def get_end_t(start_t: tf.Tensor) -> tf.Tensor:
        """Return the t at the end of each segment, which is 1 at the end of a span."""
        return tf.pad((start_t + (1 - segments.is_continuation))[1:], [[0, 1]], constant_values=1)

    start_t = tf.clip_by_value(start_t, 0, 1) * segments.is_continuation
    t, inner_point = start_t + (get_end_t(start_t) - start_t) * _RAMP[:-1], point[:, :-1]
    for _ in range(PROJECTION_STEP_COUNT):
        s = 2 * t - 1
        residual = inner_point - evaluate_polynomial(coefficients, s)
        velocity = evaluate_polynomial(derivative, s)
        damping = DAMPING * acceleration * compute_norm(residual) + 1e-12
        t += compute_dot(residual, velocity) / (compute_dot(velocity, velocity) + damping)
        t = tf.clip_by_value(t, 0, 1)
    start_t = t[0] * segments.is_continuation
    t = tf.concat([[start_t], t[1:], [get_end_t(start_t)]], 0)
    # The distances use the Bernstein form, whose rounding error is smaller.
    for control_point, weight in zip(
        tf.split(control_points, degree + 1, 1), compute_bernstein_terms(degree, t)
    ):
        point -= control_point * weight
    distance = compute_norm(point)
    bound = tf.maximum(distance[1:], distance[:-1]) + tf.square(t[1:] - t[:-1]) * (acceleration / 8)
    return tf.reduce_max(bound, 0)


def compute_distance_bound(
    polylines: PolylineBatch,
    spans: Spans,
    control_points: tf.Tensor,
    t: tf.Tensor,
    shift: tf.Tensor,
    error_budget: tf.Tensor,
) -> tf.Tensor:
    """Bound the two-way distance between spans and curves, in tolerances.

    Args:
        polylines, spans: n spans of positive length.
        control_points: `[2, degree + 1, n]`, as in `Fit`.
        t: `[S, n]`, an estimate of the t of the samples. A poor one only loosens the bound.
        shift: `Samples.shift`.
        error_budget: `[n]`, the maximum useful excess of the bound over the distance.
    """
    degree = control_points.shape[1] - 1
    matrix = degree * (degree - 1) * np.diff(np.eye(degree + 1, dtype=np.float32), 2, axis=0)
    acceleration = compute_norm(transform_points(matrix[:, :, None], control_points))
    acceleration = tf.reduce_max(acceleration, 0)
    coefficients = transform_points(get_power_matrix(degree)[:, :, None], control_points)
    chord_error = tf.clip_by_value(
        CHORD_ERROR_FRACTION * error_budget, MIN_CHORD_ERROR, MAX_CHORD_ERROR
    )
    segment_count = tf.sqrt(acceleration / (8 * chord_error)) / STEPS_PER_SEGMENT
    segment_count = tf.clip_by_value(segment_count, 1, MAX_SEGMENT_COUNT)
    segments, edge_length = _divide_spans(polylines, spans, segment_count)
    span = segments.span
    # A chunk also needs the segment after it. The last chunk gets the first, which starts a span.
    segments = concat_fields(segments, gather_fields(segments, [0]))

    def bound_chunk(index: tf.Tensor) -> tf.Tensor:
        part = slice(index[0], index[-1] + 2)
        chunk = _Segments(*(x[part] if x.shape.rank == 1 else x[:, part] for x in segments))
        start_t = _interpolate_t(t, shift, chunk.span, chunk.start[2])
        points, powers = (gather_columns(x, chunk.span) for x in (control_points, coefficients))
        chunk_acceleration = tf.gather(acceleration, chunk.span)
        return _bound_segments(chunk, start_t, points, powers, chunk_acceleration)[:-1]

    # Starting from one element avoids an empty loop state.
    bound = map_chunks(bound_chunk, tf.range(tf.size(span)), CHUNK_SIZE, edge_length[:1])[1:]
    # Rounding matters only where the tolerance is near a millionth of the drawing's size.
    extent = tf.reduce_max(tf.abs(control_points), [0, 1])
    bound = tf.math.unsorted_segment_max(bound + _EPSILON * edge_length, span, tf.size(extent))
    return bound + _EPSILON * (degree + 1) * extent
