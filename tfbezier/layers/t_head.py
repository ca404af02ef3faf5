"""The head that predicts the curve parameter t of each point of a stroke."""

from typing import Any

import keras
from keras import ops

_MASKED_LOGIT = -6e4
"""Finite in float16 too, so that a sequence of one point gives no NaN."""


def compute_cumulative_softmax(logits: Any, mask: Any = None) -> Any:
    """Compute Eq. 6 along the last axis, increasing from exactly 0 to exactly 1.

    The first logit is unused, because a softmax over all points would make the first t positive.
    `mask` is true for real points, which come first; t stays 1 over the padding.
    """
    logits = logits[..., 1:]
    if mask is not None:
        logits = ops.where(mask[..., 1:], logits, _MASKED_LOGIT)
    steps = ops.exp(logits - ops.stop_gradient(ops.max(logits, axis=-1, keepdims=True)))
    total = ops.cumsum(steps, axis=-1)
    # Vectorized division may round x / x to just under 1.
    t = ops.where(total < total[..., -1:], total / total[..., -1:], 1.0)
    if mask is not None:
        t = ops.where(mask[..., 1:], t, 1.0)
    return ops.concatenate([ops.zeros_like(t[..., :1]), t], axis=-1)


@keras.saving.register_keras_serializable("tfbezier")
class THead(keras.layers.Layer):
    """Predicts the curve parameter t of every point (Eq. 6), once for each head (Eq. 8).

    Args:
        heads: The number of predictions, one for each degree.

    Call arguments:
        states: The features `[B, N, units]` of N points.
        mask: Optional bool `[B, N]`, true for real points, with the padding last.

    Returns:
        t `[B, heads, N]`, increasing from 0 to 1.

    Example:
        states = keras.layers.LSTM(16, return_sequences=True)(points)
        t = THead()(states)[:, 0]
    """

    def __init__(self, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def build(self, states_shape: Any) -> None:
        # Zeros start training from uniform t. A bias would cancel in the softmax.
        self.kernel = self.add_weight(
            shape=(states_shape[-1], self.heads), initializer="zeros", name="kernel"
        )

    def call(self, states: Any, mask: Any = None) -> Any:
        logits = ops.transpose(ops.matmul(states, self.kernel), [0, 2, 1])
        mask = None if mask is None else ops.expand_dims(mask, 1)
        return compute_cumulative_softmax(logits, mask)

    def compute_mask(self, states: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, states_shape: Any) -> tuple[int | None, ...]:
        return (states_shape[0], self.heads, states_shape[1])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heads": self.heads}
