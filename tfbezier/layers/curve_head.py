"""The output head of curve mode."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier.layers.gaussian_mixture_head import GaussianMixtureHead, MixtureParameters
from tfbezier.ops.curve_features import (
    COORDINATE_SCALE,
    KIND_FEATURE_COUNT,
    OFFSET_FEATURE_COUNT,
    Frame,
    encode_kind,
    encode_offset,
    encode_position,
)
from tfbezier.ops.network import create_dense
from tfbezier.ops.random import sample_categorical
from tfbezier.tokenizers.base import CENTER
from tfbezier.tokenizers.curve import (
    CUBIC,
    LINE,
    MOVE,
    QUADRATIC,
    STOP,
    CurveToken,
    compute_direction,
)

# The (kind, smooth) pairs that a step chooses from.
_CLASSES = np.array(
    [(kind, 0) for kind in range(STOP + 1)] + [(kind, 1) for kind in (LINE, QUADRATIC, CUBIC)],
    np.float32,
)
# The origin of each mixture component of the end point: the pen, the stroke's start (so that
# loops close), or the center of the canvas.
_ANCHORS = np.repeat(np.eye(3, dtype=np.float32), [12, 4, 4], axis=0)
_POSITION_OCTAVES = 3


class CurveHead(keras.layers.Layer):
    """Predicts a token in four parts, each given the earlier ones: kind, end point, two handles."""

    noise_size = 10

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind_dense = create_dense(len(_CLASSES), "output_kind", 0.05)
        self.end_dense, self.handle1_dense, self.handle2_dense = (
            create_dense(width, f"{part}_hidden", 2, activation="relu")
            for part in ("end", "handle1", "handle2")
        )
        self.end = GaussianMixtureHead(len(_ANCHORS), min_scale=0.5 / COORDINATE_SCALE, name="end")
        self.handle1 = GaussianMixtureHead(8, min_scale=0.02, name="handle1")
        self.handle2 = GaussianMixtureHead(8, min_scale=0.02, name="handle2")

    def build(self, hidden_shape: Any) -> None:
        width = self.end_dense.units
        end_input_size = hidden_shape[1] + KIND_FEATURE_COUNT + 2 * OFFSET_FEATURE_COUNT
        self.kind_dense.build(hidden_shape)
        self.end_dense.build((None, end_input_size))
        self.handle1_dense.build((None, end_input_size + 2 + 8 * _POSITION_OCTAVES + 2))
        self.handle2_dense.build((None, width + OFFSET_FEATURE_COUNT + 2))
        for mixture in (self.end, self.handle1, self.handle2):
            mixture.build((None, width))

    def call(self, hidden: tf.Tensor, previous_tokens: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """Return the log probability [N] of `tokens` [N, 15], with handles in their frames."""
        previous, t = CurveToken.from_tensor(previous_tokens), CurveToken.from_tensor(tokens)
        labels = tf.reduce_all(tf.concat([t.kind, t.smooth], 1)[:, None] == _CLASSES, axis=2)
        logits, flags = self.kind_dense(hidden), encode_kind(t.kind, t.smooth)
        log_prob = -tf.nn.softmax_cross_entropy_with_logits(tf.cast(labels, tf.float32), logits)
        end = self.end.get_distribution(self._predict_end(hidden, previous, flags))
        log_prob += (1 - flags[:, STOP]) * end.log_prob(t.end / COORDINATE_SCALE)
        hidden, frame = self._encode_end(hidden, previous, flags, t.end)
        handle1 = self.handle1.get_distribution(self.handle1(hidden))
        has_handle = flags[:, QUADRATIC] + flags[:, CUBIC]
        log_prob += has_handle * handle1.log_prob(frame.to_local(t.handle1))
        hidden, frame = self._encode_handle1(hidden, previous, t.end, t.handle1)
        handle2 = self.handle2.get_distribution(self.handle2(hidden))
        return log_prob + flags[:, CUBIC] * handle2.log_prob(frame.to_local(t.handle2))

    def sample_token(
        self,
        hidden: tf.Tensor,
        previous_tokens: tf.Tensor,
        noise: tf.Tensor,
        temperature: tf.Tensor,
        starts_stroke: tf.Tensor,
    ) -> tf.Tensor:
        """Return the next token [N, 15]. `temperature` does not affect its kind."""
        previous = CurveToken.from_tensor(previous_tokens)
        is_masked = starts_stroke * (_CLASSES[:, 0] != MOVE).astype(np.float32)
        is_masked += tf.cast(previous.kind < LINE, tf.float32) * _CLASSES[:, 1]
        one_hot = sample_categorical(self.kind_dense(hidden) - 1e9 * is_masked, noise[:, :1])
        kind, smooth = tf.split(tf.gather(_CLASSES, tf.argmax(one_hot, 1, tf.int32)), 2, axis=1)
        flags = encode_kind(kind, smooth)
        move, line, quadratic, cubic, stop, _ = tf.split(flags, KIND_FEATURE_COUNT, axis=1)
        begin, tangent = previous.end, compute_direction(previous.end - previous.handle2)

        def project_on_tangent(point: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
            distance = tf.maximum(tf.reduce_sum((point - begin) * tangent, 1, keepdims=True), 1.0)
            return point + weight * (begin + distance * tangent - point)

        parameters = self._predict_end(hidden, previous, flags)
        end = COORDINATE_SCALE * self.end.sample(parameters, noise[:, 1:4], temperature)
        end = project_on_tangent(end, smooth * line)
        hidden, frame = self._encode_end(hidden, previous, flags, end)
        handle1 = self.handle1.sample(self.handle1(hidden), noise[:, 4:7], temperature)
        handle1, midpoint = project_on_tangent(frame.to_canvas(handle1), smooth), (begin + end) / 2
        handle1 = midpoint + (quadratic + cubic) * (handle1 - midpoint)
        hidden, frame = self._encode_handle1(hidden, previous, end, handle1)
        handle2 = self.handle2.sample(self.handle2(hidden), noise[:, 7:], temperature)
        handle2 = handle1 + cubic * (frame.to_canvas(handle2) - handle1)
        stroke_start = previous.stroke_start + move * (end - previous.stroke_start)
        counters = previous.step + 1, previous.stroke + move
        points = begin, handle1, handle2, end, stroke_start
        return tf.concat([stop, kind, smooth, *counters, *points], axis=1)

    def _predict_end(
        self, hidden: tf.Tensor, previous: CurveToken, flags: tf.Tensor
    ) -> MixtureParameters:
        offsets = previous.end - previous.handle2, previous.stroke_start - previous.end
        inputs = tf.concat([hidden, flags, *map(encode_offset, offsets)], axis=1)
        parameters = self.end(self.end_dense(inputs))
        pen, start = (tf.expand_dims(point, 1) for point in (previous.end, previous.stroke_start))
        anchors = pen * _ANCHORS[:, :1] + start * _ANCHORS[:, 1:2] + CENTER * _ANCHORS[:, 2:]
        return {**parameters, "mean": parameters["mean"] + anchors / COORDINATE_SCALE}

    def _encode_end(
        self, hidden: tf.Tensor, previous: CurveToken, flags: tf.Tensor, end: tf.Tensor
    ) -> tuple[tf.Tensor, Frame]:
        """Return the first handle's features, and its frame: along the tangent if smooth."""
        chord, tangent = end - previous.end, compute_direction(previous.end - previous.handle2)
        chord_frame = Frame(previous.end, chord, chord)
        turn = chord_frame.to_local(previous.end + tangent * chord_frame.scale)
        offsets = map(encode_offset, (chord, previous.stroke_start - end))
        inputs = [hidden, flags, encode_position(end, _POSITION_OCTAVES), *offsets, turn]
        direction = chord + flags[:, -1:] * (tangent - chord)
        return self.handle1_dense(tf.concat(inputs, 1)), Frame(previous.end, direction, chord)

    def _encode_handle1(
        self, hidden: tf.Tensor, previous: CurveToken, end: tf.Tensor, handle1: tf.Tensor
    ) -> tuple[tf.Tensor, Frame]:
        """Return the second handle's features and frame."""
        frame = Frame(end, end - previous.end, end - previous.end)
        inputs = [hidden, encode_offset(handle1 - previous.end), frame.to_local(handle1)]
        return self.handle2_dense(tf.concat(inputs, axis=1)), frame
