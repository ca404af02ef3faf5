"""The curves that each generator mode learns from."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tfbezier.fitting import graph
from tfbezier.fitting.packed import fit_packed
from tfbezier.fitting.paper import encode_pieces
from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.models.encoder import BezierEncoder

TRAINING_TOLERANCE = 3.0
"""The tolerance of curve mode's training data, in canvas units."""


def fit_mode_curves(
    mode: str,
    encoder: BezierEncoder,
    points: tf.Tensor,
    roles: tf.Tensor,
    lengths: tf.Tensor,
    tolerance: float = TRAINING_TOLERANCE,
    fit_strokes: Callable[..., dict[str, tf.Tensor]] | None = None,
) -> dict[str, tf.Tensor]:
    """Return the packed curves of `mode` for packed points on the canvas.

    `fit_strokes` replaces `graph.fit_strokes` with `encoder`.
    """
    if mode == "waypoint":
        return {"points": points, "roles": roles, "lengths": lengths}
    if mode == "curve":
        tolerances, max_degrees = (tf.fill(tf.shape(lengths), x) for x in (tolerance, 3))
        fit = fit_strokes or partial(graph.fit_strokes, encoder)
        return fit_packed(
            graph.TENSORFLOW_OPS, fit, points, roles, lengths, tolerances, max_degrees
        )
    return encode_pieces(encoder, points, roles, lengths, MAX_DEGREE if mode == "stroke" else None)
