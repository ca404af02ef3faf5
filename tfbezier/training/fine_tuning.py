"""The changes to a generator's recipe that start it from a trained model."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier.categories import ANY_CATEGORY, match_category
from tfbezier.data.corpus import Corpus
from tfbezier.errors import Error
from tfbezier.graphs import trace_function
from tfbezier.models.generator import Batch, Generator
from tfbezier.sketch import Array
from tfbezier.training.dataset import (
    AUGMENTATIONS,
    UNAUGMENTED_SPEC,
    read_unaugmented_batch,
    split_batches,
    tokenize_batch,
)
from tfbezier.training.recipe import Recipe

LEARNING_RATE = 1e-3
MAX_FEW_SHOT_COUNT = 2000
"""Below this number of training drawings, curve mode is fine-tuned by `adapt_to_few_shot`."""
FEW_SHOT_HYPERPARAMETERS = {"temperature": 0.15, "latent_probability": 0.0}
FEW_SHOT_DETAIL = [0.2, 0.7]
FEW_SHOT_AUGMENTATION = replace(
    AUGMENTATIONS["curve"],
    mirror_probability=0.2,
    warp_probability=0.7,
    is_warp_flagged=False,
)
"""Unflagged warps teach the model to continue strokes that deviate from the few that it sees."""

_EMBEDDING_NAME = "category_embedding/embeddings"
_EMBEDDING_LEARNING_RATE = 0.01
_SEARCH_SKETCH_COUNT, _SEARCH_CANDIDATE_COUNT = 16, 3

_logger = logging.getLogger(__name__)


def get_hyperparameters(base: Generator) -> dict[str, Any]:
    """Return the default constructor arguments of a model that is fine-tuned from `base`."""
    # A prior of z fits the old data alone. Without one, the model samples as the presets do.
    changes = {"prior_width": 0, "latent_probability": 0.28, "temperature": 0.3, "guidance": 0.15}
    values = base.hyperparameters
    return values | (changes if values.get("prior_width") else {})


def initialize_from_base(
    base: Generator, corpus: Corpus, training: Array, category: Array, model: Generator
) -> None:
    """Give `model` the weights of `base`. A new category starts as the most similar known one."""
    values = {name: variable.numpy() for name, variable in base.get_named_variables().items()}
    variables = model.get_named_variables()
    embedding = variables.pop(_EMBEDDING_NAME)
    for name, variable in variables.items():
        if name not in values or values[name].shape != variable.shape:
            raise Error(f"fine-tuning cannot change the sizes of layers, such as that of {name}")
        variable.assign(values[name])
    find_nearest_category, rows = _create_category_search(base), [ANY_CATEGORY]
    for index, name in enumerate(model.categories, 1):
        if match := match_category(name, base.categories):
            rows.append(base.categories.index(match) + 1)
            continue
        indices = training[category[training] == index][:_SEARCH_SKETCH_COUNT]
        indices = split_batches(corpus, indices, len(indices))[0]
        rows.append(find_nearest_category(read_unaugmented_batch(corpus, category, indices)))
        if rows[-1] != ANY_CATEGORY:
            _logger.info("%r starts from the category %r.", name, base.categories[rows[-1] - 1])
    embedding.assign(values[_EMBEDDING_NAME][rows])


def get_few_shot_batch_size(sketch_count: int) -> int:
    """Return the default batch size for `sketch_count` training drawings."""
    return int(np.clip(sketch_count // 32, 8, 32))


def adapt_to_few_shot(
    recipe: Recipe[Generator], sketch_count: int, width: int
) -> Recipe[Generator]:
    """Return `recipe` with the schedule and optimizer for `sketch_count` training drawings.

    It keeps the last weights. The validation loss rises within a few epochs, as the output
    distributions narrow, but samples take on the structure of new drawings only after that.
    """
    rate = float(f"{min(8e-5 * (384 / width) ** 1.5, LEARNING_RATE):.1g}")
    return replace(
        recipe,
        steps=10 * round(max(10, 1.9 * sketch_count**0.5)),
        validation_interval=50,
        learning_rate=rate,
        # Muon's orthogonalization would cost several times as much as so small a batch.
        create_optimizer=lambda: _FewShotAdam(_EMBEDDING_LEARNING_RATE / rate),
        keeps_last=True,
    )


class _FewShotAdam(keras.optimizers.Adam):
    """Adam with `embedding_factor` times the learning rate for the category embedding."""

    def __init__(self, embedding_factor: float) -> None:
        super().__init__(beta_2=0.99, global_clipnorm=2.0, name="few_shot_adam")
        self.embedding_factor = embedding_factor

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        factor = self.embedding_factor if "embeddings" in variable.name else 1.0
        super().update_step(gradient, variable, factor * learning_rate)


def _create_category_search(model: Generator) -> Callable[[dict[str, Array]], int]:
    """Return a function from a batch to the category under which `model` finds it likeliest.

    It ranks all categories by the gradient at "unspecified", and then compares the first exactly.
    """
    table = model.category_embedding.embeddings

    @trace_function(input_signature=[UNAUGMENTED_SPEC])
    def compute_nll(batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(table.value)
            nll = tf.reduce_mean(model(tokenize_batch(model.mode, batch))["reconstruction"])
        return nll, tf.convert_to_tensor(tape.gradient(nll, table.value))[ANY_CATEGORY]

    def find_nearest_category(batch: dict[str, Array]) -> int:
        def compute_category_nll(row: int) -> tuple[tf.Tensor, tf.Tensor]:
            return compute_nll(batch | {"category": np.full_like(batch["category"], row)})

        nll, gradient = compute_category_nll(ANY_CATEGORY)
        rows = 1 + np.argsort(table.numpy()[1:] @ gradient.numpy())[:_SEARCH_CANDIDATE_COUNT]
        losses = {ANY_CATEGORY: nll} | {int(row): compute_category_nll(row)[0] for row in rows}
        return min(losses, key=lambda row: float(losses[row]))

    return find_nearest_category
