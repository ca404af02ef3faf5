"""A batch of strokes as one flat array of fixed-point vertices, in TFLite-compatible graph ops.

Coordinates are int32 *ticks*, whose size the caller chooses. A *position* is an int64 arc length in
ticks, counted through the whole batch. Integers add exactly, so no result for a stroke depends on
the strokes before it.
"""

from typing import NamedTuple

import tensorflow as tf

from tfbezier.geometry.tensor_ops import (
    argsort,
    compute_norm,
    concat_fields,
    find_true_indices,
    gather_fields,
    loop_while,
    segment_argmax,
    to_float,
    to_int,
)

PACKED_SPEC = {
    "points": tf.TensorSpec([None, None, 2], tf.float64),
    "roles": tf.TensorSpec([None, None], tf.int32),
    "lengths": tf.TensorSpec([None], tf.int32),
}


class PolylineBatch(NamedTuple):
    """P vertices in K strokes."""

    point: tf.Tensor  # int32 [2, P]
    direction: tf.Tensor  # float32 [2, P]: of the edge to the next vertex; zero at a stroke's end
    position: tf.Tensor  # int64 [P], strictly increasing
    stroke: tf.Tensor  # int32 [P]
    first: tf.Tensor  # int32 [K]: the first vertex of each stroke
    last: tf.Tensor  # int32 [K]
    is_closed: tf.Tensor  # bool [K]: whether the stroke ends where it starts

    @classmethod
    def from_points(cls, point: tf.Tensor, is_start: tf.Tensor) -> PolylineBatch:
        """Build a batch from int32 `point` [2, P] and flags [P] of the strokes' first points."""
        vertex_count = tf.size(is_start)
        first = find_true_indices(is_start)
        last = tf.concat([first, [vertex_count]], 0)[1:] - 1
        stroke = tf.cumsum(to_int(is_start)) - 1
        following = tf.minimum(tf.range(1, vertex_count + 1), tf.gather(last, stroke))
        edge = to_float(gather_fields(point, following) - point)
        edge_length = tf.maximum(tf.math.ceil(compute_norm(edge)), 1)
        position = tf.cumsum(tf.cast(edge_length, tf.int64), exclusive=True)
        is_closed = tf.reduce_all(gather_fields(point, last) == gather_fields(point, first), 0)
        return cls(point, edge / edge_length, position, stroke, first, last, is_closed)

    def get_position(self, vertex: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.position, vertex)

    def get_stroke_ends(self, vertex: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the first and the last vertex of the stroke of each `vertex`."""
        return gather_fields((self.first, self.last), tf.gather(self.stroke, vertex))

    def find_vertex(self, position: tf.Tensor, low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
        """Find the last vertex from `low` to `high` at or before `position`, by binary search."""

        def bisect(state: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
            candidate_count, vertex = state
            step = candidate_count // 2
            probe = tf.minimum(vertex + step, high)
            is_reached = self.get_position(probe) <= position
            return candidate_count - step, tf.where(is_reached, probe, vertex)

        candidate_count = tf.reduce_max(tf.pad(high - low, [[0, 1]])) + 1
        state = candidate_count, low + tf.zeros_like(position, tf.int32)
        return loop_while(lambda state: state[0] > 1, bisect, state)[1]

    def interpolate(self, vertex: tf.Tensor, distance: tf.Tensor, origin: tf.Tensor) -> tf.Tensor:
        """Return the float32 points `distance` ticks after `vertex`, relative to `origin`.

        `vertex` and `distance` are `[S, n]`, `origin` is int32 `[2, n]`, the result `[2, S, n]`.
        """
        point, direction = gather_fields((self.point, self.direction), vertex)
        return to_float(point - tf.expand_dims(origin, 1)) + direction * distance

    def evaluate(
        self, position: tf.Tensor, low: tf.Tensor, high: tf.Tensor, origin: tf.Tensor
    ) -> tf.Tensor:
        """As `interpolate`, for a `position` between the vertices `low` and `high`."""
        vertex = self.find_vertex(position, low, high)
        return self.interpolate(vertex, to_float(position - self.get_position(vertex)), origin)

    def compute_chords(self, vertex: tf.Tensor, window: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the chords `[2, R, n]` into and out of `vertex` `[n]`.

        Each spans the int64 arc length `window` `[R, n]`. They stop at the ends of an open stroke,
        and wrap around a closed one.
        """
        low, high = self.get_stroke_ends(vertex)
        position, start, end = map(self.get_position, (vertex, low, high))
        is_closed = tf.gather(self.is_closed, tf.gather(self.stroke, vertex))
        period = (end - start) * tf.cast(is_closed, tf.int64)
        before, after = position - window, position + window
        before = tf.maximum(tf.where(before < start, before + period, before), start)
        after = tf.minimum(tf.where(after > end, after - period, after), end)
        origin = gather_fields(self.point, vertex)
        points = self.evaluate(tf.concat([before, after], 0), low, high, origin)
        behind, ahead = tf.split(points, 2, axis=1)
        return -behind, ahead

    def compute_endpoint_distance(self) -> tf.Tensor:
        """Return float32 ticks [P] to the stroke's nearer end; half its length if it is closed."""
        ends = self.get_position(self.first), self.get_position(self.last), self.is_closed
        start, end, is_closed = gather_fields(ends, self.stroke)
        before, after = to_float(self.position - start), to_float(end - self.position)
        return tf.where(is_closed, (before + after) / 2, tf.minimum(before, after))

    def suppress_non_maxima(self, vertex: tf.Tensor, score: tf.Tensor, window: float) -> tf.Tensor:
        """Return the indices into ascending `vertex` with no higher `score` within `window`."""
        position, stroke = self.get_position(vertex), tf.gather(self.stroke, vertex)
        start = self.get_position(tf.gather(self.first, stroke))
        cell = tf.floor(to_float(position - start) / window)
        is_new = tf.not_equal(cell, _get_predecessors(cell, -1.0))
        is_new |= tf.not_equal(stroke, _get_predecessors(stroke, -1))
        best = segment_argmax(score, tf.cumsum(to_int(is_new)) - 1, tf.reduce_sum(to_int(is_new)))
        position, stroke, score = gather_fields((position, stroke, score), best)
        is_near = to_float(position - _get_predecessors(position, 0)) < window
        is_near &= tf.equal(stroke, _get_predecessors(stroke, -1))
        is_higher = score > _get_predecessors(score, 0.0)
        has_higher_successor = tf.pad(to_int(is_near & is_higher), [[0, 1]])[1:] > 0
        return tf.gather(best, find_true_indices(~(has_higher_successor | is_near & ~is_higher)))

    def cut_strokes(self, vertex: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Cut at `vertex`; return the first and the last vertex of each piece, in order."""
        low, high = self.get_stroke_ends(vertex)
        cuts = tf.gather(vertex, find_true_indices((vertex > low) & (vertex < high)))
        first, last = concat_fields((self.first, self.last), (cuts, cuts))
        return tf.gather(first, argsort(first)), tf.gather(last, argsort(last))


def _get_predecessors(values: tf.Tensor, first_value: float) -> tf.Tensor:
    return tf.concat([tf.constant([first_value], values.dtype), values], 0)[:-1]
