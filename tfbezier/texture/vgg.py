"""The convolutional layers of VGG-16 and VGG-19 (Simonyan and Zisserman), as a Keras model."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from tfbezier.texture.weights import Weights
from tfbezier.texture.winograd import WinogradConv

_IMAGENET_MEAN, _IMAGENET_STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


def build_vgg(
    weights: Weights,
    layer_names: Sequence[str],
    *,
    max_pooling: bool = False,
    winograd: bool = False,
    bfloat16: bool = False,
) -> keras.Model:
    """Build a frozen VGG, as in `build_vgg(load_weights("vgg16"), ["conv5_3"], max_pooling=True)`.

    Args:
        weights: The result of `load_weights`.
        layer_names: The convolutions to output.
        max_pooling: Use the trained network's max pooling, not style transfer's average pooling.
        winograd: Use `WinogradConv` unless there is a GPU. It needs float32 and a batch size of 1.
        bfloat16: Compute in bfloat16.

    Returns:
        A model from RGB images [B, H, W, 3] in 0..1 to a dict of activations after ReLU.
    """
    policy = "mixed_bfloat16" if bfloat16 else "float32"
    winograd = winograd and not tf.config.get_visible_devices("GPU")
    pooling = keras.layers.MaxPooling2D if max_pooling else keras.layers.AveragePooling2D
    images = keras.Input((None, None, 3), batch_size=1 if winograd else None)
    x = keras.layers.Normalization(mean=_IMAGENET_MEAN, variance=_IMAGENET_STD**2)(images)
    outputs = {}
    for name, (kernel, bias) in weights.items():
        if name.endswith("_1") and name != "conv1_1":
            x = pooling(2, padding="same", dtype=policy)(x)
            # The network was trained on maxima, which are about twice the averages. Without this
            # gain the activations decay at each pooling, until biases dominate the deep layers.
            kernel = kernel if max_pooling else 2 * kernel
        # With three input channels, Winograd's transforms cost more than they save.
        if winograd and name != "conv1_1":
            x = WinogradConv(kernel, bias, name=name)(x)
        else:
            options = {"name": name, "dtype": policy, "trainable": False}
            # Zero initialization leaves the global random generators untouched.
            layer = keras.layers.Conv2D(
                len(bias), 3, 1, "same", activation="relu", kernel_initializer="zeros", **options
            )
            x = layer(x)
            layer.set_weights([kernel, bias])
        outputs[name] = x
        if outputs.keys() >= set(layer_names):
            break
    return keras.Model(images, {name: outputs[name] for name in layer_names}, name="vgg")
