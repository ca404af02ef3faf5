"""SketchRNN's LSTM."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.ops.network import create_dense

State = tuple[tf.Tensor, tf.Tensor]


def _update_state(kernel: tf.Tensor, state: State, gates: tf.Tensor, mask: Any = 1.0) -> State:
    hidden, cell = state
    input_gate, update, forget_gate, output_gate = tf.split(gates + hidden @ kernel, 4, axis=1)
    cell = cell * tf.sigmoid(forget_gate + 1) + tf.sigmoid(input_gate) * tf.tanh(update) * mask
    return tf.tanh(cell) * tf.sigmoid(output_gate), cell


class SketchLSTM(keras.layers.Layer):
    """An LSTM with recurrent dropout without memory loss (Semeniuta et al., 2016).

    Keras's LSTM applies dropout to the hidden state, not to the cell's update, with a random state
    of its own. Here an example's masks come from its seed, so they are equal on any device.
    """

    def __init__(self, units: int, input_size: int, dropout: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.input_size, self.dropout = units, input_size, dropout
        self.input_dense = create_dense(4 * units, "input", 0.5)

    def build(self, gates_shape: Any = None) -> None:
        self.input_dense.build((None, self.input_size))
        shape = (self.units, 4 * self.units)
        self.recurrent_kernel = self.add_weight(shape, "orthogonal", name="recurrent_kernel")

    def decode_step(self, gates: tf.Tensor, state: State) -> State:
        """Return the next (hidden, cell) for the output [B, 4 units] of `input_dense`."""
        return _update_state(self.recurrent_kernel.value, state, gates)

    def call(self, gates: tf.Tensor, state: State, seed: tf.Tensor | None = None) -> tf.Tensor:
        """Return states [B, T, units] for `gates` [B, T, 4 units]. `seed` enables dropout."""
        masks = [] if seed is None else [self._sample_dropout_masks(seed, tf.shape(gates)[1])]

        kernel, steps = self.recurrent_kernel.value, (tf.transpose(gates, [1, 0, 2]), *masks)
        hidden, _ = tf.scan(lambda state, x: _update_state(kernel, state, *x), steps, state)
        return tf.transpose(hidden, [1, 0, 2])

    def encode_sequence(
        self, inputs: tf.Tensor, lengths: tf.Tensor, seed: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Return the hidden state [B, units] after `lengths` [B] steps of `inputs` [B, T, F]."""
        zeros = tf.zeros([tf.shape(inputs)[0], self.units])
        if seed is not None:
            states = self(self.input_dense(inputs), (zeros, zeros), seed)
            return tf.gather(states, lengths - 1, batch_dims=1)

        # `tf.scan` trains faster, but its TensorArray does not convert to TFLite. LiteRT copies a
        # loop's inputs in each iteration, so the loop gets `inputs`, not their much larger gates.
        def run_step(i: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor) -> tuple[tf.Tensor, ...]:
            gates = self.input_dense(tf.gather(inputs, i, axis=1))
            next_hidden, cell = self.decode_step(gates, (hidden, cell))
            return i + 1, tf.where(tf.expand_dims(i < lengths, 1), next_hidden, hidden), cell

        return tf.while_loop(lambda i, *_: i < tf.shape(inputs)[1], run_step, (0, zeros, zeros))[1]

    def _sample_dropout_masks(self, seed: tf.Tensor, step_count: tf.Tensor) -> tf.Tensor:
        noise = tf.map_fn(
            lambda s: tf.random.stateless_uniform([step_count, self.units], [s, self.units]),
            seed,
            fn_output_signature=tf.TensorSpec([None, self.units]),
        )
        masks = tf.cast(noise >= self.dropout, tf.float32) / (1 - self.dropout)
        return tf.transpose(masks, [1, 0, 2])
