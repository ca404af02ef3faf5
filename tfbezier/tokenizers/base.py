"""What all tokenizers share."""

from abc import ABC, abstractmethod

import tensorflow as tf

from tfbezier.sketch import CANVAS, PADDING, START

CENTER = CANVAS / 2


class Tokenizer(ABC):
    """Converts packed curves on the 255 canvas to tokens [B, T, token_size], and back."""

    start_token: list[float]
    """The input of the first decoding step."""

    @property
    def token_size(self) -> int:
        """The number of values in a token."""
        return len(self.start_token)

    def encode(
        self, points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor, finished: bool = True
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Tokenize packed curves. It converts to TFLite, and works in `tf.data.Dataset.map`.

        Args:
            points: Control points, [B, N, 2].
            roles: The role of each point, int32 [B, N].
            lengths: The number of points in each row, int32 [B].
            finished: End each row with a token that ends the sketch.

        Returns:
            Tokens, float32 [B, T, token_size] with zeros as padding, and their counts, int32 [B].
        """
        # The extra column holds the token that ends the sketch.
        mask = tf.sequence_mask(lengths, tf.shape(roles)[1] + 1)
        roles = tf.where(mask, tf.pad(roles, [[0, 0], [0, 1]]), PADDING)
        points = tf.pad(tf.cast(points, tf.float32), [[0, 0], [0, 1], [0, 0]])
        points = tf.where(tf.expand_dims(mask, 2), points, CENTER)
        is_end = tf.equal(tf.range(tf.shape(roles)[1]), tf.expand_dims(lengths, 1))
        tokens, is_token = self._encode_points(points, roles, is_end & finished)
        (tokens,), counts = compact_rows([tokens], is_token)
        return tf.reshape(tokens, [-1, tf.shape(tokens)[1], self.token_size]), counts

    def decode(self, tokens: tf.Tensor, mask: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return "points", "roles" and "lengths" for the tokens where `mask` [B, T] is true."""
        points, roles = self._decode_tokens(tokens, mask)
        batch_size = tf.shape(tokens)[0]
        points = tf.reshape(points, [batch_size, -1, 2])
        roles = tf.reshape(roles * tf.expand_dims(tf.cast(mask, tf.int32), 2), [batch_size, -1])
        (points, roles), lengths = compact_rows([points, roles], roles > 0)
        return {"points": points, "roles": roles, "lengths": lengths}

    @abstractmethod
    def _encode_points(
        self, points: tf.Tensor, roles: tf.Tensor, is_end: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return a token for each point [B, N, token_size], and a mask [B, N] of the real ones.

        `is_end` [B, N] marks the index after a finished sketch's last point.
        """

    @abstractmethod
    def _decode_tokens(self, tokens: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each token's points [B, T, K, 2] and roles [B, T, K], PADDING where unused."""


def compact_rows(tensors: list[tf.Tensor], mask: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Move the entries where `mask` [B, N] is true to the front of each row, and count them."""
    flags = tf.cast(mask, tf.int32)
    counts = tf.reduce_sum(flags, axis=1)
    # top_k keeps ties in order, and is the only sort that TFLite has.
    flags, order = tf.math.top_k(flags, tf.maximum(tf.reduce_max(counts), 1))
    compacted = []
    for tensor in tensors:
        factor = tf.cast(
            tf.expand_dims(flags, 2) if tensor.shape.rank == 3 else flags, tensor.dtype
        )
        compacted.append(tf.gather(tensor, order, batch_dims=1) * factor)
    return compacted, counts


def shift_columns(x: tf.Tensor, offset: int, fill_value: float = 0) -> tf.Tensor:
    """Shift `x` [B, N, ...] to the right by `offset`, or to the left if it is negative."""
    padding = [[0, 0], [max(offset, 0), max(-offset, 0)]] + [[0, 0]] * (x.shape.rank - 2)
    padded = tf.pad(x, padding, constant_values=fill_value)
    return padded[:, :-offset] if offset > 0 else padded[:, -offset:]


def find_stroke_starts(roles: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return for each point [B, N] the number of strokes so far, and its stroke's first index."""
    is_start = tf.cast(tf.equal(roles, START), tf.int32)
    stroke_counts = tf.cumsum(is_start, axis=1)
    start_indices = tf.math.top_k(is_start, tf.shape(roles)[1]).indices
    return stroke_counts, tf.gather(start_indices, tf.maximum(stroke_counts - 1, 0), batch_dims=1)


def stack_features(*parts: tf.Tensor) -> tf.Tensor:
    """Concatenate tensors [B, N] and [B, N, k] of any type as float32 [B, N, total]."""
    floats = [tf.cast(part, tf.float32) for part in parts]
    return tf.concat([x if x.shape.rank == 3 else tf.expand_dims(x, 2) for x in floats], axis=2)
