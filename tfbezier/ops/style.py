"""The style vector on which curve mode is conditioned."""

import tensorflow as tf

from tfbezier.style import AUGMENTATION_FLAGS, STYLE_ATTRIBUTES

_BASIS_COUNT = 5
STYLE_SIZE = len(AUGMENTATION_FLAGS) + _BASIS_COUNT * len(STYLE_ATTRIBUTES)


def encode_style(flags: tf.Tensor, quality: tf.Tensor, detail: tf.Tensor) -> tf.Tensor:
    """Return [B, STYLE_SIZE] for augmentation `flags` [B, 4] and two percentiles [B].

    A percentile becomes five triangular basis functions, or zeros if it is negative.
    """
    parts, centers = [flags], tf.range(_BASIS_COUNT, dtype=tf.float32)
    for percentile in (tf.expand_dims(quality, 1), tf.expand_dims(detail, 1)):
        basis = tf.nn.relu(1 - tf.abs((_BASIS_COUNT - 1) * percentile - centers))
        parts.append(basis * tf.cast(percentile >= 0, tf.float32))
    return tf.concat(parts, axis=1)
