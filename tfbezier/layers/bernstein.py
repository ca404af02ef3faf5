"""The paper's white-box decoder, from control points and t to points."""

from typing import Any

import keras
from keras import ops

from tfbezier.geometry.bezier import compute_bernstein_terms


@keras.saving.register_keras_serializable("tfbezier")
class BernsteinRenderer(keras.layers.Layer):
    """Evaluates Bézier curves of any degree (Eq. 3), differentiably in both arguments.

    Call arguments:
        controls: Control points `[B, degree + 1, 2]`.
        t: Curve parameters `[B, N]`, from 0 to 1.

    Returns:
        Points `[B, N, 2]`.

    Example:
        controls = keras.ops.array([[[0.0, 0], [1, 2], [2, 0]]])
        BernsteinRenderer()(controls, keras.ops.array([[0.5]]))  # [[[1, 1]]]
    """

    def call(self, controls: Any, t: Any) -> Any:
        basis = ops.stack(compute_bernstein_terms(controls.shape[-2] - 1, t), axis=-1)
        return ops.matmul(basis, controls)

    def compute_output_shape(self, controls_shape: Any, t_shape: Any) -> tuple[int | None, ...]:
        return (*t_shape, controls_shape[-1])
