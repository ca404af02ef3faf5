"""Waypoint and control-point mode: SketchRNN's 5-tuples (Eq. 10 and Appendix B)."""

from typing import NamedTuple, Self

import tensorflow as tf

from tfbezier.sketch import END, HANDLE, PADDING, START
from tfbezier.tokenizers.base import (
    CENTER,
    Tokenizer,
    find_stroke_starts,
    shift_columns,
    stack_features,
)

OFFSET_SCALE = 35.0
"""About the standard deviation of the offsets in simplified Quick, Draw! drawings."""


class PointToken(NamedTuple):
    """The parts of a token, each [..., 1] or [..., 2]. The first four make the 5-tuple."""

    is_last: tf.Tensor  # The sketch has ended, and this token has no point.
    pen_down: tf.Tensor  # The stroke continues after this point.
    pen_up: tf.Tensor  # The stroke ends at this point.
    offset: tf.Tensor
    point: tf.Tensor
    point_index: tf.Tensor  # Within the stroke.

    @classmethod
    def from_tensor(cls, tokens: tf.Tensor) -> Self:
        """Split `tokens` [..., 8]."""
        return cls(*tf.split(tokens, [1, 1, 1, 2, 2, 1], axis=-1))


class PointTokenizer(Tokenizer):
    """One token of 8 values for each point; see `PointToken`.

    Args:
        degree: The highest degree of a decoded curve. 1 gives a polyline.
    """

    start_token = [0.0, 0, 1, 0, 0, CENTER, CENTER, 0]
    feature_count = 5

    def __init__(self, degree: int) -> None:
        self.degree = degree

    @staticmethod
    def extract_features(tokens: tf.Tensor) -> tf.Tensor:
        """Return the scaled 5-tuples [..., 5] of `tokens`."""
        t = PointToken.from_tensor(tokens)
        return tf.concat([t.offset / OFFSET_SCALE, t.pen_down, t.pen_up, t.is_last], axis=-1)

    def _encode_points(
        self, points: tf.Tensor, roles: tf.Tensor, is_end: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        is_point, pen_down = roles != PADDING, shift_columns(roles, -1) > START
        offset = points - shift_columns(points, 1, CENTER)
        offset = tf.where(tf.expand_dims(is_point, 2), offset, 0.0)
        point_index = tf.range(tf.shape(roles)[1]) - find_stroke_starts(roles)[1]
        tokens = stack_features(is_end, pen_down, is_point & ~pen_down, offset, points, point_index)
        return tokens, is_point | is_end

    def _decode_tokens(self, tokens: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        token = PointToken.from_tensor(tokens)
        is_point = tf.cast(tf.expand_dims(mask, 2) & (token.is_last < 0.5), tf.int32)
        index = tf.cast(token.point_index, tf.int32)
        ends_stroke = (token.pen_up > 0.5) | (shift_columns(is_point, -1) < 1)
        ends_curve = ends_stroke | (index % self.degree < 1)
        roles = tf.where(index < 1, START, tf.where(ends_curve, END, HANDLE))
        return tf.expand_dims(token.point, 2), roles * is_point
