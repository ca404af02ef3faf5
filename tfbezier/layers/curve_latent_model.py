"""The encoder, the prior and the latent losses of curve mode."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.latent_prior import LatentPrior
from tfbezier.layers.transformer import Transformer
from tfbezier.layers.transformer_stage import get_head_count
from tfbezier.ops.curve_features import TOKEN_FEATURE_COUNT, encode_token
from tfbezier.ops.network import compute_kl_divergence, create_dense, map_steps, normalize_rms
from tfbezier.ops.random import sample_normal, sample_uniform
from tfbezier.ops.rasterization import RASTER_SIZE, compute_layout, rasterize_tokens

TYPICAL_TOKEN_COUNT = 32
_LAYOUT_LOSS_WEIGHT = 200.0
_PRIOR_TEMPERATURE_EXPONENT = 0.1
"""z is sampled at this power of the temperature, so that low temperatures keep their variety."""


class CurveLatentModel(keras.layers.Layer):
    """Encodes a sketch as z, for a fraction `latent_probability` of the training examples.

    The others get no z, so the decoder also learns to sample and complete without one. With a
    `prior_width` of 0 there is no prior, and new sketches are sampled without z.
    """

    def __init__(
        self,
        latent: int,
        width: int,
        stages: int,
        prior_width: int,
        latent_probability: float,
        kl_weight: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.latent, self.latent_probability, self.kl_weight = latent, latent_probability, kl_weight
        self.token_dense = create_dense(width, "token_projection", 2, activation="relu")
        heads = 1 if get_head_count(width) % 2 else 2
        self.transformer = stages and Transformer(width, 1, stages, heads, name="transformer")
        self.hidden_dense = create_dense(width, "hidden", 2)
        self.posterior_dense = create_dense(2 * latent, "posterior")
        self.layout_dense = create_dense(RASTER_SIZE, "output_layout", 0.1)
        self.prior = prior_width and LatentPrior(latent, prior_width, name="prior")

    def build(self, conditioning_shape: Any) -> None:
        width = self.hidden_dense.units
        self.token_dense.build((None, TOKEN_FEATURE_COUNT))
        self.hidden_dense.build((None, width + RASTER_SIZE))
        self.posterior_dense.build((None, width))
        self.layout_dense.build((None, self.latent))
        if self.transformer:
            self.transformer.build((None, None, width))
        if self.prior:
            self.prior.build(conditioning_shape)

    def call(
        self, conditioning: tf.Tensor, batch: dict[str, tf.Tensor], training: bool = False
    ) -> dict[str, tf.Tensor]:
        """Outside training no example gets a z, so the loss is that of sampling without one."""
        has_latent = sample_uniform(batch["seed"], 1)[:, 0] < self.latent_probability * training
        indices, batch_size = tf.where(has_latent), tf.shape(has_latent, tf.int64)[0]
        tokens, lengths, seed, conditioning = (
            tf.gather_nd(x, indices)
            for x in (batch["tokens"], batch["lengths"], batch["seed"], conditioning)
        )
        mean, log_variance, layout = self._encode_sketches(tokens, lengths)
        z = mean + tf.exp(log_variance / 2) * sample_normal(seed, self.latent)
        kl = compute_kl_divergence(mean, log_variance)
        # Without the layout loss, the decoder learns to ignore z.
        loss = _LAYOUT_LOSS_WEIGHT * tf.reduce_sum((0.1 * self.layout_dense(z) - layout) ** 2, 1)
        if self.prior:
            loss -= self.prior(tf.stop_gradient(conditioning), tf.stop_gradient(z))
        kl, loss = (tf.scatter_nd(indices, x, [batch_size]) for x in (kl, loss))
        loss += self.kl_weight * tf.minimum(10 * batch["progress"], 1.0) * kl
        return {
            "z": tf.scatter_nd(indices, z, [batch_size, self.latent]),
            "has_latent": tf.cast(has_latent, tf.float32),
            "kl": kl,
            "loss": loss / TYPICAL_TOKEN_COUNT,
        }

    def compute_posterior(
        self, tokens: tf.Tensor, lengths: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the mean and log variance [B, latent] of z."""
        return self._encode_sketches(tokens, lengths)[:2]

    def prepare_sampling(
        self,
        conditioning: tf.Tensor,
        seed: tf.Tensor,
        temperature: tf.Tensor,
        z: tf.Tensor,
        has_latent: tf.Tensor,
        has_prompt: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return z, `has_latent` and the steps' temperature: squared, below 1, where z is used."""
        if self.prior:
            z_prior = self.prior.sample(
                conditioning, seed, temperature**_PRIOR_TEMPERATURE_EXPONENT
            )
            z += tf.expand_dims(1 - has_latent, 1) * (z_prior - z)
            # A z from the prior would contradict a prompt.
            has_latent = tf.maximum(has_latent, 1 - has_prompt)
        squared = temperature * tf.minimum(temperature, 1.0)
        return z, has_latent, tf.where(tf.expand_dims(has_latent, 1) > 0.5, squared, temperature)

    def _encode_sketches(
        self, tokens: tf.Tensor, lengths: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        features = map_steps(lambda rows: self.token_dense(encode_token(rows)), tokens)
        if self.transformer:
            features = self.transformer(features, lengths)
        mask = tf.expand_dims(tf.sequence_mask(lengths, tf.shape(tokens)[1], tf.float32), 2)
        pooled = tf.reduce_sum(mask * features, axis=1) / TYPICAL_TOKEN_COUNT
        layout = compute_layout(tf.reduce_sum(mask * map_steps(rasterize_tokens, tokens), axis=1))
        hidden = tf.nn.leaky_relu(self.hidden_dense(tf.concat([pooled, 20 * layout], axis=1)), 0.3)
        mean, log_variance = tf.split(self.posterior_dense(normalize_rms(hidden)), 2, axis=1)
        # A narrow initial posterior makes z informative before the KL term applies.
        return mean, log_variance - 3, layout
