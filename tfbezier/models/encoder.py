"""BézierEncoder (section 3.1 of the paper), from a piece of a stroke to a curve of each degree."""

from functools import cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier import presets
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.geometry.bezier import compute_bernstein_terms
from tfbezier.geometry.tensor_ops import solve_positive_definite
from tfbezier.layers.bernstein import BernsteinRenderer
from tfbezier.layers.t_head import THead, compute_cumulative_softmax
from tfbezier.models.base import BaseModel
from tfbezier.models.storage import load_model

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"units": 256, "min_degree": 3, "solve": False, "smoothness": 1e-3},
}
"""The constructor arguments of the architectures that `tfbezier train encoder` offers."""
LOSS_TOLERANCE = 5e-5
"""L_tolerance: the mean squared error of a piece of length 1, as in the authors' code."""

_FEATURE_COUNT = 6


def _normalize_pose(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Move pieces `[B, N, 2]` to the origin, with length 1 and their centroid on the x axis.

    Also returns the matrices `[B, 2, 2]` that undo the rotation and the scaling, from the right.
    """
    points = points - points[:, :1]
    steps = points[:, 1:] - points[:, :-1]
    # The lower limits keep the gradient finite for repeated points.
    length = tf.reduce_sum(tf.sqrt(tf.maximum(tf.reduce_sum(steps * steps, -1), 1e-24)), -1)
    length = tf.reshape(length, [-1, 1, 1])
    points = points / length
    x, y = tf.unstack(tf.reduce_mean(points, 1), 2, axis=-1)
    x += 1e-8
    rotation = tf.reshape(tf.stack([x, y, -y, x], -1), [-1, 2, 2])
    rotation *= tf.reshape(tf.math.rsqrt(tf.maximum(x * x + y * y, 1e-16)), [-1, 1, 1])
    return tf.matmul(points, rotation, transpose_b=True), rotation * length


def _compute_features(points: tf.Tensor) -> tf.Tensor:
    """Return the position, velocity and acceleration of each point of normalized pieces."""
    steps = (points[:, 1:] - points[:, :-1]) * (points.shape[1] - 1.0)
    incoming, outgoing = (tf.pad(steps, [[0, 0], ends, [0, 0]]) for ends in ([1, 0], [0, 1]))
    return tf.concat([3 * points, incoming, 3 * (outgoing - incoming)], -1)


def _solve_control_points(
    points: tf.Tensor, t: tf.Tensor, degree: int, smoothness: float
) -> tf.Tensor:
    """Return the control points `[B, degree + 1, 2]` that minimize L_n + β R_n for `t` `[B, N]`.

    They start and end where `points` `[B, N, 2]` do, and `points` start at the origin.
    """
    basis = tf.stack(compute_bernstein_terms(degree, t), -1)
    differences = np.diff(np.eye(degree + 1, dtype=np.float32), axis=0)
    ridge = smoothness * points.shape[1] / degree * differences.T @ differences
    normal = (tf.matmul(basis, basis, transpose_a=True) + ridge)[:, 1:-1]
    target = tf.matmul(basis, points, transpose_a=True)[:, 1:-1]
    system = tf.concat([normal[:, :, 1:-1], target - normal[:, :, -1:] * points[:, -1:]], -1)
    handles = tf.transpose(solve_positive_definite(tf.transpose(system, [1, 2, 0])), [2, 0, 1])
    return tf.concat([points[:, :1], handles, points[:, -1:]], 1)


def _compute_mean_square(vectors: tf.Tensor) -> tf.Tensor:
    return 2 * tf.reduce_mean(vectors * vectors, [1, 2])


@keras.saving.register_keras_serializable("tfbezier")
class BezierEncoder(BaseModel):
    """Embeds pieces of strokes as Bézier curves of every degree in a range (Eq. 4 to 9).

    It is differentiable through `t` and the control points, so it can be a layer of another model.

    Args:
        units: The size h of each direction's LSTM state.
        min_degree: The lowest degree, at least 2.
        max_degree: The highest degree.
        samples: The number of points in a piece, at least 4.
        solve: Solve for the control points from the predicted t. If false, predict them from the
            last states, as the paper does (Eq. 5).
        smoothness: The regularizer's weight β.

    Call arguments:
        points: float32 pieces `[B, samples, 2]` at equal steps of arc length, at any position and
            scale.

    Returns:
        A dict. `controls_n`, for each degree n, is `[B, n + 1, 2]` in the input's coordinates.
        `t` is `[B, degrees, samples]`. `error` `[B, degrees]` is L_n as a mean, at length 1.
        `degree` `[B]` is the lowest with an error within `LOSS_TOLERANCE`, or else the highest.
        `loss` `[B]` is the training loss.

    Example:
        encoder = BezierEncoder.from_preset("default")
        pieces = piece_dataset(sketches, encoder.samples).batch(128)
        cubics = encoder.predict(pieces)["controls_3"]
    """

    presets = {"default": presets.ENCODER.name}

    def __init__(
        self,
        units: int = 24,
        min_degree: int = 2,
        max_degree: int = 9,
        samples: int = 24,
        solve: bool = True,
        smoothness: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not 2 <= min_degree <= max_degree:
            raise Error(f"expected 2 <= min_degree <= max_degree, not {min_degree}, {max_degree}")
        if samples < 4:
            raise Error(f"samples must be at least 4, not {samples}")
        self.units, self.samples, self.solve, self.smoothness = units, samples, solve, smoothness
        self.min_degree, self.max_degree = min_degree, max_degree
        # Unrolled, it converts to TFLite with any batch size.
        lstm = keras.layers.LSTM(
            units, return_sequences=True, unroll=True, use_cudnn=False, name="lstm"
        )
        self.rnn = keras.layers.Bidirectional(lstm, name="rnn")
        self.t_head = THead(len(self.degrees), name="t_head")
        self.control_heads = [
            keras.layers.Dense(2 * n, name=f"control_head_{n}") for n in self.degrees if not solve
        ]
        self.renderer = BernsteinRenderer(name="renderer")
        self.input_spec = keras.InputSpec(shape=(None, samples, 2))
        self.build()

    @property
    def degrees(self) -> range:
        """The degrees of the outputs."""
        return range(self.min_degree, self.max_degree + 1)

    def build(self, input_shape: Any = None) -> None:
        if self.rnn.built:
            return
        self.rnn.build((None, self.samples, _FEATURE_COUNT))
        self.t_head.build((None, self.samples, 2 * self.units))
        for head in self.control_heads:
            head.build((None, 2 * self.units))
        self.renderer.build(None)

    def call(self, points: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.infer(points)

    def create_optimizer(self) -> keras.Optimizer:
        return keras.optimizers.Adam(0.24 / self.units, global_clipnorm=1.0)

    def infer(self, points: tf.Tensor, smoothness: float | None = None) -> dict[str, tf.Tensor]:
        """As calling the model, with `smoothness` in place of β where control points are solved."""
        smoothness = self.smoothness if smoothness is None else smoothness
        normalized, inverse_pose = _normalize_pose(points)
        states = self.rnn(_compute_features(normalized))
        outputs = {"t": self.t_head(states)}
        last_states = tf.concat([states[:, -1, : self.units], states[:, 0, self.units :]], -1)
        errors, roughness = [], []
        for i, (degree, t) in enumerate(zip(self.degrees, tf.unstack(outputs["t"], axis=1))):
            if self.solve:
                controls = _solve_control_points(normalized, t, degree, smoothness)
            else:
                legs = tf.reshape(self.control_heads[i](last_states), [-1, degree, 2]) / degree
                controls = tf.pad(tf.cumsum(legs, 1), [[0, 0], [1, 0], [0, 0]])
            outputs[f"controls_{degree}"] = points[:, :1] + tf.matmul(controls, inverse_pose)
            if self.solve:
                # They minimize the loss, so its gradient through the handles is zero.
                handles = tf.stop_gradient(controls[:, 1:-1])
                controls = tf.concat([controls[:, :1], handles, controls[:, -1:]], 1)
            errors.append(_compute_mean_square(self.renderer(controls, t) - normalized))
            roughness.append(_compute_mean_square(controls[:, 1:] - controls[:, :-1]))
        outputs["error"] = error = tf.stack(errors, 1)
        degrees = tf.where(error <= LOSS_TOLERANCE, list(self.degrees), self.max_degree)
        outputs["degree"] = tf.reduce_min(degrees, 1)
        # Eq. 9, with a root so that a few hard pieces do not outweigh the many ordinary ones.
        objective = error + smoothness * tf.stack(roughness, 1)
        outputs["loss"] = tf.reduce_sum(tf.sqrt(objective + 1e-10), 1)
        return outputs

    def predict_t(self, points: tf.Tensor) -> tf.Tensor:
        """Return only the output `t`, for the fitter.

        Both directions advance in one loop. For a few pieces that is faster than the unrolled
        layer, because LiteRT plans each op's memory again whenever the batch size changes.
        """
        features = _compute_features(_normalize_pose(points)[0])
        features = tf.transpose(tf.stack([features, tf.reverse(features, [1])]), [2, 0, 1, 3])
        cells = self.rnn.forward_layer.cell, self.rnn.backward_layer.cell
        kernel = tf.stack([tf.concat([cell.kernel, cell.recurrent_kernel], 0) for cell in cells])
        bias = tf.stack([tf.reshape(cell.bias, [1, -1]) for cell in cells])
        head_kernel = tf.reshape(self.t_head.kernel, [2, self.units, -1])
        steps = np.arange(self.samples, dtype=np.int32).reshape(-1, 1, 1, 1)

        def run_step(
            step: tf.Tensor, hidden: tf.Tensor, memory: tf.Tensor, logits: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            gates = tf.matmul(tf.concat([tf.gather(features, step), hidden], 2), kernel) + bias
            input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=2)
            memory = tf.sigmoid(forget_gate) * memory + tf.sigmoid(input_gate) * tf.tanh(candidate)
            hidden = tf.sigmoid(output_gate) * tf.tanh(memory)
            logits += tf.matmul(hidden, head_kernel) * tf.cast(step == steps, tf.float32)
            return step + 1, hidden, memory, logits

        batch_size = tf.shape(points)[0]
        zeros = tf.zeros([2, batch_size, self.units])
        state = 0, zeros, zeros, tf.zeros([self.samples, 2, batch_size, len(self.degrees)])
        logits = tf.while_loop(lambda step, *_: step < self.samples, run_step, state)[-1]
        logits = logits[:, 0] + tf.reverse(logits[:, 1], [0])
        return compute_cumulative_softmax(tf.transpose(logits, [1, 2, 0]))

    def get_config(self) -> dict[str, Any]:
        names = ("units", "min_degree", "max_degree", "samples", "solve", "smoothness")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


@cache
def _load_default_encoder() -> BezierEncoder:
    return BezierEncoder.from_preset("default")


def load_encoder(path: PathLike | None = None) -> BezierEncoder:
    """Load the encoder in a run directory or `.keras` file; by default, the shared preset."""
    return _load_default_encoder() if path is None else load_model(path, BezierEncoder)
