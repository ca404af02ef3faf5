"""Choosing for each span the curve of the lowest degree that provably holds the tolerance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.fitting.bound import compute_distance_bound
from tfbezier.fitting.packed import MARGIN
from tfbezier.fitting.refine import (
    Fit,
    Schedule,
    check_tangents,
    compute_line_error,
    compute_slope,
    fit_curves,
    transform_points,
)
from tfbezier.fitting.spans import Samples, Spans
from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_norm,
    find_true_indices,
    gather_columns,
    gather_fields,
    to_float,
    to_int,
)
from tfbezier.models.encoder import BezierEncoder

SCHEDULE = Schedule(step_count=6, tangential_weight=0.018, damping=0.005, error_offset=0.14)
MIN_SPAN_LENGTH = 0.14
"""A span of this many tolerances is within one of any curve that `fit_curves` gives it.

Its knots are within `knots.MAX_KNOT_OFFSET`, and its handles are short, so splitting terminates.
"""
CERTAIN_ERROR = 0.75
"""No higher degree is tried for a span whose samples are this close to a curve."""
MIN_ENCODED_LENGTH = 1.3
"""The encoder predicts the t of a cubic whose span is this many times as long as its chord."""
MIN_VERTEX_COUNT = 12
"""A whole stroke with more vertices may be a flattened cubic, and is also tried as one."""
MAX_CUSP_ERROR = 0.4
"""The error limit, in tolerances, of a cubic that replaces corners by cusps."""
MAX_TURN_PER_HANDLE = 2.9
"""In radians. A curve turns by less than π for each handle, and `estimate_turn` is lower still."""
HANDLE_COUNT = MAX_DEGREE - 1

_TWO_QUADRATICS = np.array([[2, 6, 0, 0], [1, 3, 3, 1], [0, 0, 6, 2]], np.float32)[:, :, None] / 8
# Two quadratics are within 1/54 of a cubic's third difference of it.
_HALVING_ERROR = np.array([[-1, 3, -3, 1]], np.float32)[:, :, None] / 54


class Curves(NamedTuple):
    """The curves of n spans. A cubic where `max_degree` is 2 is a pair of quadratics."""

    point_count: tf.Tensor  # int32 [n]: control points after the first; 0 where nothing fits
    handles: tf.Tensor  # [2, HANDLE_COUNT, n]: all but the last, in tolerances from the first knot
    error: tf.Tensor  # [n]: an upper bound in tolerances

    @classmethod
    def create_empty(cls, spans: Spans) -> Curves:
        span_count = tf.size(spans.max_degree)
        handles = tf.zeros([2, HANDLE_COUNT, span_count])
        return cls(tf.zeros_like(spans.max_degree), handles, tf.zeros([span_count]))


def _predict_t(
    encoder: BezierEncoder, samples: Samples, span: tf.Tensor, degree: tf.Tensor
) -> tf.Tensor:
    """Return the encoder's t `[S, m]` for pairs of `span` and `degree`; uniform t for degree 0."""
    is_predicted = to_int(degree > 0)
    span = tf.gather(span, tf.pad(find_true_indices(degree > 0), [[1, 0]]))
    t = encoder.predict_t(tf.gather(tf.transpose(samples.uniform_point), span))
    uniform_t = np.linspace(0, 1, encoder.samples, dtype=np.float32)
    t = tf.concat([uniform_t[None], tf.reshape(t, [-1, encoder.samples])], 0)
    head = tf.clip_by_value(degree, encoder.min_degree, encoder.max_degree) - encoder.min_degree
    row = (tf.cumsum(is_predicted) * len(encoder.degrees) + head + 1) * is_predicted
    return tf.transpose(tf.gather(t, row))


def _compute_vertex_t(polylines: PolylineBatch, spans: Spans, samples: Samples) -> tf.Tensor:
    """Return the t `[S, n]` that is uniform over the vertices, as it is in a flattened curve."""
    vertex = tf.minimum(samples.vertex, spans.end.vertex - 1)
    tail, head = (polylines.get_position(tf.maximum(vertex + i, 0)) for i in (0, 1))
    index = to_float(samples.vertex - spans.start.vertex)
    index += samples.distance / (to_float(head - tail) + 1e-6)
    return index / tf.maximum(to_float(spans.end.vertex - spans.start.vertex), 1)


def _fit_attempts(
    encoder: BezierEncoder,
    polylines: PolylineBatch,
    spans: Spans,
    samples: Samples,
    span: tf.Tensor,
    degree: tf.Tensor,
    uses_vertex_t: tf.Tensor,
    basis_degree: int,
) -> tuple[Fit, tf.Tensor]:
    """Fit one curve for each pair of `span` and `degree`; also return its `Samples.shift`."""
    is_curved = spans.compute_length() > MIN_ENCODED_LENGTH * compute_norm(spans.compute_chord())
    is_encoded = (degree > 3) | (degree == 3) & tf.gather(is_curved, span) & ~uses_vertex_t
    t = _predict_t(encoder, samples, span, degree * to_int(is_encoded))
    vertex_t = _compute_vertex_t(polylines, spans, samples)
    table = gather_columns(tf.concat([samples.point, [samples.shift, vertex_t]], 0), span)
    point, shift, vertex_t = table[:2], table[2], table[3]
    t += shift * compute_slope(t)
    t = tf.clip_by_value(t + (vertex_t - t) * to_float(uses_vertex_t), 0, 1)
    return fit_curves(gather_fields(spans, span), point, t, degree, basis_degree, SCHEDULE), shift


