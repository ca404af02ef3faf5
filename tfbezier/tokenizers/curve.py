"""Curve mode: one token for each pen move, line, quadratic or cubic."""

import math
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

MOVE, LINE, QUADRATIC, CUBIC, STOP = range(5)
"""Kinds of token. A curve's kind is its degree."""

_MIN_SMOOTH_COSINE = math.cos(math.radians(5.5))
_ROLES_BY_KIND = [
    [PADDING, PADDING, START],
    [PADDING, PADDING, END],
    [PADDING, HANDLE, END],
    [HANDLE, HANDLE, END],
    [PADDING, PADDING, PADDING],
]


class CurveToken(NamedTuple):
    """The parts of a token, each [..., 1] or [..., 2]. Points are absolute.

    A quadratic has its one handle twice; lines and moves have their midpoint for both.
    """

    is_last: tf.Tensor
    kind: tf.Tensor
    smooth: tf.Tensor  # 1 if the curve starts in the direction in which the previous one ended.
    step: tf.Tensor
    stroke: tf.Tensor
    begin: tf.Tensor
    handle1: tf.Tensor
    handle2: tf.Tensor
    end: tf.Tensor
    stroke_start: tf.Tensor

    @classmethod
    def from_tensor(cls, tokens: tf.Tensor) -> Self:
        """Split `tokens` [..., 15]."""
        return cls(*tf.split(tokens, [1] * 5 + [2] * 5, axis=-1))


def compute_direction(vector: tf.Tensor) -> tf.Tensor:
    """Return `vector` [..., 2] at unit length, or the x axis where it is zero."""
    vector += [1e-5, 0.0]
    return vector * tf.math.rsqrt(tf.reduce_sum(vector * vector, -1, keepdims=True) + 1e-20)


class CurveTokenizer(Tokenizer):
    """Tokens of 15 values for curves of degree 1 to 3; see `CurveToken`."""

    start_token = [0.0, STOP, 0, 0, 0] + [CENTER] * 10

    def _encode_points(
        self, points: tf.Tensor, roles: tf.Tensor, is_end: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        back1, back2, back3 = (shift_columns(points, offset, CENTER) for offset in (1, 2, 3))
        has_handle = shift_columns(roles, 1) == HANDLE
        is_cubic = has_handle & (shift_columns(roles, 2) == HANDLE)
        degree = 1 + tf.cast(has_handle, tf.int32) + tf.cast(is_cubic, tf.int32)
        kind = tf.where(is_end, STOP, tf.where(roles == START, MOVE, degree))
        has_handle, is_cubic = tf.expand_dims(has_handle, 2), tf.expand_dims(is_cubic, 2)
        begin = tf.where(is_cubic, back3, tf.where(has_handle, back2, back1))
        handle2 = tf.where(has_handle, back1, (begin + points) / 2)
        handle1 = tf.where(is_cubic, back2, handle2)
        join_index = tf.maximum(tf.range(tf.shape(roles)[1]) - degree, 0)
        tangent = tf.gather(compute_direction(points - handle2), join_index, batch_dims=1)
        cosine = tf.reduce_sum(tangent * compute_direction(handle1 - begin), 2)
        follows_curve = (roles == END) & (tf.gather(roles, join_index, batch_dims=1) == END)
        smooth = follows_curve & (cosine > _MIN_SMOOTH_COSINE)
        is_token = (roles == START) | (roles == END) | is_end
        step = tf.cumsum(tf.cast(is_token, tf.int32), axis=1)
        stroke, start_index = find_stroke_starts(roles)
        geometry = begin, handle1, handle2, points, tf.gather(points, start_index, batch_dims=1)
        return stack_features(is_end, kind, smooth, step, stroke, *geometry), is_token

    def _decode_tokens(self, tokens: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        token = CurveToken.from_tensor(tokens)
        roles = tf.gather(_ROLES_BY_KIND, tf.cast(tf.squeeze(token.kind, 2), tf.int32))
        return tf.stack([token.handle1, token.handle2, token.end], axis=2), roles
