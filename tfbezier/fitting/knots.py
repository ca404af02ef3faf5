"""Splitting the spans that no single curve fits, by a shortest path over candidate knots.

Every *segment* between two nearby candidates is fitted roughly, with free tangents, in two ways: as
a line or else a quadratic, and as a cubic. Each such *option* costs its control points, and can
rotate its end tangents by some *slack* before it leaves the tolerance. A smooth join of two options
costs little where their slack covers the angle between them. The cheapest path gives the knots and
their tangents.

The constants were tuned for the fewest control points. Triples are for degrees 1, 2 and 3.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.fitting.circles import Circles
from tfbezier.fitting.corners import Corners
from tfbezier.fitting.packed import TICKS
from tfbezier.fitting.refine import Schedule, check_tangents, compute_line_error, fit_curves
from tfbezier.fitting.spans import Knots, Spans, sample_spans
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_dot,
    compute_norm,
    concat_fields,
    expand_row_lengths,
    find_true_indices,
    gather_columns,
    gather_fields,
    loop_while,
    normalize_vectors,
    rotate_vectors,
    to_float,
    to_int,
)

MIN_INTERVAL_COUNT, MAX_INTERVAL_COUNT = 4, 14
"""The candidates divide a span into this many intervals. More gain nothing."""
INTERVAL_OFFSET, INTERVALS_PER_LINE, POLYLINE_INTERVALS_PER_LINE = 1.5, 0.75, 2.5
WIDTHS = np.array([1, 2, 3, 4, 5, 7], np.int32)
"""The numbers of intervals that a segment may cover."""
MAX_QUADRATIC_WIDTH = 3
"""A quadratic rarely fits a wider segment."""
MAX_UNFITTED_WIDTH = 3
"""The width limit of a segment that no curve fits, so that long spans shrink quickly."""
ARC_COUNT, ARC_WIDTH = 3, 4
"""A circle becomes this many cubics, of this width."""
SAMPLES_PER_INTERVAL, SAMPLES_PER_SEGMENT = 4, 13
SCHEDULE = Schedule(step_count=2, tangential_weight=0.006, damping=0.025, error_offset=0.5)

MAX_KNOT_OFFSET = 0.6
"""The maximum distance of a smooth join from the polyline, in tolerances."""
KNOT_OFFSET_WEIGHT = 0.5
MAX_ERROR = (0.99, 0.92, 1.05)
BASE_COST, SQUARED_ERROR_COST = (1.0, 1.92, 2.5), (0.15, 0.1, 0.65)
UNFITTED_COST, UNFITTED_ERROR_COST, UNFITTED_SLACK = 3.2, 2.0, 0.2
BASE_SLACK, MAX_SLACK = (0.03, 0.01, 0.004), 1.3
"""In radians."""
HANDLE_SHIFT_GAIN, ZERO_SHIFT_ERROR = (0.0, 1.9, 7.9), (1.0, 1.02, 1.15)
"""A handle can move sideways by HANDLE_SHIFT_GAIN * (ZERO_SHIFT_ERROR - error)."""
JOIN_COSTS, MAX_JOIN_COST = (0.6, 0.7), 3.0
"""The weights of the square and the fourth power of a join's angle, relative to its slack."""

_INFINITE_COST = 1e6
_OPTION_COUNT = 2 * len(WIDTHS)
_DEGREE_TABLE = np.array(
    [MAX_ERROR, BASE_COST, SQUARED_ERROR_COST, BASE_SLACK, HANDLE_SHIFT_GAIN, ZERO_SHIFT_ERROR],
    np.float32,
)


def _get_sample_offsets(width: int) -> np.ndarray:
    """Return the sample indices of a segment, which include every candidate that it passes."""
    positions = np.round(np.linspace(0, SAMPLES_PER_SEGMENT - 1, width + 1))
    intervals = np.interp(range(SAMPLES_PER_SEGMENT), positions, range(width + 1))
    return np.round(intervals * SAMPLES_PER_INTERVAL).astype(np.int32)


_SAMPLE_OFFSETS = np.stack([_get_sample_offsets(width) for width in WIDTHS], 1)


class _Candidates(NamedTuple):
    """The m candidate knots of n spans, in order, including the ends of each."""

    span: tf.Tensor  # int32 [m]
    rank: tf.Tensor  # int32 [m]: the index within the span
    knots: Knots  # [m]; the inner ones have no tangent
    is_smooth: tf.Tensor  # float32 [m]: 1 where a join must be smooth
    heading: tf.Tensor  # [2, m]: the polyline's direction
    sample_point: tf.Tensor  # [2, m * SAMPLES_PER_INTERVAL]: from the span's first knot


def _flatten_tensor(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1])