def _create_curves(spans: Spans, fit: Fit, degree: tf.Tensor, error: tf.Tensor) -> Curves:
    """Pad the handles, and replace a cubic by two quadratics where `max_degree` is 2."""
    handle_count = fit.handles.shape[1]
    handles = tf.pad(fit.handles, [[0, 0], [0, HANDLE_COUNT - handle_count], [0, 0]])
    if handle_count > 2:
        return Curves(degree, handles, error)
    is_halved = (degree == 3) & (spans.max_degree == 2)
    halving_error = compute_norm(transform_points(_HALVING_ERROR, fit.control_points))[0]
    matrix = np.pad(_TWO_QUADRATICS, [(0, HANDLE_COUNT - 3), (0, 0), (0, 0)])
    handles = tf.where(is_halved, transform_points(matrix, fit.control_points), handles)
    return Curves(degree + to_int(is_halved), handles, error + halving_error * to_float(is_halved))


def _try_degrees(
    encoder: BezierEncoder,
    polylines: PolylineBatch,
    spans: Spans,
    samples: Samples,
    degrees: Sequence[int],
    is_tried: tf.Tensor,
) -> Curves:
    """Fit the pairs of degree and span in `is_tried` `[len(degrees), n]`; keep the first valid.

    The second of two equal `degrees` starts from `_compute_vertex_t`. Each list of attempts ends
    with two placeholders, which meet the minimum size of `fit_curves`.
    """
    span_count = tf.size(spans.max_degree)
    attempt = tf.pad(find_true_indices(is_tried), [[0, 2]])
    span, is_repeat = attempt % span_count, np.diff(degrees, prepend=0) == 0
    degree, uses_vertex_t = gather_fields(
        (np.array(degrees, np.int32), is_repeat), attempt // span_count
    )
    fit, shift = _fit_attempts(
        encoder, polylines, spans, samples, span, degree, uses_vertex_t, degrees[-1]
    )

    spans = gather_fields(spans, span)
    # Below degree 3, a closed curve collapses.
    is_general = (degree >= 3) | (spans.max_degree == 1)
    is_tiny = is_general & (spans.compute_length() <= MIN_SPAN_LENGTH)
    max_error = tf.where(spans.max_degree > 0, 1 - MARGIN, MAX_CUSP_ERROR)
    is_likely = (fit.error <= max_error) & check_tangents(spans, fit.legs)
    is_likely &= is_general | (compute_norm(spans.compute_chord()) > 0)
    certain_degree = tf.where(is_likely & (fit.error <= CERTAIN_ERROR), degree, MAX_DEGREE)[:-2]
    certain_degree = tf.math.unsorted_segment_min(certain_degree, span[:-2], span_count)
    is_likely &= degree <= tf.gather(certain_degree, span)
    likely = tf.pad(find_true_indices((is_likely | is_tiny)[:-2]), [[0, 2]])
    spans, shift, fit, span, degree, is_tiny, max_error = gather_fields(
        (spans, shift, fit, span, degree, is_tiny, max_error), likely
    )

    error_budget = max_error - fit.error
    error = compute_distance_bound(polylines, spans, fit.control_points, fit.t, shift, error_budget)
    curves = _create_curves(spans, fit, degree, error)
    accepted = find_true_indices((is_tiny | (curves.error <= max_error))[:-2])
    best = tf.math.unsorted_segment_min(accepted, tf.gather(span, accepted), span_count)
    # A span without a valid attempt gets the last placeholder, with no points.
    curves = curves._replace(point_count=tf.pad(curves.point_count[:-1], [[0, 1]]))
    return gather_fields(curves, tf.minimum(best, tf.size(likely) - 1))


def fit_spans(
    encoder: BezierEncoder,
    polylines: PolylineBatch,
    spans: Spans,
    samples: Samples,
    is_skipped: tf.Tensor,
) -> Curves:
    """Fit n >= 1 spans, except those for which `is_skipped` is true."""
    chord = spans.compute_chord()
    line_error = compute_line_error(chord, samples.point)
    is_line = check_tangents(spans, tf.stack([chord, chord], 1)) & (spans.min_degree == 1)
    is_curve = ~(is_line & (line_error <= CERTAIN_ERROR) & (compute_norm(chord) > 1))
    is_curve &= (spans.max_degree != 1) & ~is_skipped
    is_line &= (line_error <= 1) & ~is_skipped
    first, last = polylines.get_stroke_ends(spans.start.vertex)
    is_stroke = spans.end.vertex - spans.start.vertex >= tf.maximum(last - first, MIN_VERTEX_COUNT)
    handle_count = samples.estimate_turn(spans) / MAX_TURN_PER_HANDLE
    is_quadratic = is_curve & (spans.min_degree <= 2) & (handle_count <= 1)
    is_curve &= handle_count <= 2
    # Smoothly joined quadratics cannot follow an inflection, so max_degree 2 also tries a cubic.
    is_tried = tf.stack([is_line, is_quadratic, is_curve, is_curve & is_stroke])
    curves = _try_degrees(encoder, polylines, spans, samples, (1, 2, 3, 3), is_tried)

    degrees = range(4, MAX_DEGREE + 1)
    is_pending = (curves.point_count == 0) & ~is_skipped
    is_tried = is_pending & (spans.max_degree >= np.array(degrees, np.int32)[:, None])
    is_tried &= handle_count <= np.array(degrees, np.float32)[:, None] - 1

    def try_higher_degrees() -> Curves:
        higher = _try_degrees(encoder, polylines, spans, samples, degrees, is_tried)
        return tf.nest.map_structure(lambda *pair: tf.where(is_pending, *pair), higher, curves)

    return tf.cond(tf.reduce_any(is_tried), try_higher_degrees, lambda: curves)
