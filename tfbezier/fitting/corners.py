"""Corner detection. Lengths are in tolerances, so a corner is a corner at that scale."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.fitting.packed import TICKS
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_angle,
    compute_norm,
    count_indices,
    find_true_indices,
    gather_fields,
    to_float,
)

TURN_WINDOW = 1.5
"""A turn is the angle between the chords over this arc length before and after a vertex."""
MIN_TURN = math.radians(40)
"""The minimum turn of a corner, both at `TURN_WINDOW` and at twice that."""
SHARP_TURN = math.radians(110)
ARM_LENGTH_PER_RADIAN = 12.5
"""A required corner has straight arms of this length for each radian below `SHARP_TURN`.

With shorter arms, the vertex could belong to a circle that was simplified at the tolerance.
"""
MAX_ARM_TURN = math.radians(15)
"""How much further straight arms may turn in the corner's direction."""
SHORT_EDGE_TURN, LONG_EDGE_TURN = math.radians(45), math.radians(80)
"""The turn from which a join may have an angle: next to a short edge, and elsewhere."""
SHORT_EDGE_LENGTH = 2.5


class Corners(NamedTuple):
    """The corners of a `PolylineBatch` with P vertices."""

    required: tf.Tensor  # int32: the vertices at which curves must join
    is_allowed: tf.Tensor  # bool [P]: whether a join at the vertex may have an angle
    turn: tf.Tensor  # float32 [P]: the unsigned turn in radians


def find_corners(polylines: PolylineBatch) -> Corners:
    """Classify every vertex by the rules for corners in docs/fitting.md."""
    window, vertex_count = round(TURN_WINDOW * TICKS), tf.size(polylines.position)
    endpoint_distance = polylines.compute_endpoint_distance()
    incoming, outgoing = polylines.compute_chords(
        tf.range(vertex_count), np.array([[window]], np.int64)
    )
    signed_turn = compute_angle(incoming, outgoing)[0]
    # Where the pen jitters in place, the chords are short and their angle is noise.
    is_reliable = (compute_norm(incoming) + compute_norm(outgoing))[0] >= 1.4 * window
    all_turns = tf.abs(signed_turn) * to_float(is_reliable & (endpoint_distance >= window))

    vertex = find_true_indices(all_turns >= MIN_TURN)
    incoming, outgoing, signed_turn, endpoint_distance = gather_fields(
        (incoming, outgoing, signed_turn, endpoint_distance), vertex
    )
    turn = tf.abs(signed_turn)
    arm_length = tf.maximum((SHARP_TURN - turn) * ARM_LENGTH_PER_RADIAN, TURN_WINDOW) * TICKS
    far_window = tf.pad([arm_length], [[1, 0], [0, 0]], constant_values=2 * window)
    far_incoming, far_outgoing = polylines.compute_chords(vertex, tf.cast(far_window, tf.int64))
    additional_turn = compute_angle(far_incoming, incoming) + compute_angle(outgoing, far_outgoing)
    additional_turn *= signed_turn / turn
    is_persistent = turn + additional_turn[0] >= MIN_TURN
    is_straight = additional_turn[1] <= MAX_ARM_TURN
    is_required = is_persistent & is_straight & (endpoint_distance >= 0.7 * arm_length)
    maxima = polylines.suppress_non_maxima(vertex, turn, window)
    required = tf.gather(maxima, find_true_indices(tf.gather(is_required, maxima)))

    position = polylines.get_position(vertex)
    before = position - polylines.get_position(tf.maximum(vertex - 1, 0))
    after = polylines.get_position(tf.minimum(vertex + 1, vertex_count - 1)) - position
    has_short_edge = to_float(tf.minimum(before, after)) < SHORT_EDGE_LENGTH * TICKS
    is_allowed = is_persistent & (turn >= tf.where(has_short_edge, SHORT_EDGE_TURN, LONG_EDGE_TURN))
    allowed = tf.gather(vertex, find_true_indices(is_allowed))
    return Corners(tf.gather(vertex, required), count_indices(allowed, vertex_count) > 0, all_turns)
