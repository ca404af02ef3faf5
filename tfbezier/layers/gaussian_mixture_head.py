"""The Gaussian mixture head of every generator."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from tfbezier.ops.network import create_dense
from tfbezier.ops.random import convert_uniform_to_normal, sample_categorical

MixtureParameters = dict[str, tf.Tensor]
_MIN_TEMPERATURE = 1e-4


@keras.saving.register_keras_serializable("tfbezier")
class GaussianMixtureHead(keras.layers.Layer):
    """Maps features [..., F] to the parameters of a mixture of Gaussians (the GMM of Eq. 11).

    The output has "logits" [..., M], "mean" and "scale" [..., M, D] and, if `correlated`, "slope"
    [..., M]. A correlated component is stored by its Cholesky factor: x is normal, and so is y
    about a line of that slope. That is SketchRNN's family, with no division by 1 - ρ².

    Args:
        components: M, the number of Gaussians.
        dimensions: D, the size of a sample. It is 2 if `correlated`.
        correlated: Use full covariances, not diagonal ones.
        min_scale: The smallest standard deviation. Without it, integer data gives infinite peaks.

    Example:
        >>> head = GaussianMixtureHead(20)
        >>> loss = -head.get_distribution(head(features)).log_prob(targets)
    """

    def __init__(
        self,
        components: int,
        dimensions: int = 2,
        correlated: bool = True,
        min_scale: float = 1e-2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if correlated and dimensions != 2:
            raise ValueError(f"`correlated=True` requires `dimensions=2`, not {dimensions}")
        self.components, self.dimensions = components, dimensions
        self.correlated, self.min_scale = correlated, min_scale
        self.dense = create_dense(components * (1 + 2 * dimensions + correlated), "output", 0.05)

    def build(self, features_shape: Any) -> None:
        self.dense.build(features_shape)

    def call(self, features: tf.Tensor) -> MixtureParameters:
        m, d = self.components, self.dimensions
        sizes = [m, m * d, m * d] + [m] * self.correlated
        logits, mean, log_scale, *slope = tf.split(self.dense(features), sizes, axis=-1)
        scale = self.min_scale + ops.exp(ops.minimum(log_scale - 1, 4.0))
        mean, scale = (ops.reshape(x, (-1, *ops.shape(x)[1:-1], m, d)) for x in (mean, scale))
        return {"logits": logits, "mean": mean, "scale": scale, **dict(zip(["slope"], slope))}

    def get_distribution(self, parameters: MixtureParameters, temperature: float = 1.0) -> Any:
        """Return the `tfp.distributions.MixtureSameFamily` that `parameters` describe.

        As in SketchRNN, `temperature` divides the logits and multiplies the variances.
        """
        # TensorFlow Probability takes seconds to import, and sampling does not need it.
        with tf.init_scope():
            from tensorflow_probability import distributions as tfd

        mean, scale = parameters["mean"], parameters["scale"] * temperature**0.5
        if self.correlated:
            x, y = tf.unstack(scale, axis=-1)
            rows = tf.stack([x, 0 * x], -1), tf.stack([parameters["slope"] * x, y], -1)
            components = tfd.MultivariateNormalTriL(mean, tf.stack(rows, -2))
        else:
            components = tfd.MultivariateNormalDiag(mean, scale)
        logits = parameters["logits"] / max(temperature, _MIN_TEMPERATURE)
        return tfd.MixtureSameFamily(tfd.Categorical(logits), components)

    def sample(
        self, parameters: MixtureParameters, noise: tf.Tensor, temperature: tf.Tensor
    ) -> tf.Tensor:
        """Sample `get_distribution` [N, D] with ops that convert to TFLite. D must be even.

        Args:
            parameters: The layer's output for features [N, F].
            noise: Uniform numbers [N, 1 + D].
            temperature: One value for each row, [N, 1].
        """
        logits = parameters["logits"] / tf.maximum(temperature, _MIN_TEMPERATURE)
        component = sample_categorical(logits, noise[:, :1])
        mean, scale = (
            tf.reduce_sum(parameters[name] * tf.expand_dims(component, 2), axis=1)
            for name in ("mean", "scale")
        )
        offset = scale * tf.sqrt(temperature) * convert_uniform_to_normal(noise[:, 1:])
        if self.correlated:
            slope = tf.reduce_sum(parameters["slope"] * component, axis=1, keepdims=True)
            offset += offset[:, :1] * slope * [0.0, 1.0]
        return mean + offset

    def get_config(self) -> dict[str, Any]:
        names = ("components", "dimensions", "correlated", "min_scale")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