def _place_candidates(
    polylines: PolylineBatch,
    corners: Corners,
    spans: Spans,
    circles: Circles,
    interval_count: tf.Tensor,
) -> _Candidates:
    """Place a candidate near each uniform sample: on the sharpest vertex, if there is one."""
    step_count = to_float(interval_count)
    samples = sample_spans(polylines, corners.turn, spans, MAX_INTERVAL_COUNT + 1, step_count)
    span, rank = expand_row_lengths(interval_count + 1)
    vertex, distance = (
        tf.gather(_flatten_tensor(values), rank * tf.size(step_count) + span)
        for values in (samples.vertex, tf.floor(samples.distance))
    )
    knots = Knots.from_vertices(polylines, vertex)
    offset = to_int(tf.round(gather_fields(polylines.direction, vertex) * distance))
    position = knots.position + tf.cast(distance, tf.int64)
    knots = knots._replace(position=position, point=knots.point + offset)

    index = tf.range(tf.size(vertex))
    parents, is_before_end = gather_fields(spans, span), rank < tf.gather(interval_count, span)
    knots = tf.nest.map_structure(
        lambda inner, start, end: tf.where(is_before_end, tf.where(rank > 0, inner, start), end),
        knots,
        parents.start,
        parents.end,
    )
    is_circle, center, radius = gather_fields(circles, span)
    is_corner = tf.gather(corners.is_allowed, vertex) & (distance <= 0) & ~is_circle
    is_smooth = to_float(is_before_end & (rank > 0) & ~is_corner & (parents.max_degree > 1))

    intervals = parents._replace(
        start=knots, end=gather_fields(knots, index + to_int(is_before_end))
    )
    samples = sample_spans(polylines, corners.turn, intervals, SAMPLES_PER_INTERVAL + 1)
    origin = tf.expand_dims(to_float(knots.point - parents.start.point) / TICKS, 1)
    sample_point = tf.reshape(tf.transpose(samples.point[:, :-1] + origin, [0, 2, 1]), [2, -1])

    # A smooth join moves across the polyline, towards the mean of the adjacent samples.
    ahead = samples.uniform_point[:, 1]
    behind = samples.uniform_point[:, -2] - samples.uniform_point[:, -1]
    behind = gather_fields(behind, tf.maximum(index - 1, 0)) * to_float(rank > 0)
    heading, offset = normalize_vectors(ahead - behind), (ahead + behind) * KNOT_OFFSET_WEIGHT
    # On a circle, it moves onto the circle and takes its direction.
    radial = origin[:, 0] - center
    along = rotate_vectors(radial)
    heading = tf.where(is_circle, normalize_vectors(along * compute_dot(along, heading)), heading)
    offset = tf.where(is_circle, normalize_vectors(radial) * radius - radial, offset)
    normal = rotate_vectors(heading)
    shift = compute_dot(normal, offset)
    shift = tf.clip_by_value(shift, -MAX_KNOT_OFFSET, MAX_KNOT_OFFSET) * is_smooth * TICKS
    knots = knots._replace(point=knots.point + to_int(normal * shift))
    return _Candidates(span, rank, knots, is_smooth, heading, sample_point)


