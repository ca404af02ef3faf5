"""Stroke mode: one token for each curve of degree 9."""

import tensorflow as tf

from tfbezier.sketch import END, HANDLE, START
from tfbezier.tokenizers.base import CENTER, Tokenizer, shift_columns, stack_features

DEGREE = 9
FEATURE_ORIGIN = [CENTER] * 2 + [0.0] * 2 * DEGREE
FEATURE_SCALE = 50.0


class StrokeTokenizer(Tokenizer):
    """A token is the stop bit b, the start location v, and the other control points minus v."""

    start_token = [0.0, *FEATURE_ORIGIN]
    feature_count = len(FEATURE_ORIGIN)

    @staticmethod
    def extract_features(tokens: tf.Tensor) -> tf.Tensor:
        """Return the scaled coordinates [..., 20] of `tokens`."""
        coordinates = tf.split(tokens, [1, len(FEATURE_ORIGIN)], axis=-1)[1]
        return (coordinates - FEATURE_ORIGIN) / FEATURE_SCALE

    def _encode_points(
        self, points: tf.Tensor, roles: tf.Tensor, is_end: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        offsets = [shift_columns(points, -i) - points for i in range(1, DEGREE + 1)]
        is_last = shift_columns(tf.cast(is_end, tf.int32), -DEGREE - 1)
        return stack_features(is_last, points, *offsets), roles == START

    def _decode_tokens(self, tokens: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        shape = tf.shape(tokens)
        points = tf.reshape(tokens[:, :, 1:], [shape[0], shape[1], DEGREE + 1, 2])
        points += points[:, :, :1] * tf.constant([[0.0]] + [[1.0]] * DEGREE)
        return points, tf.constant([[[START] + [HANDLE] * (DEGREE - 1) + [END]]])
