"""The fitter, as batched graph code that converts to TFLite builtin ops.

Strokes are cut at their corners into spans. Each span in the queue gets the curve of the lowest
degree that provably holds the tolerance. A span that gets none is split, and its parts join the
queue.
"""

from functools import partial
from types import SimpleNamespace

import tensorflow as tf

from tfbezier.fitting.circles import detect_circles
from tfbezier.fitting.corners import TURN_WINDOW, Corners, find_corners
from tfbezier.fitting.curves import HANDLE_COUNT, MIN_VERTEX_COUNT, Curves, fit_spans
from tfbezier.fitting.knots import split_spans
from tfbezier.fitting.packed import NUMPY_OPS, OUTPUT_TICKS, TICKS
from tfbezier.fitting.spans import Knots, Spans, sample_spans
from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    argsort,
    concat_fields,
    count_indices,
    expand_row_lengths,
    find_true_indices,
    gather_fields,
    loop_while,
    map_chunks,
    normalize_vectors,
    to_float,
    to_int,
)
from tfbezier.models.encoder import BezierEncoder
from tfbezier.sketch import END, HANDLE, START

FIT_CHUNK_SIZE, SPLIT_CHUNK_SIZE = 768, 96
MAX_CUSP_COUNT = 2
"""A stroke with at most this many corners is also tried as one cubic, with cusps."""


def _require_condition(condition: tf.Tensor, message: str, value: tf.Tensor) -> tf.Tensor:
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(condition), [message])]):
        return tf.identity(value)


TENSORFLOW_OPS = SimpleNamespace(
    **{name: getattr(tf, name) for name in vars(NUMPY_OPS) if hasattr(tf, name)},
    segment_max=tf.math.unsorted_segment_max,
    segment_sum=tf.math.unsorted_segment_sum,
    find_true_indices=find_true_indices,
    require=_require_condition,
)

STROKE_SPEC = {
    "points": tf.TensorSpec([2, None], tf.int32),
    "is_start": tf.TensorSpec([None], tf.bool),
    "max_degree": tf.TensorSpec([None], tf.int32),
}


def _create_spans(polylines: PolylineBatch, corners: Corners, max_degree: tf.Tensor) -> Spans:
    """Cut the strokes at their required corners, and drop the dots.

    A stroke whose corners could be the cusps of one cubic also gets an uncut span.
    """
    first, last = polylines.cut_strokes(corners.required)
    first, last = gather_fields((first, last), find_true_indices(last > first))
    stroke = tf.gather(polylines.stroke, first)
    span_counts = count_indices(stroke, tf.size(max_degree))
    is_uncut = (span_counts > 1) & (span_counts <= MAX_CUSP_COUNT + 1) & (max_degree >= 3)
    uncut = find_true_indices(is_uncut & (polylines.last - polylines.first >= MIN_VERTEX_COUNT))
    uncut_ends = gather_fields((polylines.first, polylines.last), uncut)
    zeros = tf.zeros_like(uncut)
    first, last, stroke, *degrees = concat_fields(
        (first, last, stroke, tf.zeros_like(stroke) + 1, tf.gather(max_degree, stroke)),
        (*uncut_ends, uncut, zeros + 3, zeros),
    )

    # Where a closed stroke has no corner at its seam, its end joins its start smoothly.
    length = polylines.get_position(polylines.last) - polylines.get_position(polylines.first)
    length = to_float(length) / TICKS
    window = tf.cast([tf.minimum(length / 16, 4) * TICKS], tf.int64)
    incoming, outgoing = polylines.compute_chords(polylines.first, window)
    is_required = count_indices(corners.required, tf.size(polylines.stroke)) > 0
    is_smooth = polylines.is_closed & ~tf.gather(is_required, polylines.first)
    is_smooth &= (length > 4 * TURN_WINDOW) & (max_degree > 1)
    tangent = normalize_vectors((incoming + outgoing)[:, 0] + [[0.01], [0]]) * to_float(is_smooth)

    def create_knots(vertex: tf.Tensor, stroke_end: tf.Tensor) -> Knots:
        is_seam = to_float(vertex == tf.gather(stroke_end, stroke))
        knots = Knots.from_vertices(polylines, vertex)
        return knots._replace(tangent=gather_fields(tangent, stroke) * is_seam)

    return Spans(create_knots(first, polylines.first), create_knots(last, polylines.last), *degrees)


def _select_curves(polylines: PolylineBatch, spans: Spans, curves: Curves) -> tf.Tensor:
    """Choose between each uncut cubic and the curves of its stroke; return the indices to keep.

    The cubic is kept if it has fewer control points or a smaller error.
    """
    stroke, is_uncut = tf.gather(polylines.stroke, spans.start.vertex), spans.max_degree == 0
    stroke_count, is_cut = tf.size(polylines.first), to_float(~is_uncut)
    cut_size = to_float(curves.point_count) * is_cut
    cut_size = tf.math.unsorted_segment_sum(cut_size, stroke, stroke_count)
    cut_error = tf.math.unsorted_segment_max(curves.error * is_cut, stroke, stroke_count)
    is_better = (tf.gather(cut_size, stroke) > 3) | (curves.error < tf.gather(cut_error, stroke))
    is_better &= is_uncut
    has_better = tf.math.unsorted_segment_sum(to_int(is_better), stroke, stroke_count)
    return find_true_indices(tf.gather(has_better, stroke) == to_int(is_uncut))


