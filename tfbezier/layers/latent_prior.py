"""The learned prior of curve mode's latent vectors."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.gaussian_mixture_head import GaussianMixtureHead
from tfbezier.ops.network import create_dense
from tfbezier.ops.random import LATENT_STREAM, sample_uniform

PART_SIZE = 8
_COMPONENT_COUNT = 12


class LatentPrior(keras.layers.Layer):
    """An autoregressive prior: each part of eight values is a mixture given the earlier parts.

    Args:
        latent: The size of a latent vector.
        width: The size of the hidden layers.
    """

    def __init__(self, latent: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.part_sizes = [min(PART_SIZE, latent - start) for start in range(0, latent, PART_SIZE)]
        self.hidden_layers, self.mixtures = [], []
        for i, size in enumerate(self.part_sizes):
            self.hidden_layers.append(create_dense(width, f"hidden_{i}", 2, activation="relu"))
            self.mixtures.append(
                GaussianMixtureHead(_COMPONENT_COUNT, size, False, 0.05, name=f"mixture_{i}")
            )

    def build(self, conditioning_shape: Any) -> None:
        for i, (dense, mixture) in enumerate(zip(self.hidden_layers, self.mixtures)):
            dense.build((None, conditioning_shape[1] + PART_SIZE * i))
            mixture.build((None, dense.units))

    def call(self, conditioning: tf.Tensor, z: tf.Tensor) -> tf.Tensor:
        """Return the log density [B] of `z` [B, latent]."""
        log_prob, parts = 0.0, tf.split(z, list(self.part_sizes), axis=1)
        for dense, mixture, part in zip(self.hidden_layers, self.mixtures, parts):
            log_prob += mixture.get_distribution(mixture(dense(conditioning))).log_prob(part)
            conditioning = tf.concat([conditioning, part], axis=1)
        return log_prob

    def sample(self, conditioning: tf.Tensor, seed: tf.Tensor, temperature: tf.Tensor) -> tf.Tensor:
        """Sample z [B, latent] for `seed` [B] at `temperature` [B, 1]."""
        sizes = [1 + size for size in self.part_sizes]
        noises = tf.split(sample_uniform(seed, sum(sizes), LATENT_STREAM), sizes, axis=1)
        for dense, mixture, noise in zip(self.hidden_layers, self.mixtures, noises):
            part = mixture.sample(mixture(dense(conditioning)), noise, temperature)
            conditioning = tf.concat([conditioning, part], axis=1)
        return conditioning[:, -sum(self.part_sizes) :]
