"""Seeded random numbers that are equal in TensorFlow, TF Serving and TFLite.

TFLite has no stateless random ops, so these come from a counter-based hash made of int64 products
and remainders. Each row depends on its own seed alone.
"""

import math

import numpy as np
import tensorflow as tf

STEP_STREAM, LATENT_STREAM, STYLE_STREAM = range(3)
"""Independent sequences of random numbers for one seed."""

# Cubing permutes the integers modulo this prime, and a product of two of them fits in int64.
_PRIME = 2_147_483_579
_OTHER_PRIME = 2_147_483_647
# The midpoints of this many intervals are exact in float32, and never 0 or 1.
_INTERVAL_COUNT = 2**23


def _cube_modulo_prime(x: tf.Tensor) -> tf.Tensor:
    x = x % _PRIME
    return x * x % _PRIME * x % _PRIME


def sample_uniform(seed: tf.Tensor, count: int, stream: int = STEP_STREAM) -> tf.Tensor:
    """Return float32 [B, count] in (0, 1) for int64 `seed` [B]."""
    cube, seed = _cube_modulo_prime, tf.reshape(seed, [-1, 1])
    first_key = cube(cube(seed % _PRIME + 1_234_567_891) + 987_654_321)
    second_key = cube(cube(seed % _OTHER_PRIME + first_key) + 192_837_465)
    counter = tf.constant(np.arange(count, dtype=np.int64)[None] + (stream << 24))
    hashed = cube(cube(cube(first_key + counter) + second_key) + first_key)
    return (tf.cast(hashed % _INTERVAL_COUNT, tf.float32) + 0.5) / _INTERVAL_COUNT


def convert_uniform_to_normal(noise: tf.Tensor) -> tf.Tensor:
    """Apply the Box-Muller transform to uniform `noise` [B, 2k]."""
    radius, angle = tf.split(noise, 2, axis=1)
    radius, angle = tf.sqrt(-2 * tf.math.log(radius)), 2 * math.pi * angle
    return tf.concat([radius * tf.cos(angle), radius * tf.sin(angle)], axis=1)


def sample_normal(seed: tf.Tensor, count: int) -> tf.Tensor:
    """Return standard normal [B, count] from the latent stream. `count` is even."""
    return convert_uniform_to_normal(sample_uniform(seed, count, LATENT_STREAM))


def sample_categorical(logits: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
    """Sample one-hot [B, K] from softmax(`logits`) by inverting its CDF at `noise` [B, 1]."""
    cumulative = tf.cumsum(tf.nn.softmax(logits), axis=1)
    is_below = tf.cast(cumulative < noise * cumulative[:, -1:], tf.int32)
    return tf.one_hot(tf.reduce_sum(is_below, axis=1), logits.shape[-1])
