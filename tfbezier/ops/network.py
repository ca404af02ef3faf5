"""Small building blocks of the generators' networks."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf


def create_dense(units: int, name: str, gain: float = 1.0, **options: Any) -> keras.layers.Dense:
    """Return a dense layer whose initial outputs have `gain` times the variance of its inputs.

    `name` is the key of its saved weights. Names that start with "input" or "output" are optimized
    by Adam, and all others by Muon.
    """
    initializer = keras.initializers.VarianceScaling(gain)
    return keras.layers.Dense(units, kernel_initializer=initializer, name=name, **options)


def normalize_rms(x: tf.Tensor) -> tf.Tensor:
    """Scale the last axis to a root mean square of 1."""
    return x * tf.math.rsqrt(tf.reduce_mean(x * x, axis=-1, keepdims=True) + 1e-6)


def map_steps(function: Callable[..., tf.Tensor], *sequences: tf.Tensor) -> tf.Tensor:
    """Apply a function of rows [N, F] to every step of `sequences` [B, T, F]."""
    outputs = function(*(tf.reshape(x, [-1, x.shape[2]]) for x in sequences))
    shape = tf.shape(sequences[0])
    return tf.reshape(outputs, [shape[0], shape[1], outputs.shape[1]])


def compute_kl_divergence(mean: tf.Tensor, log_variance: tf.Tensor) -> tf.Tensor:
    """Return KL(N(mean, variance) ‖ N(0, I)) [B] in nats: the last term of Eq. 12."""
    return -0.5 * tf.reduce_sum(1 + log_variance - mean**2 - tf.exp(log_variance), axis=1)
