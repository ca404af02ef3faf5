"""The likelihood of drawings under a generator."""

import os
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import tensorflow as tf

from tfbezier.caching import FileCache
from tfbezier.categories import ANY_CATEGORY, match_category, parse_category
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.graphs import trace_function
from tfbezier.inference.requests import Sketches, list_sketches
from tfbezier.models.generator import Batch, Generator
from tfbezier.models.modes import load_generator
from tfbezier.parallel import map_parallel
from tfbezier.presets import resolve_generator_file
from tfbezier.sketch import Array
from tfbezier.training import dataset

_BATCH_SIZE = 32
_load_file = FileCache(load_generator)


def log_likelihood(
    sketches: Sketches, category: str | None = None, *, model: PathLike | Generator | None = None
) -> Array:
    """Compute the log density of each drawing's tokens, on the canvas and fitted as in training.

    In curve mode it is exact, without z and with `quality` and `detail` unspecified. In the other
    modes it is the evidence lower bound, from one sample of z that depends on the drawing alone.
    Values compare between categories and between models of one mode. They sum over tokens, so they
    also depend on the length of a drawing.

    Args:
        sketches: One drawing or several, in any units.
        category: The category to condition on. By default it is the drawing's label, or the only
            category, or else unspecified.
        model: A preset ("base", the default, or "small"), a run directory, a `.keras` file or a
            Keras generator.

    Returns:
        float32 [len(sketches)], in nats.
    """
    drawings = list_sketches(sketches)
    if isinstance(model, str | os.PathLike | None):
        model = _load_file(resolve_generator_file(model))
    if not isinstance(model, Generator):
        raise Error(f"`model` must be a Keras generator or a path, not {type(model).__name__}")
    categories = model.categories
    category = category and parse_category(category, categories)
    if not drawings:
        return np.zeros(0, np.float32)
    corpus = dataset.build_corpus(model.mode, drawings)
    names = (category or match_category(label, categories) for label in corpus.labels)
    default = 1 if len(categories) == 1 else ANY_CATEGORY
    table = np.array([categories.index(name) + 1 if name else default for name in names], np.int32)
    category_indices = table[corpus.columns["label"]]
    order = np.argsort(corpus.columns["token_count"], kind="stable")
    batches = (
        dataset.read_unaugmented_batch(corpus, category_indices, indices)
        for indices in dataset.split_batches(corpus, order, _BATCH_SIZE)
    )
    return np.concatenate(list(map_parallel(_trace_likelihood(model), batches)))[np.argsort(order)]


@lru_cache(maxsize=4)
def _trace_likelihood(model: Generator) -> Callable[[dict[str, Array]], tf.Tensor]:
    def compute_likelihood(batch: Batch) -> tf.Tensor:
        outputs = model(dataset.tokenize_batch(model.mode, batch))
        return -outputs["reconstruction"] - outputs["kl"]

    return trace_function(compute_likelihood).get_concrete_function(dataset.UNAUGMENTED_SPEC)
