"""The output head of stroke mode."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.gaussian_mixture_head import GaussianMixtureHead
from tfbezier.ops.network import create_dense
from tfbezier.tokenizers.stroke import FEATURE_ORIGIN, FEATURE_SCALE, StrokeTokenizer


class StrokeHead(keras.layers.Layer):
    """Predicts a curve and its start from a diagonal mixture, and a stop bit (Eq. 11)."""

    noise_size = 2 + StrokeTokenizer.feature_count

    def __init__(self, components: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stop_dense = create_dense(1, "output_stop", 0.05)
        self.mixture = GaussianMixtureHead(
            components, StrokeTokenizer.feature_count, correlated=False, name="mixture"
        )

    def build(self, hidden_shape: Any) -> None:
        self.stop_dense.build(hidden_shape)
        self.mixture.build(hidden_shape)

    def call(self, hidden: tf.Tensor, previous_tokens: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """Return the log probability [N] of `tokens`: the first two terms of Eq. 12, negated."""
        logits = self.stop_dense(hidden)[:, 0]
        stop_loss = tf.nn.sigmoid_cross_entropy_with_logits(tokens[:, 0], logits)
        distribution = self.mixture.get_distribution(self.mixture(hidden))
        return distribution.log_prob(StrokeTokenizer.extract_features(tokens)) - stop_loss

    def sample_token(
        self,
        hidden: tf.Tensor,
        previous_tokens: tf.Tensor,
        noise: tf.Tensor,
        temperature: tf.Tensor,
        starts_stroke: tf.Tensor,
    ) -> tf.Tensor:
        """Return the next token [N, 21]. Every token starts a stroke."""
        stop = tf.cast(noise[:, :1] < tf.sigmoid(self.stop_dense(hidden)), tf.float32)
        features = self.mixture.sample(self.mixture(hidden), noise[:, 1:], temperature)
        return tf.concat([stop, features * FEATURE_SCALE + FEATURE_ORIGIN], axis=1)
