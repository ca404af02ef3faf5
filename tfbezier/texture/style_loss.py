"""The loss of Gatys, Ecker and Bethge, "A Neural Algorithm of Artistic Style" (2015).

Each term is divided by the squared norm of its target, where the paper divides by the layer's
size. One set of weights then suits any network, image size and style.
"""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from tfbezier.graphs import trace_function
from tfbezier.sketch import Array

CONTENT_LAYER = "conv4_2"
STYLE_LAYERS = ("conv1_1", "conv2_1", "conv3_1", "conv4_1", "conv5_1")
LOSS_LAYERS = (*STYLE_LAYERS, CONTENT_LAYER)


@tf.custom_gradient
def compute_gram(features: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    """Return the Gram matrix [C, C] of features [..., C] (Eq. 3), averaged over positions."""
    flat = tf.reshape(features, [-1, features.shape[-1]])

    def compute_gradient(upstream: tf.Tensor) -> tf.Tensor:
        # One large matrix product, where automatic differentiation computes two.
        symmetric = (upstream + tf.transpose(upstream)) / flat.shape[0]
        return tf.reshape(tf.matmul(flat, symmetric), features.shape)

    return tf.matmul(flat, flat, transpose_a=True) / flat.shape[0], compute_gradient


def compute_relative_error(value: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """Return |value - target|² / |target|²: Eq. 1 for features, and Eq. 4 for Gram matrices."""
    return tf.nn.l2_loss(value - target) / (tf.nn.l2_loss(target) + 1e-8)


def create_style_loss(
    network: keras.Model,
    content: Array,
    styles: Sequence[tuple[Array, float]],
    content_weight: float,
    layer_weights: Sequence[float],
    smoothness: float,
) -> Callable[[Array], tuple[float, Array]]:
    """Create Eq. 7 plus total variation. Images are float32 [H, W, 3] in 0..1.

    Args:
        network: A VGG that outputs `LOSS_LAYERS`.
        content: The image whose features are the content target.
        styles: Pairs of an image and its weight in the target Gram matrices. The weights sum to 1.
        content_weight, layer_weights, smoothness: As in `stylize`.

    Returns:
        A function from an image of the size of `content` to the loss and its gradient.
    """

    def extract_features(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: tf.cast(x, tf.float32) for name, x in network(image[None]).items()}

    content_target = extract_features(content)[CONTENT_LAYER]
    gram_targets = dict.fromkeys(STYLE_LAYERS, 0.0)
    for style, weight in styles:
        style_features = extract_features(style)
        for name in STYLE_LAYERS:
            gram_targets[name] += weight * compute_gram(style_features[name])

    def compute_loss_and_gradient(image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(image)
            features = extract_features(image)
            loss = content_weight * compute_relative_error(features[CONTENT_LAYER], content_target)
            for (name, target), weight in zip(gram_targets.items(), layer_weights):
                loss += weight * compute_relative_error(compute_gram(features[name]), target)
            for differences in (image[1:] - image[:-1], image[:, 1:] - image[:, :-1]):
                if differences.shape.num_elements():
                    loss += smoothness * tf.reduce_mean(differences**2)
        return loss, tape.gradient(loss, image)

    graph = trace_function(compute_loss_and_gradient).get_concrete_function(content)

    def evaluate_loss(image: Array) -> tuple[float, Array]:
        loss, gradient = graph(image)
        return float(loss), gradient.numpy()

    return evaluate_loss
