"""The paper's own encoding: strokes split into pieces, one curve each, with no error bound.

The paper gives its two splitting rules (section 4.1) without thresholds. Ours are in pixels of the
255 canvas. Everything here converts to TFLite builtin ops.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfbezier.errors import Error
from tfbezier.fitting.graph import TENSORFLOW_OPS
from tfbezier.fitting.packed import flatten_rows, pack_rows
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.geometry.tensor_ops import (
    compute_angle,
    count_indices,
    expand_row_lengths,
    find_true_indices,
    gather_fields,
    to_float,
    to_int,
)
from tfbezier.models.encoder import BezierEncoder
from tfbezier.sketch import END, HANDLE, START

MAX_PIECE_LENGTH = 320.0
SHARP_TURN, TURN_WINDOW = math.radians(80), 4.0
"""A sharp bend has this angle between the chords over this arc length before and after it."""
MIN_DEGREE = 3
SMOOTHNESS = 1e-3
"""β. A generator learns these control points, so they must stay close to their curves."""
TICKS_PER_PIXEL = 4096


class Pieces(NamedTuple):
    """n pieces of strokes."""

    points: tf.Tensor  # float32 [n, sample_count, 2], at equal steps of arc length
    row: tf.Tensor  # int32 [n]: the sketch
    start: tf.Tensor  # int64 [n]: positions in `polylines`
    end: tf.Tensor
    polylines: PolylineBatch


def split_strokes(
    points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor, sample_count: int
) -> Pieces:
    """Split packed sketches into pieces of limited length, with at most one sharp bend inside."""
    x, y, is_start, row, *_ = flatten_rows(TENSORFLOW_OPS, points, roles, lengths)
    ticks = to_int(tf.round(tf.stack([x, y]) * TICKS_PER_PIXEL))
    polylines = PolylineBatch.from_points(ticks, is_start)

    window = round(TURN_WINDOW * TICKS_PER_PIXEL)
    vertex = find_true_indices(polylines.compute_endpoint_distance() >= window)
    turn = tf.abs(
        compute_angle(*polylines.compute_chords(vertex, np.array([[window]], np.int64)))[0]
    )
    vertex, turn = gather_fields((vertex, turn), find_true_indices(turn >= SHARP_TURN))
    bends = tf.gather(vertex, polylines.suppress_non_maxima(vertex, turn, window))
    bend_counts = count_indices(tf.gather(polylines.stroke, bends), tf.size(polylines.first))
    is_cut = expand_row_lengths(bend_counts)[1] % 2 == 1
    first, last = polylines.cut_strokes(tf.gather(bends, find_true_indices(is_cut)))

    length = to_float(polylines.get_position(last) - polylines.get_position(first))
    counts = tf.maximum(tf.math.ceil(length / (MAX_PIECE_LENGTH * TICKS_PER_PIXEL)), 1)
    index, rank = expand_row_lengths(to_int(counts))
    first, last, step = gather_fields((first, last, length / counts), index)
    fractions = to_float(rank) + np.linspace(0, 1, sample_count, dtype=np.float32)[:, None]
    position = polylines.get_position(first) + tf.cast(tf.round(fractions * step), tf.int64)
    samples = polylines.evaluate(position, first, last, np.zeros((2, 1), np.int32))
    samples = tf.transpose(samples / TICKS_PER_PIXEL)
    return Pieces(samples, tf.gather(row, first), position[0], position[-1], polylines)


def encode_pieces(
    encoder: BezierEncoder,
    points: tf.Tensor,
    roles: tf.Tensor,
    lengths: tf.Tensor,
    degree: int | None,
) -> dict[str, tf.Tensor]:
    """Split packed sketches on the 255 canvas by the paper's rules, and encode each piece.

    Each piece becomes a stroke of one curve: of `degree`, or with None of the lowest degree from 3
    up that is within L_tolerance. Input and output are packed as for `fit_packed`.
    """
    if degree is None:
        degrees = range(max(MIN_DEGREE, encoder.min_degree), encoder.max_degree + 1)
    elif degree in encoder.degrees:
        degrees = range(degree, degree + 1)
    else:
        raise Error(
            f"the encoder has degrees {encoder.min_degree} to {encoder.max_degree}, not {degree}"
        )
    pieces = split_strokes(points, roles, lengths, encoder.samples)
    # A placeholder piece keeps the batch from being empty, which LiteRT's matrix product rejects.
    outputs = encoder.infer(tf.pad(pieces.points, [[0, 1], [0, 0], [0, 0]]), SMOOTHNESS)
    chosen_degree = tf.clip_by_value(outputs["degree"][:-1], degrees[0], degrees[-1])
    piece, slot = expand_row_lengths(chosen_degree + 1)
    chosen_degree = tf.gather(chosen_degree, piece)
    # The control points of all degrees are concatenated for each piece.
    offsets = np.cumsum([0, *(n + 1 for n in degrees)], dtype=np.int32)
    index = piece * offsets[-1] + tf.gather(offsets, chosen_degree - degrees[0]) + slot
    controls = tf.reshape(tf.concat([outputs[f"controls_{n}"] for n in degrees], 1), [-1, 2])
    x, y = (tf.cast(tf.gather(controls[:, axis], index), points.dtype) for axis in (0, 1))
    roles = tf.where(slot == 0, START, tf.where(slot == chosen_degree, END, HANDLE))
    return pack_rows(TENSORFLOW_OPS, x, y, roles, tf.gather(pieces.row, piece), tf.size(lengths))
