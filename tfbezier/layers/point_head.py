"""The output head of the waypoint and control-point modes."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.gaussian_mixture_head import GaussianMixtureHead
from tfbezier.ops.network import create_dense
from tfbezier.ops.random import sample_categorical
from tfbezier.tokenizers.point import OFFSET_SCALE, PointToken


class PointHead(keras.layers.Layer):
    """Predicts 5-tuples: a correlated bivariate mixture and three pen states (Appendix B)."""

    noise_size = 4

    def __init__(self, components: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pen_dense = create_dense(3, "output_pen", 0.05)
        self.mixture = GaussianMixtureHead(components, name="mixture")

    def build(self, hidden_shape: Any) -> None:
        self.pen_dense.build(hidden_shape)
        self.mixture.build(hidden_shape)

    def call(self, hidden: tf.Tensor, previous_tokens: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """Return the log probability [N] of `tokens` [N, 8]."""
        pen_loss = tf.nn.softmax_cross_entropy_with_logits(tokens[:, :3], self.pen_dense(hidden))
        offset = PointToken.from_tensor(tokens).offset / OFFSET_SCALE
        distribution = self.mixture.get_distribution(self.mixture(hidden))
        return (1 - tokens[:, 0]) * distribution.log_prob(offset) - pen_loss

    def sample_token(
        self,
        hidden: tf.Tensor,
        previous_tokens: tf.Tensor,
        noise: tf.Tensor,
        temperature: tf.Tensor,
        starts_stroke: tf.Tensor,
    ) -> tf.Tensor:
        """Return the next token [N, 8]."""
        previous = PointToken.from_tensor(previous_tokens)
        # Magenta applies the temperature to these logits too, and then few samples ever end.
        logits = self.pen_dense(hidden) - starts_stroke * [1e9, 0.0, 0.0]
        pen = sample_categorical(logits, noise[:, :1])
        offset = self.mixture.sample(self.mixture(hidden), noise[:, 1:], temperature) * OFFSET_SCALE
        point_index = (previous.point_index + 1) * previous.pen_down
        return tf.concat([pen, offset, previous.point + offset, point_index], axis=1)