def _fit_options(
    segments: Spans, point: tf.Tensor, heading: tf.Tensor, width: tf.Tensor
) -> tf.Tensor:
    """Fit m segments to their samples `point` `[2, S, m]`, in both ways.

    Returns:
        `[5, 2, m]`: the cost, the angles at both ends, and the slacks at both ends, in turns.
    """
    chord, is_curved = segments.compute_chord(), segments.max_degree > 1
    line_error, line_legs = compute_line_error(chord, point), tf.stack([chord, chord], 1)
    is_line_aligned = check_tangents(segments, line_legs)
    is_line = is_line_aligned & (line_error <= MAX_ERROR[0])
    is_fitted = tf.stack([is_curved & ~is_line & (width <= MAX_QUADRATIC_WIDTH), is_curved])
    # Two placeholders meet the minimum size of `fit_curves`.
    attempt, segment_count = tf.pad(find_true_indices(is_fitted), [[0, 2]]), tf.size(width)
    is_cubic = to_int(attempt >= segment_count)
    segment = attempt - is_cubic * segment_count
    point = gather_columns(point, segment)
    length = tf.cumsum(compute_norm(point[:, 1:] - point[:, :-1]))
    t = tf.pad(length / (length[-1] + 1e-6), [[1, 0], [0, 0]])
    attempts = gather_fields(segments, segment)
    fit = fit_curves(attempts, point, t, 2 + is_cubic, 3, SCHEDULE)

    # An option that was not fitted is the line.
    options = concat_fields(
        (tf.minimum(width, 1), line_error, line_legs, is_line_aligned),
        (2 + is_cubic, fit.error, fit.legs, check_tangents(attempts, fit.legs)),
    )
    fit_index = (
        tf.reshape(tf.cumsum(_flatten_tensor(to_int(is_fitted))), [2, -1]) + segment_count - 1
    )
    index = tf.where(is_fitted, fit_index, tf.range(segment_count))
    degree, error, legs, is_aligned = gather_fields(options, index)
    max_error, base_cost, squared_error_cost, base_slack, shift_gain, zero_shift_error = (
        tf.gather(constants, degree - 1) for constants in _DEGREE_TABLE
    )
    is_usable = is_aligned & (error <= max_error) & (degree >= segments.min_degree)
    # In place of a cubic, a segment that no curve fits has the estimated cost of a further split.
    root_error, is_arc = tf.sqrt(error), segments.min_degree > 1
    split_cost = tf.where(
        is_curved, UNFITTED_COST + UNFITTED_ERROR_COST * root_error, 1 + root_error
    )
    is_splittable = ((width <= MAX_UNFITTED_WIDTH) | is_arc) & np.array([[False], [True]])
    split_cost = tf.where(is_splittable, split_cost, _INFINITE_COST)
    cost = tf.where(is_usable, base_cost + squared_error_cost * error * error, split_cost)

    handle_shift = tf.maximum(zero_shift_error - error, 0.02) * shift_gain
    slack = tf.minimum(handle_shift / (compute_norm(legs) + 1e-3), MAX_SLACK) + base_slack
    slack += (UNFITTED_SLACK - slack) * to_float(~is_usable)
    # The polyline's own direction is better for a curve that misses by far, and for a circle.
    legs += (tf.expand_dims(heading, 2) - legs) * to_float((error > 2) | is_arc | ~is_curved)
    return tf.concat([[cost], tf.atan2(legs[1], legs[0]) / math.tau, slack / math.tau], 0)


def _wrap_angle(turns: tf.Tensor) -> tf.Tensor:
    return turns - tf.round(turns)


