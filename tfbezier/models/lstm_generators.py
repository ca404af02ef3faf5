"""The paper's generators and their baseline: sequence-to-sequence VAEs with LSTMs."""

from collections.abc import Sequence
from typing import Any, ClassVar

import keras

from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.layers.lstm_backbone import CATEGORY_EMBEDDING_SIZE, LSTMBackbone
from tfbezier.layers.lstm_latent_model import LSTMLatentModel
from tfbezier.layers.point_head import PointHead
from tfbezier.layers.stroke_head import StrokeHead
from tfbezier.models.generator import Generator
from tfbezier.tokenizers.point import PointTokenizer
from tfbezier.tokenizers.stroke import StrokeTokenizer


class _LSTMGenerator(Generator):
    """A bidirectional LSTM encodes a sketch as z, and an LSTM decodes it (Eq. 11 and 12)."""

    tokenizer: ClassVar[PointTokenizer | StrokeTokenizer]
    head_class: ClassVar[type[PointHead | StrokeHead]] = PointHead
    weight_decay = 0.01

    def __init__(
        self,
        categories: Sequence[str] = (),
        *,
        encoder_units: int = 256,
        decoder_units: int = 512,
        latent: int = 128,
        components: int = 20,
        dropout: float = 0.1,
        kl_weight: float = 0.5,
        kl_floor: float = 0.2,
        max_length: int = 250,
        temperature: float = 0.4,
        **kwargs: Any,
    ) -> None:
        hyperparameters = self.collect_hyperparameters(locals())
        latent_options = encoder_units, latent, dropout, kl_weight, kl_floor
        row_count = len(categories) + 1
        super().__init__(
            categories,
            keras.layers.Embedding(row_count, CATEGORY_EMBEDDING_SIZE, name="category_embedding"),
            LSTMBackbone(self.tokenizer, decoder_units, latent, dropout, name="backbone"),
            self.head_class(components, name="head"),
            LSTMLatentModel(self.tokenizer, *latent_options, name="latent_model"),
            hyperparameters,
            **kwargs,
        )
        self.loss_divisor = max_length


@keras.saving.register_keras_serializable("tfbezier")
class WaypointGenerator(_LSTMGenerator):
    """SketchRNN (Ha and Eck, 2018) at Magenta's default sizes: the paper's baseline.

    Args:
        categories: The names of the categories.
        encoder_units: The size of each direction's state in the encoder.
        decoder_units: The size of the decoder's state.
        latent: N_z, the size of z. It is even.
        components: M, the number of Gaussians in the output mixture.
        dropout: The rate of recurrent dropout.
        kl_weight: The final weight of the KL term.
        kl_floor: The KL divergence per dimension below which the term has no gradient.
        max_length: N_max, the maximum number of tokens in a sketch.
        temperature: The default for sampling.
    """

    mode = "waypoint"
    tokenizer = PointTokenizer(degree=1)


@keras.saving.register_keras_serializable("tfbezier")
class ControlPointGenerator(_LSTMGenerator):
    """The paper's control point mode (Eq. 10), with the arguments of `WaypointGenerator`."""

    mode = "control-point"
    tokenizer = PointTokenizer(degree=MAX_DEGREE)


@keras.saving.register_keras_serializable("tfbezier")
class StrokeGenerator(_LSTMGenerator):
    """The paper's stroke mode: one curve a step. It takes the arguments of `WaypointGenerator`."""

    mode = "stroke"
    tokenizer = StrokeTokenizer()
    head_class = StrokeHead

    def __init__(
        self,
        categories: Sequence[str] = (),
        *,
        encoder_units: int = 256,
        decoder_units: int = 512,
        latent: int = 128,
        components: int = 10,
        dropout: float = 0.1,
        kl_weight: float = 1.0,
        kl_floor: float = 0.2,
        max_length: int = 64,
        temperature: float = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(categories, **self.collect_hyperparameters(locals()), **kwargs)
