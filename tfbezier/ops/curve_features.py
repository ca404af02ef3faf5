"""Fixed features of curve tokens, and the frames in which handles are predicted."""

import math

import numpy as np
import tensorflow as tf

from tfbezier.sketch import CANVAS
from tfbezier.tokenizers.base import CENTER
from tfbezier.tokenizers.curve import STOP, CurveToken, compute_direction

COORDINATE_SCALE = 64.0
"""Canvas units in one unit of a network's input or output."""

KIND_FEATURE_COUNT, OFFSET_FEATURE_COUNT, TOKEN_FEATURE_COUNT = 6, 5, 98


def _compute_fourier_features(x: tf.Tensor, frequencies: np.ndarray) -> tf.Tensor:
    angles = x @ tf.constant(frequencies, tf.float32)
    return tf.concat([tf.sin(angles), tf.cos(angles)], axis=1)


def _compute_length(offset: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(offset * offset, axis=1, keepdims=True) + 1e-12)


def encode_position(point: tf.Tensor, octave_count: int = 5) -> tf.Tensor:
    """Return canvas points [N, 2] with their Fourier features: [N, 2 + 8 octave_count]."""
    directions = np.array([[1, 0, 0.7, 0.7], [0, 1, 0.7, -0.7]]) * math.pi / CANVAS
    frequencies = np.hstack([directions * 2**octave for octave in range(octave_count)])
    scaled = (point - CENTER) / COORDINATE_SCALE
    return tf.concat([scaled, _compute_fourier_features(point, frequencies)], axis=1)


def encode_offset(offset: tf.Tensor) -> tf.Tensor:
    """Return offsets [N, 2] with their direction and log length: [N, OFFSET_FEATURE_COUNT]."""
    length = _compute_length(offset) + 2
    return tf.concat([offset / COORDINATE_SCALE, offset / length, tf.math.log(length / 24)], axis=1)


def encode_kind(kind: tf.Tensor, smooth: tf.Tensor) -> tf.Tensor:
    """Return a token's one-hot kind and its smooth flag: [N, KIND_FEATURE_COUNT]."""
    return tf.concat([tf.one_hot(tf.cast(kind[:, 0], tf.int32), STOP + 1), smooth], axis=1)


def encode_token(tokens: tf.Tensor) -> tf.Tensor:
    """Return the network input [N, TOKEN_FEATURE_COUNT] for `tokens` [N, 15]."""
    t = CurveToken.from_tensor(tokens)
    midpoint = (t.begin + t.end + 3 * (t.handle1 + t.handle2)) / 8
    offsets = t.end - t.begin, t.handle1 - t.begin, t.end - t.handle2, t.stroke_start - t.end
    frequencies = np.array([[0.03, 0.1, 0.4, 0, 0, 0], [0, 0, 0, 0.1, 0.4, 1.5]])
    counters = _compute_fourier_features(tf.concat([t.step, t.stroke], axis=1), frequencies)
    parts = [encode_position(t.end), encode_position(midpoint, 2), *map(encode_offset, offsets)]
    return tf.concat([*parts, counters, encode_kind(t.kind, t.smooth)], axis=1)


class Frame:
    """Coordinates from `origin`, along and across `direction`, in units that grow with `chord`."""

    def __init__(self, origin: tf.Tensor, direction: tf.Tensor, chord: tf.Tensor) -> None:
        self.origin, self.scale = origin, _compute_length(chord) / 2 + 12
        self.along = compute_direction(direction)
        self.across = tf.reverse(self.along, [1]) * [-1.0, 1.0]

    def to_local(self, point: tf.Tensor) -> tf.Tensor:
        """Convert canvas points [N, 2] to this frame."""
        offset = (point - self.origin) / self.scale
        return tf.stack([tf.reduce_sum(offset * axis, 1) for axis in (self.along, self.across)], 1)

    def to_canvas(self, local: tf.Tensor) -> tf.Tensor:
        """Invert `to_local`."""
        return self.origin + self.scale * (local[:, :1] * self.along + local[:, 1:] * self.across)
