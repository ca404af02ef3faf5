"""Transformer blocks that share their keys and values."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfbezier.ops.network import create_dense, normalize_rms

HEAD_SIZE = 48
_LOGIT_SCALE = 1.5 / math.sqrt(HEAD_SIZE)


def get_head_count(width: int) -> int:
    """Return the number of query heads of a stage of `width`."""
    return math.ceil(width / 40)


class TransformerStage(keras.layers.Layer):
    """A feed-forward layer, one projection to keys and values, and `depth` blocks that share them.

    Sharing, with grouped-query attention, keeps small the cache that each decoding step copies.
    Blocks are pre-norm; queries, keys and values are normalized; the activation is a squared ReLU.
    """

    def __init__(self, width: int, depth: int, key_value_heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.key_value_heads = width, key_value_heads
        self.query_size = get_head_count(width) * HEAD_SIZE
        linear = {"use_bias": False}
        self.key_value_dense = create_dense(2 * key_value_heads * HEAD_SIZE, "key_value", **linear)
        self.query_layers, self.attention_output_layers = [], []
        for i in range(depth):
            self.query_layers.append(create_dense(self.query_size, f"query_{i}", 1, **linear))
            output_dense = create_dense(width, f"attention_output_{i}", 0.1, **linear)
            self.attention_output_layers.append(output_dense)
        self.ffn_up_layers, self.ffn_down_layers = [], []
        for i in range(depth + 1):
            self.ffn_up_layers.append(create_dense(3 * width, f"ffn_up_{i}", activation="relu"))
            self.ffn_down_layers.append(create_dense(width, f"ffn_down_{i}", 0.1, **linear))

    def build(self, inputs_shape: Any) -> None:
        for dense in (self.key_value_dense, *self.query_layers, *self.ffn_up_layers):
            dense.build((None, self.width))
        for dense in self.attention_output_layers:
            dense.build((None, self.query_size))
        for dense in self.ffn_down_layers:
            dense.build((None, 3 * self.width))

    def call(
        self, inputs: tf.Tensor, bias: tf.Tensor, cache: Sequence[tf.Tensor] = ()
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return the outputs, and the keys and values [B, groups, S, HEAD_SIZE].

        Args:
            inputs: T steps of B sequences, [B * T, width].
            bias: Added to the attention logits, [B or 1, groups, T * heads in a group, S].
            cache: The keys and values of earlier steps. With a cache, T is 1.
        """
        step_count = 1 if cache else tf.shape(bias)[3]
        x = self._apply_ffn(0, inputs)
        parts = tf.split(self.key_value_dense(normalize_rms(x)), 2, axis=1)
        keys, values = (normalize_rms(self._split_groups(part, step_count)) for part in parts)
        keys *= _LOGIT_SCALE
        if cache:
            keys, values = (tf.concat(pair, axis=2) for pair in zip(cache, (keys, values)))
        for i, query_dense in enumerate(self.query_layers):
            queries = normalize_rms(self._split_groups(query_dense(normalize_rms(x)), step_count))
            context = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True) + bias) @ values
            x += self.attention_output_layers[i](self._merge_groups(context, step_count))
            x = self._apply_ffn(i + 1, x)
        return x, [keys, values]

    def _apply_ffn(self, index: int, x: tf.Tensor) -> tf.Tensor:
        hidden = self.ffn_up_layers[index](normalize_rms(x))
        return x + self.ffn_down_layers[index](tf.square(hidden))

    def _split_groups(self, x: tf.Tensor, step_count: tf.Tensor | int) -> tf.Tensor:
        """Convert [B * T, groups * heads * HEAD_SIZE] to [B, groups, T * heads, HEAD_SIZE]."""
        groups, group_size = self.key_value_heads, x.shape[1] // self.key_value_heads
        if groups > 1 and tf.is_tensor(step_count):
            x = tf.transpose(tf.reshape(x, [-1, step_count, groups, group_size]), [0, 2, 1, 3])
        return tf.reshape(x, [-1, groups, step_count * (group_size // HEAD_SIZE), HEAD_SIZE])

    def _merge_groups(self, x: tf.Tensor, step_count: tf.Tensor | int) -> tf.Tensor:
        groups, group_size = self.key_value_heads, self.query_size // self.key_value_heads
        if groups > 1 and tf.is_tensor(step_count):
            x = tf.transpose(tf.reshape(x, [-1, groups, step_count, group_size]), [0, 2, 1, 3])
        return tf.reshape(x, [-1, self.query_size])
