"""The classifier whose features and predictions score generated sketches."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Literal

import keras
import tensorflow as tf
from keras import layers

from tfbezier import presets
from tfbezier.errors import Error
from tfbezier.models.base import BaseModel
from tfbezier.rendering.bitmaps import BITMAP_SIZE

_FEATURE_COUNT = 128
_RELU: dict[str, Any] = {"activation": "relu", "kernel_initializer": "he_normal"}
_create_convolution = partial(layers.Conv2D, padding="same", **_RELU)


@keras.saving.register_keras_serializable("tfbezier")
class SketchClassifier(BaseModel):
    """A convolutional classifier of rasterized sketches.

    Call it with {"bitmap": [B, 64, 64, 1]} for "features" [B, 128] and "logits" [B, categories].
    Training batches also hold "label" [B], an index into `categories`.

    Args:
        categories: The label of each class.
        architecture: "residual" is a strided convolution, then three stages that each halve the
            resolution and apply a residual convolution, and global average pooling.
            "sketch-a-net" is a compact version of the paper's network (Yu et al.).

    Example:
        >>> classifier = SketchClassifier.from_preset("default")
        >>> classifier({"bitmap": bitmaps})["logits"]
    """

    presets: ClassVar[dict[str, str]] = {"default": presets.CLASSIFIER.name}

    def __init__(
        self,
        categories: Sequence[str],
        architecture: Literal["residual", "sketch-a-net"] = "residual",
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if architecture not in _TRUNK_LAYERS:
            raise Error(
                f"`architecture` must be one of {list(_TRUNK_LAYERS)}, not {architecture!r}"
            )
        self.categories, self.architecture = tuple(categories), architecture
        self.trunk = keras.Sequential(_TRUNK_LAYERS[architecture](), name="trunk")
        self.logits_dense = layers.Dense(len(categories), kernel_initializer="zeros", name="logits")
        self.build()

    def build(self, batch_shape: Any = None) -> None:
        self.trunk.build((None, BITMAP_SIZE, BITMAP_SIZE, 1))
        self.logits_dense.build((None, _FEATURE_COUNT))

    def call(self, batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        features = self.trunk(batch["bitmap"])
        return {"features": features, "logits": self.logits_dense(features)}

    def compute_per_example_loss(self, batch: Any, outputs: Any) -> tf.Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(batch["label"], outputs["logits"])

    def create_optimizer(self) -> keras.Optimizer:
        return keras.optimizers.AdamW(1.5e-3, weight_decay=0.05, beta_2=0.99, global_clipnorm=2.0)

    def get_config(self) -> dict[str, Any]:
        config = {"categories": list(self.categories), "architecture": self.architecture}
        return {**super().get_config(), **config}


class _ResidualConvolution(layers.Conv2D):
    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return inputs + super().call(inputs)


def _create_residual_layers() -> list[keras.Layer]:
    trunk = [_create_convolution(16, 5, 2, name="stem")]
    for i, filters in enumerate((32, 64, 160)):
        trunk += [
            _create_convolution(filters, 3, 2, name=f"downsample_{i}"),
            _ResidualConvolution(filters, 3, padding="same", name=f"residual_{i}", **_RELU),
        ]
    pooling = layers.GlobalAveragePooling2D(name="pooling")
    return [*trunk, pooling, layers.Dense(_FEATURE_COUNT, name="features", **_RELU)]


def _create_sketch_a_net_layers() -> list[keras.Layer]:
    create_pooling = partial(layers.MaxPool2D, 3, 2, "same")
    return [
        _create_convolution(24, 9, 2, name="conv_0"),
        create_pooling(name="pooling_0"),
        _create_convolution(48, 5, name="conv_1"),
        create_pooling(name="pooling_1"),
        _create_convolution(64, 3, name="conv_2"),
        _create_convolution(96, 3, name="conv_3"),
        create_pooling(name="pooling_2"),
        layers.Flatten(name="flatten"),
        layers.Dense(256, name="dense_0", **_RELU),
        layers.Dense(_FEATURE_COUNT, name="dense_1", **_RELU),
    ]


_TRUNK_LAYERS = {"residual": _create_residual_layers, "sketch-a-net": _create_sketch_a_net_layers}
