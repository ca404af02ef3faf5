"""The generator that all four modes compose from their own parts."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import keras
import tensorflow as tf

from tfbezier.categories import ANY_CATEGORY
from tfbezier.errors import Error
from tfbezier.models.base import BaseModel
from tfbezier.models.migration import ADAM_LAYER_PATTERN
from tfbezier.ops.style import STYLE_SIZE, encode_style
from tfbezier.style import AUGMENTATION_FLAGS, UNSPECIFIED, StyleDefaults
from tfbezier.tokenizers.base import Tokenizer

Batch = dict[str, tf.Tensor]

_RANGES = {
    "depth": (1, 48),
    "dropout": (0, 0.9),
    "encoder_stages": (0, 48),
    "latent_probability": (0, 1),
    "max_length": (2, 4096),
    "prior_width": (0, 4096),
    "stages": (1, 48),
    "temperature": (0, 2),
}


class Generator(BaseModel):
    """An autoregressive model of a sketch's tokens (Eq. 2), given a category and a latent vector z.

    Calling it on a batch returns each example's "loss", and two of its terms in nats:
    "reconstruction" and "kl". `fit` and `evaluate` report both as metrics. A batch is a dict, in
    which only the first two entries are required:

    - "tokens" float32 [B, T, token_size] and "lengths" int32 [B], from `tokenizer.encode`.
    - "category" int32 [B]: 1 plus an index into `categories`, or 0 for unspecified.
    - "quality" and "detail" float32 [B]: percentiles from 0 to 1, or -1 for unspecified.
    - "augmentations" float32 [B, 4]: flags for mirrored, reordered, shrunk and warped examples.
    - "seed" int64 [B]: determines each example's noise.
    - "progress" float32 [B]: the completed fraction of training, which anneals the KL weight.

    Args:
        categories: The names of the categories.
        category_embedding: Has a row for "unspecified", and then one for each category.
        backbone: Maps previous tokens to hidden features, in one pass or by `decode_step`.
        head: Gives the log probability of a token for hidden features, and has `sample_token`.
        latent_model: Gives z and the latent loss, and has `compute_posterior` and
            `prepare_sampling`.
        hyperparameters: The subclass's constructor arguments. Each becomes an attribute.
    """

    mode: ClassVar[str]
    tokenizer: ClassVar[Tokenizer]
    weight_decay: ClassVar[float]

    latent: int
    max_length: int
    temperature: float
    guidance = 0.0
    style_defaults: StyleDefaults = {}
    loss_divisor: int
    """Divides the reconstruction term of the loss."""

    def __init__(
        self,
        categories: Sequence[str],
        category_embedding: keras.layers.Embedding,
        backbone: keras.Layer,
        head: keras.Layer,
        latent_model: keras.Layer,
        hyperparameters: Mapping[str, Any],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.categories = tuple(categories)
        if isinstance(categories, str) or len(set(self.categories)) < len(self.categories):
            raise Error(f"`categories` must be a list of distinct names, not {categories!r:.80}")
        self.category_embedding, self.backbone = category_embedding, backbone
        self.head, self.latent_model = head, latent_model
        for name, value in hyperparameters.items():
            setattr(self, name, value)
        self.reconstruction_metric = keras.metrics.Mean(name="reconstruction")
        self.kl_metric = keras.metrics.Mean(name="kl")
        self.build()

    @classmethod
    def validate_hyperparameters(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return all numeric constructor arguments: the defaults, updated with valid `values`."""
        parameters = inspect.signature(_find_constructor(cls)).parameters.values()
        validated = {p.name: p.default for p in parameters if isinstance(p.default, int | float)}
        for name, value in values.items():
            if name not in validated:
                raise Error(f"{cls.mode} mode has no {name!r}; it has {', '.join(validated)}")
            value_type = type(validated[name])
            low, high = _RANGES.get(name, (1, 4096) if value_type is int else (0, 100))
            if not low <= value <= high or value_type(value) != value:
                expected = f"{value_type.__name__} from {low} to {high}"
                raise Error(f"{name} must be {expected}, not {value}")
            if name == "latent" and value % 2:
                raise Error(f"latent must be even, not {value}")
            validated[name] = value_type(value)
        return validated

    @classmethod
    def collect_hyperparameters(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the numeric entries of a constructor's `arguments`, validated."""
        names = cls.validate_hyperparameters({})
        return cls.validate_hyperparameters({name: arguments[name] for name in names})

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The numeric constructor arguments."""
        return {name: getattr(self, name) for name in self.validate_hyperparameters({})}

    def build(self, batch_shape: Any = None) -> None:
        self.category_embedding.build()
        self.backbone.build((None, None, self.tokenizer.token_size))
        self.head.build((None, self.backbone.output_size))
        self.latent_model.build((None, self.category_embedding.output_dim + STYLE_SIZE))

    def call(self, batch: Batch, training: bool = False) -> Batch:
        batch = _add_default_inputs(batch, training)
        tokens, category_embedding = batch["tokens"], self.category_embedding(batch["category"])
        style = encode_style(batch["augmentations"], batch["quality"], batch["detail"])
        conditioning = tf.concat([category_embedding, style], axis=1)
        latent = self.latent_model(conditioning, batch, training=bool(training))
        state = self.backbone.get_initial_state(
            category_embedding, style, latent["z"], latent["has_latent"]
        )
        batch_size, step_count = tf.shape(tokens)[0], tf.shape(tokens)[1]
        start_tokens = tf.tile([[self.tokenizer.start_token]], [batch_size, 1, 1])
        previous_tokens = tf.concat([start_tokens, tokens[:, :-1]], axis=1)
        hidden = self.backbone(previous_tokens, state, batch["seed"] if training else None)
        indices = tf.where(tf.sequence_mask(batch["lengths"], step_count))
        log_prob = self.head(*(tf.gather_nd(x, indices) for x in (hidden, previous_tokens, tokens)))
        nll = -tf.math.unsorted_segment_sum(log_prob, indices[:, 0], batch_size)
        loss = nll / self.loss_divisor + latent["loss"]
        return {"loss": loss, "reconstruction": nll, "kl": latent["kl"]}

    def embed_category(self, category: tf.Tensor, temperature: tf.Tensor) -> tf.Tensor:
        """Return the embeddings of `category` [B] for sampling, with classifier-free guidance.

        Guidance is `guidance` at a `temperature` [B, 1] of 0, and falls linearly to none at 1.
        """
        table = self.category_embedding.embeddings.value
        conditional, unconditional = tf.gather(table, category), tf.gather(table, [ANY_CATEGORY])
        scale = self.guidance * tf.nn.relu(1 - temperature)
        return conditional + scale * (conditional - unconditional)

    def compute_metrics(
        self, x: Any, y: Any, y_pred: Batch, sample_weight: Any = None
    ) -> dict[str, Any]:
        self.reconstruction_metric.update_state(y_pred["reconstruction"], sample_weight)
        self.kl_metric.update_state(y_pred["kl"], sample_weight)
        return super().compute_metrics(x, y, y_pred, sample_weight)

    def create_optimizer(self) -> keras.Optimizer:
        """Return Muon for the hidden kernels, with Adam for all other weights."""
        return keras.optimizers.Muon(
            4e-3,
            weight_decay=self.weight_decay,
            adam_beta_2=0.99,
            global_clipnorm=2.0,
            exclude_layers=[ADAM_LAYER_PATTERN],
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "categories": list(self.categories), **self.hyperparameters}


def _add_default_inputs(batch: Batch, training: bool) -> Batch:
    shape = tf.shape(batch["lengths"])
    defaults = {
        "category": tf.fill(shape, ANY_CATEGORY),
        "quality": tf.fill(shape, UNSPECIFIED),
        "detail": tf.fill(shape, UNSPECIFIED),
        "augmentations": tf.zeros([shape[0], len(AUGMENTATION_FLAGS)]),
        "seed": tf.zeros(shape, tf.int64),
        "progress": tf.ones(shape),
    }
    if unknown := batch.keys() - {"tokens", "lengths", *defaults}:
        raise Error(f"a batch has no entry {min(unknown)!r}; it may have {', '.join(defaults)}")
    if training and "seed" not in batch:
        defaults["seed"] = tf.random.uniform(shape, 0, 2**62, tf.int64)
    return {**defaults, **batch}


def _find_constructor(model_class: type) -> Any:
    """Return the constructor of the mode's own class, which a user's subclass may wrap."""
    return next(base for base in model_class.__mro__ if "mode" in vars(base)).__init__  # type: ignore[misc]
