"""The decoder of the waypoint, control-point and stroke modes."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.sketch_lstm import SketchLSTM
from tfbezier.ops.network import create_dense
from tfbezier.tokenizers.point import PointTokenizer
from tfbezier.tokenizers.stroke import StrokeTokenizer

CATEGORY_EMBEDDING_SIZE = 16
_LATENT_GAIN = 0.3
"""z is mostly noise early in training, and at full scale it would dominate the tokens."""


class LSTMBackbone(keras.layers.Layer):
    """An LSTM whose initial state and inputs are conditioned on z and the category (Eq. 11)."""

    def __init__(
        self,
        tokenizer: PointTokenizer | StrokeTokenizer,
        units: int,
        latent: int,
        dropout: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.tokenizer, self.output_size, self.latent = tokenizer, units, latent
        self.lstm = SketchLSTM(units, tokenizer.feature_count, dropout, name="lstm")
        self.state_dense = create_dense(2 * units, "input_state", 0.05, activation="tanh")
        # The input is [token; z], and z's part of the gates is the same at every step.
        self.gate_dense = create_dense(4 * units, "input_gates", 0.1, use_bias=False)

    def build(self, previous_tokens_shape: Any) -> None:
        self.lstm.build()
        for dense in (self.state_dense, self.gate_dense):
            dense.build((None, self.latent + CATEGORY_EMBEDDING_SIZE))

    def get_initial_state(
        self, category_embedding: tf.Tensor, style: tf.Tensor, z: tf.Tensor, has_latent: tf.Tensor
    ) -> list[tf.Tensor]:
        """Return the conditioning's part of the gates, and the hidden and cell states."""
        conditioning = tf.concat([z * _LATENT_GAIN, category_embedding], axis=1)
        return [self.gate_dense(conditioning), *tf.split(self.state_dense(conditioning), 2, axis=1)]

    def call(
        self, previous_tokens: tf.Tensor, state: list[tf.Tensor], seed: tf.Tensor | None = None
    ) -> tf.Tensor:
        gates = self.lstm.input_dense(self.tokenizer.extract_features(previous_tokens))
        return self.lstm(gates + state[0][:, None], (state[1], state[2]), seed)

    def decode_step(
        self, previous_tokens: tf.Tensor, state: list[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return one step of `call`, and the next state."""
        gates = self.lstm.input_dense(self.tokenizer.extract_features(previous_tokens))
        hidden, cell = self.lstm.decode_step(gates + state[0], (state[1], state[2]))
        return hidden, [state[0], hidden, cell]
