"""Graph code that converts a user's drawing, in any units, to a model's tokens."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tfbezier.fitting.modes import TRAINING_TOLERANCE
from tfbezier.inference.flattening import flatten_curves
from tfbezier.inference.limits import MAX_ENCODED_TOKENS
from tfbezier.sketch import CANVAS
from tfbezier.tokenizers.base import Tokenizer

_CANVAS_MARGIN = 32.0
"""How far outside the canvas an unfinished drawing may extend, and still count as drawn on it."""
_MIN_EXTENT = 1e-30
_UNFINISHED_SIZE = 0.65 * CANVAS
_UNFINISHED_TOLERANCE = 2.0
"""The default tolerance of the completed sketch, which includes the prompt's curves. Shrunk
training examples have tolerances around it."""


class Prompt(NamedTuple):
    """A batch of drawings as a model's input.

    Attributes:
        tokens: [B, T, token_size].
        lengths: The number of tokens in each row.
        curves: The packed curves on the canvas from which the tokens were made.
        origin: [B, 1, 2]; a canvas point times `scale`, plus `origin`, is in the drawing's units.
        scale: [B, 1, 1].
    """

    tokens: tf.Tensor
    lengths: tf.Tensor
    curves: dict[str, tf.Tensor]
    origin: tf.Tensor
    scale: tf.Tensor

    def get_encoder_inputs(self) -> dict[str, tf.Tensor]:
        """Return "tokens" and "lengths", truncated to the limit that bounds attention's memory."""
        lengths = tf.minimum(self.lengths, MAX_ENCODED_TOKENS)
        return {"tokens": self.tokens[:, :MAX_ENCODED_TOKENS], "lengths": lengths}

    def format_completion(self, new_curves: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """Return `new_curves`, and the prompt's own as "prompt_points" etc., in drawing units."""
        outputs = {**new_curves, **{f"prompt_{name}": x for name, x in self.curves.items()}}
        for name in ("points", "prompt_points"):
            outputs[name] = tf.cast(outputs[name], self.scale.dtype) * self.scale + self.origin
        return {**outputs, "token_count": self.lengths}


def create_prompt(
    tokenizer: Tokenizer,
    fit_curves: Callable[..., dict[str, tf.Tensor]],
    points: tf.Tensor,
    roles: tf.Tensor,
    lengths: tf.Tensor,
    finished: bool,
) -> Prompt:
    """Move packed drawings onto the canvas, fit them and tokenize them.

    A finished drawing fills the canvas, as in training. An unfinished one stays where it is if it
    lies on the canvas; otherwise it is centered there, with a margin.

    `fit_curves` is `fit_mode_curves` for the model's mode. It gets float32, which TFLite is limited
    to, so that every backend fits the same curves.
    """
    points, roles, lengths = flatten_curves(points, roles, lengths)
    mask = tf.expand_dims(tf.sequence_mask(lengths, tf.shape(roles)[1]), 2)
    is_blank = tf.reshape(lengths < 1, [-1, 1, 1])
    points = tf.where(mask, points, tf.where(is_blank, tf.zeros_like(points[:, :1]), points[:, :1]))
    low, high = tf.reduce_min(points, 1, keepdims=True), tf.reduce_max(points, 1, keepdims=True)
    extent = tf.reduce_max(high - low, axis=2, keepdims=True)
    scale = extent / (CANVAS if finished else _UNFINISHED_SIZE)
    scale = tf.where(extent > _MIN_EXTENT, scale, tf.ones_like(scale))
    origin = low if finished else (low + high - scale * CANVAS) / 2
    if not finished:
        lowest = tf.reduce_min(low, 2, keepdims=True)
        highest = tf.reduce_max(high, 2, keepdims=True)
        # A drawing near the unit square has units of its own, although it lies on the canvas.
        is_in_range = (highest > _CANVAS_MARGIN / 2) & (highest <= CANVAS + _CANVAS_MARGIN)
        is_on_canvas = (lowest >= -_CANVAS_MARGIN) & is_in_range | is_blank
        origin = tf.where(is_on_canvas, tf.zeros_like(origin), origin)
        scale = tf.where(is_on_canvas, tf.ones_like(scale), scale)
    tolerance = TRAINING_TOLERANCE if finished else _UNFINISHED_TOLERANCE
    points = tf.cast((points - origin) / scale, tf.float32)
    curves = fit_curves(
        points=points, roles=roles, lengths=lengths, tolerance=tf.constant(tolerance)
    )
    tokens, token_counts = tokenizer.encode(**curves, finished=finished)
    return Prompt(tokens, token_counts, curves, origin, scale)
