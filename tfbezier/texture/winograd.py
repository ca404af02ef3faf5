"""3x3 convolution by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016): a quarter of the multiplies.

Convolutions dominate style transfer. benchmarks/texture_style.py compares this with `Conv2D`.
"""

import functools
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from tfbezier.graphs import trace_function
from tfbezier.sketch import Array

_B_T = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_A_T = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_TILES_PER_BAND = 256
# A Kronecker square transforms both axes of a flattened tile in one product.
_INPUT, _KERNEL, _OUTPUT = (np.kron(m, m).astype(np.float32) for m in (_B_T, _G, _A_T))


class WinogradConv(keras.layers.Layer):
    """A frozen `Conv2D(padding="same", activation="relu")` for one image [1, H, W, in]."""

    def __init__(self, kernel: Array, bias: Array, name: str | None = None) -> None:
        super().__init__(name=name, dtype="float32")
        spectrum = (_KERNEL @ kernel.reshape(9, -1)).reshape(36, *kernel.shape[2:])
        self.spectrum = tf.Variable(spectrum, trainable=False)
        self.bias = tf.constant(bias)

    def compute_output_shape(self, shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*shape[:-1], len(self.bias))

    def call(self, image: tf.Tensor) -> tf.Tensor:
        spectrum = tf.convert_to_tensor(self.spectrum)

        @tf.custom_gradient
        def convolve(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            return _convolve_image(x, spectrum, False), lambda dy: _convolve_image(
                dy, spectrum, True
            )

        return tf.nn.relu(tf.nn.bias_add(convolve(image), self.bias))


def _convolve_image(image: tf.Tensor, spectrum: tf.Tensor, adjoint: bool) -> tf.Tensor:
    """Convolve an image [1, H, W, C] with a `spectrum` [36, in, out], or apply the adjoint."""
    _, height, width, _ = image.shape
    filters = spectrum.shape[1 if adjoint else 2]
    # Bands of tiles keep the large intermediate arrays in the cache.
    column_count = -(-width // 4)
    band_count = -(-height * column_count // (4 * _TILES_PER_BAND))
    row_count = -(-height // (4 * band_count))

    dy, dx, y, x = np.ogrid[:6, :6, : 4 * row_count : 4, : 4 * column_count : 4]
    tile_indices = ((y + dy) * (4 * column_count + 2) + x + dx).astype(np.int32).ravel()
    pixel_indices = np.arange(16 * row_count * column_count, dtype=np.int32)
    pixel_indices = pixel_indices.reshape(4, 4, row_count, column_count).transpose(2, 0, 3, 1)
    pixel_indices = pixel_indices.reshape(4 * row_count, 4 * column_count)[:, :width]
    result = _trace_convolution(adjoint)(image, spectrum, tile_indices, pixel_indices)
    return tf.ensure_shape(result, [1, height, width, filters])


@functools.cache
def _trace_convolution(adjoint: bool) -> Callable[..., tf.Tensor]:
    """Trace one graph for all layers and sizes, because tracing a loop for each takes seconds."""
    # The adjoint has the kernel rotated by 180 degrees. Rotating each input and output tile is
    # equivalent, and needs no second copy of the weights.
    encode, decode = (_INPUT[:, ::-1], _OUTPUT[::-1]) if adjoint else (_INPUT, _OUTPUT)

    def convolve(
        image: tf.Tensor, spectrum: tf.Tensor, tile_indices: tf.Tensor, pixel_indices: tf.Tensor
    ) -> tf.Tensor:
        height, width, channels = tf.unstack(tf.shape(image)[1:])
        depth, filters = tf.shape(pixel_indices)[0], tf.shape(spectrum)[1 if adjoint else 2]

        def convolve_band(top: tf.Tensor) -> tf.Tensor:
            first, last = tf.maximum(top - 1, 0), tf.minimum(top + depth + 1, height)
            padding = [[first - top + 1, top + depth + 1 - last], [1, 1 + -width % 4], [0, 0]]
            padded = tf.pad(tf.squeeze(image, 0)[first:last], padding)
            tiles = tf.gather(tf.reshape(padded, [-1, channels]), tile_indices)
            tiles = tf.matmul(encode, tf.reshape(tiles, [36, -1]))
            tiles = tf.matmul(tf.reshape(tiles, [36, -1, channels]), spectrum, transpose_b=adjoint)
            tiles = tf.matmul(decode, tf.reshape(tiles, [36, -1]))
            return tf.gather(tf.reshape(tiles, [-1, filters]), pixel_indices)

        tops = tf.range(0, height, depth)
        bands = tf.map_fn(convolve_band, tops, fn_output_signature="float32", parallel_iterations=2)
        return tf.reshape(bands, [-1, width, filters])[:height][None]

    ranks = [(4, tf.float32), (3, tf.float32), (1, tf.int32), (2, tf.int32)]
    signature = [tf.TensorSpec([None] * rank, dtype) for rank, dtype in ranks]
    return trace_function(convolve, signature, experimental_attributes={"_noinline": True})
