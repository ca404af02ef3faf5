"""A Transformer that runs on whole sequences, or one step at a time with a cache."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier.layers.transformer_stage import HEAD_SIZE, TransformerStage, get_head_count
from tfbezier.ops.network import normalize_rms


@keras.saving.register_keras_serializable("tfbezier")
class Transformer(keras.layers.Layer):
    """Stages of attention blocks with ALiBi position biases, followed by an RMS normalization.

    Call it on features [B, T, width], with `lengths` [B] for a bidirectional pass over padded
    sequences, or without for a causal one. No weight depends on T.

    Args:
        width: The size of a step's features.
        depth: The number of blocks in a stage. They share the stage's keys and values.
        stages: The number of stages.
        key_value_heads: It must divide the number of query heads, `ceil(width / 40)`.
    """

    def __init__(
        self, width: int, depth: int, stages: int = 1, key_value_heads: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.width, self.depth, self.stages = width, depth, stages
        self.key_value_heads = key_value_heads
        self.stage_layers = [
            TransformerStage(width, depth, key_value_heads, name=f"stage_{i}")
            for i in range(stages)
        ]

    def build(self, inputs_shape: Any) -> None:
        for stage in self.stage_layers:
            stage.build((None, self.width))

    def call(self, inputs: tf.Tensor, lengths: tf.Tensor | None = None) -> tf.Tensor:
        shape = tf.shape(inputs)
        steps = tf.range(shape[1])
        offsets = tf.expand_dims(steps, 1) - steps
        if lengths is None:
            bias = self._compute_bias(offsets, offsets < 0)
        else:
            is_padding = tf.cast(steps >= tf.reshape(lengths, [-1, 1, 1, 1]), tf.float32)
            bias = self._compute_bias(tf.abs(offsets)) - 1e9 * is_padding
        x = tf.reshape(inputs, [-1, self.width])
        for stage in self.stage_layers:
            x, _ = stage(x, bias)
        return tf.reshape(normalize_rms(x), [shape[0], shape[1], self.width])

    def get_initial_cache(self, batch_size: tf.Tensor | int) -> list[tf.Tensor]:
        """Return each stage's keys and values before the first `decode_step`.

        TFLite mishandles empty tensors, so the cache starts with one masked entry.
        """
        return [tf.zeros([batch_size, self.key_value_heads, 1, HEAD_SIZE])] * (2 * self.stages)

    def decode_step(
        self, inputs: tf.Tensor, cache: Sequence[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return the causal output for one more step `inputs` [B, width], and the longer cache."""
        length = tf.shape(cache[0])[2]
        offsets = tf.expand_dims(length - tf.range(length + 1), 0)
        bias, next_cache = self._compute_bias(offsets, offsets >= length), []
        for i, stage in enumerate(self.stage_layers):
            inputs, keys_and_values = stage(inputs, bias, cache[2 * i : 2 * i + 2])
            next_cache += keys_and_values
        return normalize_rms(inputs), next_cache

    def _compute_bias(self, distances: tf.Tensor, is_masked: tf.Tensor | None = None) -> tf.Tensor:
        """Return the bias [1, groups, T * heads in a group, S] for `distances` [T, S]."""
        slopes = -0.5 * 6.0 ** -np.arange(get_head_count(self.width), dtype=np.float32)
        slopes = slopes.reshape(self.key_value_heads, 1, -1, 1)
        bias = tf.expand_dims(tf.cast(distances, tf.float32), 1) * slopes
        if is_masked is not None:
            bias -= 1e9 * tf.expand_dims(tf.cast(is_masked, tf.float32), 1)
        return tf.reshape(bias, [1, self.key_value_heads, -1, tf.shape(distances)[1]])

    def compute_output_shape(self, inputs_shape: Any) -> Any:
        return inputs_shape

    def get_config(self) -> dict[str, Any]:
        names = ("width", "depth", "stages", "key_value_heads")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
