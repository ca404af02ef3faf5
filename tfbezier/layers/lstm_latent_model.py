"""The encoder, the prior and the latent losses of the LSTM modes."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.sketch_lstm import SketchLSTM
from tfbezier.ops.network import compute_kl_divergence, create_dense
from tfbezier.ops.random import sample_normal
from tfbezier.tokenizers.point import PointTokenizer
from tfbezier.tokenizers.stroke import StrokeTokenizer


class LSTMLatentModel(keras.layers.Layer):
    """A bidirectional LSTM encoder, and a diagonal Gaussian prior fitted to its outputs.

    Under the KL term's floor nothing holds z to N(0, I), and after a short run it lies far from it.
    """

    def __init__(
        self,
        tokenizer: PointTokenizer | StrokeTokenizer,
        units: int,
        latent: int,
        dropout: float,
        kl_weight: float,
        kl_floor: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.tokenizer, self.latent = tokenizer, latent
        self.kl_weight, self.kl_floor = kl_weight, kl_floor
        self.forward_lstm = SketchLSTM(units, tokenizer.feature_count, dropout, name="forward")
        self.backward_lstm = SketchLSTM(units, tokenizer.feature_count, dropout, name="backward")
        self.posterior_dense = create_dense(2 * latent, "posterior")

    def build(self, conditioning_shape: Any) -> None:
        self.forward_lstm.build()
        self.backward_lstm.build()
        self.posterior_dense.build((None, 2 * self.forward_lstm.units))
        self.prior_mean = self.add_weight((self.latent,), "zeros", name="prior_mean")
        self.prior_log_scale = self.add_weight((self.latent,), "zeros", name="prior_log_scale")

    def call(
        self, conditioning: tf.Tensor, batch: dict[str, tf.Tensor], training: bool = False
    ) -> dict[str, tf.Tensor]:
        """The loss is Eq. 12's KL term, with SketchRNN's floor and annealed weight.

        Magenta's weight closes its gap by exp(-5) in 100,000 steps; here that spans the run. In
        training, the prior's negative log likelihood is added. It does not affect the encoder.
        """
        seed = batch["seed"]
        mean, log_variance = self.compute_posterior(
            batch["tokens"], batch["lengths"], seed + 1 if training else None
        )
        z = mean + tf.exp(log_variance / 2) * sample_normal(seed, self.latent)
        kl = compute_kl_divergence(mean, log_variance)
        weight = self.kl_weight - (self.kl_weight - 0.01) * tf.exp(-5 * batch["progress"])
        loss = weight * tf.maximum(kl / self.latent, self.kl_floor)
        if training:
            standardized = (tf.stop_gradient(z) - self.prior_mean) * tf.exp(-self.prior_log_scale)
            loss += tf.reduce_mean(standardized**2 / 2 + self.prior_log_scale, axis=1)
        return {"z": z, "has_latent": tf.ones_like(kl), "kl": kl, "loss": loss}

    def compute_posterior(
        self, tokens: tf.Tensor, lengths: tf.Tensor, seed: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the mean and log variance [B, latent] of z. `seed` [B] enables dropout."""
        features = self.tokenizer.extract_features(tokens)
        backward_features = tf.reverse_sequence(features, lengths, seq_axis=1)
        backward_seed = None if seed is None else seed + 1
        states = [
            self.forward_lstm.encode_sequence(features, lengths, seed),
            self.backward_lstm.encode_sequence(backward_features, lengths, backward_seed),
        ]
        mean, log_variance = tf.split(self.posterior_dense(tf.concat(states, axis=1)), 2, axis=1)
        return mean, log_variance - 1

    def prepare_sampling(
        self,
        conditioning: tf.Tensor,
        seed: tf.Tensor,
        temperature: tf.Tensor,
        z: tf.Tensor,
        has_latent: tf.Tensor,
        has_prompt: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return z (the prior's where none is given), `has_latent` and the steps' temperature."""
        noise = tf.sqrt(temperature) * sample_normal(seed, self.latent)
        z_prior = self.prior_mean.value + tf.exp(self.prior_log_scale.value) * noise
        z += tf.expand_dims(1 - has_latent, 1) * (z_prior - z)
        return z, tf.ones_like(has_latent), temperature
