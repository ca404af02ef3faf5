"""The decoder of curve mode."""

from typing import Any

import keras
import tensorflow as tf

from tfbezier.layers.transformer import Transformer
from tfbezier.ops.curve_features import TOKEN_FEATURE_COUNT, encode_token
from tfbezier.ops.network import create_dense, map_steps
from tfbezier.ops.rasterization import (
    RASTER_FEATURE_COUNT,
    RASTER_SIZE,
    extract_raster_features,
    rasterize_tokens,
)
from tfbezier.ops.style import STYLE_SIZE
from tfbezier.tokenizers.curve import CurveToken


class CurveBackbone(keras.layers.Layer):
    """A causal Transformer over curve tokens and a coarse raster of the sketch so far."""

    def __init__(
        self, width: int, depth: int, stages: int, key_value_heads: int, latent: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.output_size, self.latent = width, latent
        self.condition_dense = create_dense(width, "condition", 0.3, use_bias=False)
        self.token_dense = create_dense(width, "token_projection", 2)
        self.raster_dense = create_dense(width, "raster_projection", use_bias=False)
        self.transformer = Transformer(width, depth, stages, key_value_heads, name="transformer")

    def build(self, previous_tokens_shape: Any) -> None:
        self.condition_dense.build((None, STYLE_SIZE + 1 + self.latent))
        self.token_dense.build((None, TOKEN_FEATURE_COUNT))
        self.raster_dense.build((None, RASTER_FEATURE_COUNT))
        self.transformer.build((None, None, self.output_size))

    def get_initial_state(
        self, category_embedding: tf.Tensor, style: tf.Tensor, z: tf.Tensor, has_latent: tf.Tensor
    ) -> list[tf.Tensor]:
        """Return the conditioning vector, an empty raster and an empty cache."""
        has_latent, batch_size = tf.expand_dims(has_latent, 1), tf.shape(z)[0]
        conditioning = self.condition_dense(tf.concat([style, has_latent, z * has_latent], axis=1))
        raster = tf.zeros([batch_size, RASTER_SIZE])
        cache = self.transformer.get_initial_cache(batch_size)
        return [conditioning + category_embedding, raster, *cache]

    def call(
        self, previous_tokens: tf.Tensor, state: list[tf.Tensor], seed: tf.Tensor | None = None
    ) -> tf.Tensor:
        rasters = tf.cumsum(map_steps(rasterize_tokens, previous_tokens), axis=1)
        embeddings = map_steps(self._embed_tokens, previous_tokens, rasters)
        return self.transformer(embeddings + state[0][:, None])

    def decode_step(
        self, previous_tokens: tf.Tensor, state: list[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return one step of `call`, and the next state."""
        conditioning, raster, *cache = state
        raster += rasterize_tokens(previous_tokens)
        inputs = self._embed_tokens(previous_tokens, raster) + conditioning
        hidden, cache = self.transformer.decode_step(inputs, cache)
        return hidden, [conditioning, raster, *cache]

    def _embed_tokens(self, tokens: tf.Tensor, raster: tf.Tensor) -> tf.Tensor:
        raster_features = extract_raster_features(raster, CurveToken.from_tensor(tokens).end)
        return self.token_dense(encode_token(tokens)) + self.raster_dense(raster_features)
