"""Curve mode: the default generator."""

from collections.abc import Sequence
from typing import Any

import keras

from tfbezier.errors import Error
from tfbezier.layers.curve_backbone import CurveBackbone
from tfbezier.layers.curve_head import CurveHead
from tfbezier.layers.curve_latent_model import TYPICAL_TOKEN_COUNT, CurveLatentModel
from tfbezier.layers.transformer_stage import get_head_count
from tfbezier.models.generator import Generator
from tfbezier.presets import GENERATORS
from tfbezier.style import STYLE_ATTRIBUTES, StyleDefaults
from tfbezier.tokenizers.curve import CurveTokenizer


@keras.saving.register_keras_serializable("tfbezier")
class CurveGenerator(Generator):
    """A Transformer that generates one pen move, line, quadratic or cubic a step.

    Its presets are "base" and "small". `Generator` describes a batch.

    Args:
        categories: The names of the categories.
        width: The size of the decoder's features.
        depth: The number of attention blocks in a stage, which share their keys and values.
        stages: The number of decoder stages.
        key_value_heads: It must divide the number of query heads, `ceil(width / 40)`.
        encoder_width: The size of the encoder's features.
        encoder_stages: The number of bidirectional stages in the encoder.
        latent: The size of z. It is even.
        prior_width: The hidden size of the prior from which a new sketch takes its z. With 0 there
            is no prior, and new sketches are sampled without z.
        latent_probability: The fraction of training examples that are conditioned on their z.
        kl_weight: The weight of the KL term.
        max_length: The maximum number of tokens in a sketch.
        temperature: The default for sampling.
        guidance: The classifier-free guidance of the category at temperature 0.
        style_defaults: The attributes ("quality", "detail") that the model learns, each with the
            range `[low, high]` of its default for sampling, or None to leave it unspecified.

    Example:
        >>> model = CurveGenerator(["cat"], width=128)
        >>> model.compile()
        >>> model.fit(tfbezier.dataset(model, tfbezier.read("cat.ndjson")), epochs=20)
    """

    mode = "curve"
    presets = GENERATORS
    tokenizer = CurveTokenizer()
    weight_decay = 0.1
    loss_divisor = TYPICAL_TOKEN_COUNT

    def __init__(
        self,
        categories: Sequence[str] = (),
        *,
        width: int = 128,
        depth: int = 3,
        stages: int = 1,
        key_value_heads: int = 1,
        encoder_width: int = 96,
        encoder_stages: int = 0,
        latent: int = 32,
        prior_width: int = 128,
        latent_probability: float = 0.75,
        kl_weight: float = 0.1,
        max_length: int = 128,
        temperature: float = 0.5,
        guidance: float = 0.5,
        style_defaults: StyleDefaults | None = None,
        **kwargs: Any,
    ) -> None:
        hyperparameters = self.collect_hyperparameters(locals())
        if get_head_count(width) % key_value_heads:
            raise Error(
                f"key_value_heads={key_value_heads} must divide the {get_head_count(width)} "
                f"query heads of width={width}"
            )
        initializer = keras.initializers.RandomNormal(stddev=0.3)
        latent_options = encoder_width, encoder_stages, prior_width, latent_probability, kl_weight
        super().__init__(
            categories,
            keras.layers.Embedding(
                len(categories) + 1, width, initializer, name="category_embedding"
            ),
            CurveBackbone(width, depth, stages, key_value_heads, latent, name="backbone"),
            CurveHead(width, name="head"),
            CurveLatentModel(latent, *latent_options, name="latent_model"),
            hyperparameters,
            **kwargs,
        )
        self.style_defaults = (
            dict.fromkeys(STYLE_ATTRIBUTES) if style_defaults is None else dict(style_defaults)
        )

    def get_config(self) -> dict[str, Any]:
        ranges = {name: bounds and list(bounds) for name, bounds in self.style_defaults.items()}
        return {**super().get_config(), "style_defaults": ranges}