def _list_control_points(
    polylines: PolylineBatch, spans: Spans, curves: Curves
) -> dict[str, tf.Tensor]:
    """Order the control points of all curves along their strokes, as `fit_strokes` returns them."""
    # A stroke's first point is listed as a curve with only an end, which sorts before the others.
    origins = Knots.from_vertices(polylines, polylines.first)
    zeros = tf.zeros_like(polylines.first)
    origin_spans = Spans(origins, origins, zeros, zeros)
    origin_curves = Curves.create_empty(origin_spans)._replace(point_count=zeros + 1)
    spans, curves = concat_fields((origin_spans, origin_curves), (spans, curves))
    order = argsort(spans.end.position)
    curve, slot = expand_row_lengths(tf.gather(curves.point_count, order))
    curve = tf.gather(order, curve)
    spans, point_count = gather_fields((spans, curves.point_count), curve)
    is_end = slot + 1 == point_count
    knots = tf.nest.map_structure(partial(tf.where, is_end), spans.end, spans.start)
    index = tf.minimum(slot, HANDLE_COUNT - 1) * tf.size(order) + curve
    handle = gather_fields(tf.reshape(curves.handles, [2, -1]), index) * to_float(~is_end)
    offsets = tf.cast(knots.point - gather_fields(polylines.point, knots.vertex), tf.int64)
    offsets = offsets * (OUTPUT_TICKS // TICKS) + tf.cast(handle * OUTPUT_TICKS, tf.int64)
    is_end |= (spans.max_degree == 2) & (slot == 1)
    roles = tf.where(spans.min_degree > 0, tf.where(is_end, END, HANDLE), START)
    return {"vertex": knots.vertex, "offsets": offsets, "roles": roles}


def fit_strokes(
    encoder: BezierEncoder, points: tf.Tensor, is_start: tf.Tensor, max_degree: tf.Tensor
) -> dict[str, tf.Tensor]:
    """Fit curves to fixed-point strokes. This is the function in the shipped TFLite model.

    Args:
        encoder: Predicts the initial t of cubics and higher degrees.
        points: int32 `[2, P]`, in `1 / TICKS` of the tolerance, from each stroke's first point.
        is_start: bool `[P]`, true at the first point of each of the K strokes.
        max_degree: int32 `[K]`, 1 to 9.

    Returns:
        For each of m control points, in order: its role, in "roles" `[m]`; the index of an input
        point, in "vertex" `[m]`; and its int64 offset from that point in `1 / OUTPUT_TICKS` of the
        tolerance, in "offsets" `[2, m]`. End points and corners have offset 0, so they stay exact.
    """
    polylines = PolylineBatch.from_points(points, is_start)
    corners = find_corners(polylines)
    spans = _create_spans(polylines, corners, tf.clip_by_value(max_degree, 1, MAX_DEGREE))
    # The size is a run-time value, so that the converter does not fix the loops' shapes at 0.
    no_spans = gather_fields(spans, tf.range(tf.minimum(tf.size(is_start), 0)))

    def fit_chunk(state: tuple[Spans, tuple[Spans, Curves]]) -> tuple[Spans, tuple[Spans, Curves]]:
        queue, fitted = state
        # Copying the queue for each chunk stays linear, because a long queue has large chunks.
        index = tf.range(tf.size(queue.max_degree))
        chunk_size = tf.maximum(FIT_CHUNK_SIZE, tf.size(index) // 64)
        spans, queue = (gather_fields(queue, i) for i in (index[:chunk_size], index[chunk_size:]))
        samples = sample_spans(polylines, corners.turn, spans, encoder.samples)
        circles, line_count = detect_circles(spans, samples), samples.estimate_line_count()
        curves = fit_spans(encoder, polylines, spans, samples, circles.is_circle)
        failed = find_true_indices((curves.point_count == 0) & (spans.max_degree > 0))
        # Similar spans are split together, because the most complex one determines the cost.
        failed = tf.gather(failed, argsort(tf.gather(line_count, failed)))
        parts = map_chunks(
            lambda chunk: split_spans(polylines, corners, *chunk),
            gather_fields((spans, line_count, circles), failed),
            SPLIT_CHUNK_SIZE,
            no_spans,
        )
        accepted = gather_fields((spans, curves), find_true_indices(curves.point_count > 0))
        return concat_fields((queue, fitted), (parts, accepted))

    state = spans, (no_spans, Curves.create_empty(no_spans))
    _, fitted = loop_while(lambda state: tf.size(state[0].max_degree) > 0, fit_chunk, state)
    fitted = gather_fields(fitted, _select_curves(polylines, *fitted))
    return _list_control_points(polylines, *fitted)
