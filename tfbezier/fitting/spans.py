"""Spans, the parts of strokes that are each to become one curve, and their samples."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.fitting.packed import TICKS
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_norm,
    count_indices,
    expand_row_lengths,
    gather_fields,
    segment_argmax,
    to_float,
    to_int,
)

JITTER = 0.15
"""Second differences of the samples up to this many tolerances do not count as a turn."""
SHIFT_PENALTY = 0.35
"""The turn in radians that offsets one step of distance, when a sample chooses a vertex."""


class Knots(NamedTuple):
    """The points at which n curves start or end."""

    position: tf.Tensor  # int64 [n]
    vertex: tf.Tensor  # int32 [n]: the last vertex at or before `position`
    point: tf.Tensor  # int32 [2, n]: in ticks; a smooth join may lie off the polyline
    tangent: tf.Tensor  # float32 [2, n]: the unit direction of travel, or zero if unconstrained

    @classmethod
    def from_vertices(cls, polylines: PolylineBatch, vertex: tf.Tensor) -> Knots:
        """Create knots with unconstrained tangents."""
        position, point = polylines.get_position(vertex), gather_fields(polylines.point, vertex)
        return cls(position, vertex, point, tf.zeros_like(point, tf.float32))


class Spans(NamedTuple):
    """n spans, and the range of degrees to try for each."""

    start: Knots
    end: Knots
    min_degree: tf.Tensor  # int32 [n]
    max_degree: tf.Tensor  # int32 [n]; 0 marks a cubic that is tried across corners

    def compute_length(self) -> tf.Tensor:
        """Return the arc lengths in tolerances."""
        return to_float(self.end.position - self.start.position) / TICKS

    def compute_chord(self) -> tf.Tensor:
        """Return the vectors `[2, n]` from start to end, in tolerances."""
        return to_float(self.end.point - self.start.point) / TICKS


class Samples(NamedTuple):
    """S samples `[S, n]` of each span. Points are in tolerances from the span's first knot."""

    uniform_point: tf.Tensor  # [2, S, n]: at equal steps of arc length
    point: tf.Tensor  # [2, S, n]: moved to the sharpest vertex within half a step, if there is one
    shift: tf.Tensor  # the length of that move in steps
    vertex: tf.Tensor  # int32: the last vertex at or before `point`
    distance: tf.Tensor  # ticks from `vertex` to `point`

    def compute_bending(self) -> tf.Tensor:
        """Return the lengths `[S - 2, n]` of the second differences of `uniform_point`."""
        step = self.uniform_point[:, 1:] - self.uniform_point[:, :-1]
        return compute_norm(step[:, 1:] - step[:, :-1])

    def estimate_line_count(self) -> tf.Tensor:
        """Estimate the number of lines that would fit each span."""
        return sum_samples(tf.sqrt(self.compute_bending() / 8))

    def estimate_turn(self, spans: Spans) -> tf.Tensor:
        """Estimate the total unsigned turn of each span in radians, without its jitter."""
        bending = sum_samples(tf.maximum(self.compute_bending() - JITTER, 0))
        return bending * (self.shift.shape[0] - 1) / spans.compute_length()


def sample_spans(
    polylines: PolylineBatch,
    turn: tf.Tensor,
    spans: Spans,
    sample_count: int,
    step_count: tf.Tensor | None = None,
) -> Samples:
    """Sample spans, preferably at vertices, where a polyline is farthest from its curve.

    Args:
        polylines: The strokes.
        turn: `Corners.turn`.
        spans: n spans.
        sample_count: S.
        step_count: float32 `[n]`, the steps in each span, by default S - 1. Samples after the last
            step repeat the span's end.
    """
    start, span_count = spans.start, tf.size(spans.max_degree)
    length = to_float(spans.end.position - start.position)
    step_count = tf.zeros_like(length) + (sample_count - 1) if step_count is None else step_count
    step = tf.maximum(length, 1) / step_count
    index = tf.minimum(np.arange(sample_count, dtype=np.float32)[:, None], step_count)

    # Each vertex is assigned to its sample, which needs no search.
    span, rank = expand_row_lengths(spans.end.vertex - start.vertex)
    inner_vertex = tf.gather(start.vertex, span) + rank + 1
    offset = polylines.get_position(inner_vertex) - tf.gather(start.position, span)
    inner_index = tf.minimum(to_float(offset) / tf.gather(step, span), sample_count - 1)
    shape, size = [sample_count, -1], sample_count * span_count
    vertex_counts = count_indices(to_int(tf.math.ceil(inner_index)) * span_count + span, size)
    vertex = start.vertex + tf.cumsum(tf.reshape(vertex_counts, shape))
    distance = index * step - to_float(polylines.get_position(vertex) - start.position)
    uniform_point = polylines.interpolate(vertex, distance, start.point) / TICKS

    nearest_index = tf.floor(inner_index + 0.5)
    shift = inner_index - nearest_index
    score = tf.gather(turn, inner_vertex) - SHIFT_PENALTY * tf.abs(shift)
    best = tf.reshape(segment_argmax(score, to_int(nearest_index) * span_count + span, size), shape)
    is_moved = (best < tf.size(span)) & (index * (step_count - index) > 0)
    best_vertex, shift = (tf.gather(tf.pad(x, [[0, 1]]), best) for x in (inner_vertex, shift))
    vertex, weight = tf.where(is_moved, best_vertex, vertex), to_float(is_moved)
    distance *= 1 - weight
    point = polylines.interpolate(vertex, distance, start.point) / TICKS
    return Samples(uniform_point, point, shift * weight, vertex, distance)


def sum_samples(values: tf.Tensor) -> tf.Tensor:
    """Sum `[..., S, n]` over S. Unlike in `reduce_sum`, the order does not depend on n."""
    return tf.cumsum(values, values.shape.rank - 2)[..., -1, :]