def _find_cheapest_paths(
    options: tf.Tensor, candidates: _Candidates, interval_count: tf.Tensor
) -> tf.Tensor:
    """Return the flat indices of the options on each span's cheapest path, in order.

    Args:
        options: `[5, m, _OPTION_COUNT]`, as from `_fit_options`, by their last candidate.
        candidates: The m candidates.
        interval_count: `[n]`.
    """
    cost, start_angle, end_angle, start_slack, end_slack = tf.unstack(options)
    end_slack += tf.expand_dims(1 - candidates.is_smooth, 1) * 1e3
    first_knot = tf.cumsum(interval_count + 1, exclusive=True)
    last_knot, knot_rank = first_knot + interval_count, tf.expand_dims(candidates.rank, 1)

    def add_knot(
        rank: tf.Tensor, totals: tf.Tensor, predecessors: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        end = tf.minimum(first_knot + rank, last_knot)
        # A start in the previous span belongs to a placeholder option, whose cost is infinite.
        start = tf.maximum(tf.reshape(end, [-1, 1, 1]) - WIDTHS[:, None], 0)
        total, previous_angle, previous_slack = (
            tf.gather(table, start) for table in (totals, end_angle, end_slack)
        )
        angle, slack = (
            tf.reshape(tf.gather(table, end), [-1, len(WIDTHS), 2, 1])
            for table in (start_angle, start_slack)
        )
        mismatch = tf.square(_wrap_angle(previous_angle - angle) / (previous_slack + slack))
        total += tf.minimum(mismatch * (JOIN_COSTS[0] + JOIN_COSTS[1] * mismatch), MAX_JOIN_COST)
        predecessor = to_float(tf.argmin(total, 3, tf.int32)) + to_float(start * _OPTION_COUNT)
        total, predecessor = (
            tf.gather(tf.reshape(values, [-1, _OPTION_COUNT]), candidates.span)
            for values in (tf.reduce_min(total, 3), predecessor)
        )
        # The rows of this rank are set by addition, which keeps the loop's shapes constant.
        is_current = to_float(knot_rank == rank)
        totals += (total + cost) * is_current
        return rank + 1, totals, predecessors + predecessor * is_current

    last_rank, zeros = tf.reduce_max(interval_count), tf.zeros_like(cost)
    _, totals, predecessors = tf.while_loop(
        lambda rank, *_: rank <= last_rank, add_knot, (1, zeros, zeros)
    )

    totals = tf.gather(totals, last_knot)
    option = tf.argmin(totals, 1, tf.int32) + last_knot * _OPTION_COUNT
    predecessors, first_option = (
        to_int(_flatten_tensor(predecessors)),
        (first_knot + 1) * _OPTION_COUNT,
    )
    path = tf.pad([option], [[0, MAX_INTERVAL_COUNT], [0, 0]])
    path = loop_while(
        lambda path: tf.reduce_any(path[0] >= first_option),
        lambda path: tf.concat([tf.gather(predecessors, path[:1]), path[:-1]], 0),
        path,
    )
    path = tf.transpose(path)
    return tf.gather(
        _flatten_tensor(path), find_true_indices(path >= tf.expand_dims(first_option, 1))
    )


def split_spans(
    polylines: PolylineBatch,
    corners: Corners,
    spans: Spans,
    line_count: tf.Tensor,
    circles: Circles,
) -> Spans:
    """Split each span into two or more.

    Args:
        polylines, corners: The strokes and their corners.
        spans: n >= 1 spans.
        line_count: `[n]`, an estimate of the number of lines that would fit each span.
        circles: The spans that are circles become `ARC_COUNT` cubics.
    """
    is_circle = circles.is_circle
    rate = tf.where(spans.max_degree > 1, INTERVALS_PER_LINE, POLYLINE_INTERVALS_PER_LINE)
    interval_count = INTERVAL_OFFSET + rate * line_count
    interval_count = tf.clip_by_value(interval_count, MIN_INTERVAL_COUNT, MAX_INTERVAL_COUNT)
    interval_count = tf.where(is_circle, ARC_COUNT * ARC_WIDTH, to_int(interval_count))
    candidates = _place_candidates(polylines, corners, spans, circles, interval_count)
    min_degree = 1 + 2 * to_int(is_circle)

    def get_segments(index: tf.Tensor) -> tuple[Spans, tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return the segments, width indices, starts and ends for indices of [candidate, width]."""
        end = index // len(WIDTHS)
        width_index = index - end * len(WIDTHS)
        start = end - tf.gather(WIDTHS, width_index)
        knots = gather_fields(candidates.knots, start), gather_fields(candidates.knots, end)
        degrees = gather_fields((min_degree, spans.max_degree), tf.gather(candidates.span, end))
        return Spans(*knots, *degrees), width_index, start, end

    rank = tf.expand_dims(candidates.rank, 1)
    limit, is_arc = gather_fields((interval_count, is_circle), tf.expand_dims(candidates.span, 1))
    is_segment = (rank >= WIDTHS) & (limit > WIDTHS) & (~is_arc | (WIDTHS == ARC_WIDTH))
    segments, width_index, start, end = get_segments(find_true_indices(is_segment))
    sample = gather_columns(_SAMPLE_OFFSETS, width_index) + start * SAMPLES_PER_INTERVAL
    span_start = gather_fields(spans.start.point, tf.gather(candidates.span, end))
    origin = tf.expand_dims(to_float(segments.start.point - span_start) / TICKS, 1)
    point = gather_fields(candidates.sample_point, sample) - origin
    heading = gather_fields(candidates.heading, tf.stack([start, end]))
    options = _fit_options(segments, point, heading, tf.gather(WIDTHS, width_index))

    # Row 0 is for the combinations of candidate and width that are not segments.
    placeholder = np.array([_INFINITE_COST, 0, 0, 1, 1], np.float32)[:, None, None].repeat(2, 2)
    is_segment = _flatten_tensor(to_int(is_segment))
    options = tf.concat([placeholder, tf.transpose(options, [0, 2, 1])], 1)
    options = tf.gather(options, tf.cumsum(is_segment) * is_segment, axis=1)
    options = tf.reshape(options, [5, -1, _OPTION_COUNT])
    path = _find_cheapest_paths(options, candidates, interval_count)

    # Each side of a smooth join rotates in proportion to its slack.
    chosen = gather_fields(tf.reshape(options, [5, -1]), path)
    _, _, end_angle, _, end_slack = tf.unstack(chosen[:, :-1])
    _, start_angle, _, start_slack, _ = tf.unstack(chosen[:, 1:])
    rotation = _wrap_angle(start_angle - end_angle) * end_slack / (end_slack + start_slack)
    angle = math.tau * (end_angle + rotation)
    parts, _, _, end = get_segments(path // 2)
    tangent = tf.stack([tf.cos(angle), tf.sin(angle)]) * tf.gather(candidates.is_smooth, end[:-1])
    start_tangent = parts.start.tangent + tf.pad(tangent, [[0, 0], [1, 0]])
    end_tangent = parts.end.tangent + tf.pad(tangent, [[0, 0], [0, 1]])
    return parts._replace(
        start=parts.start._replace(tangent=start_tangent),
        end=parts.end._replace(tangent=end_tangent),
    )
