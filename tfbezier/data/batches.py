"""Seeded batches of a corpus, as NumPy arrays."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from tfbezier.categories import ANY_CATEGORY
from tfbezier.data.augmentation import Augmentation
from tfbezier.data.corpus import Corpus
from tfbezier.sketch import Array, pad_rows
from tfbezier.style import STYLE_ATTRIBUTES, UNSPECIFIED

_CATEGORY_SIZE_EXPONENT = 0.6
"""A category's frequency is its size to this power, so that small categories are learned too."""
_CONDITION_DROPOUT = {"category": 0.1, "quality": 0.25, "detail": 0.4}
_PERCENTILE_NOISE_STDDEV = 0.05
_MAX_POOL_BATCH_COUNT = 32
"""So many batches are sampled together and sorted by length, to reduce padding."""


def compute_percentiles(scores: Array, groups: Array) -> Array:
    """Return each score's percentile within its group, or `UNSPECIFIED` where it is NaN.

    Ties are broken at random with a fixed seed, so that the percentiles cover 0 to 1 evenly.
    """
    indices = np.random.RandomState(0).permutation(np.flatnonzero(~np.isnan(scores)))
    indices = indices[np.lexsort([scores[indices], groups[indices]])]
    starts, stops = (groups[indices].searchsorted(groups[indices], s) for s in ("left", "right"))
    percentiles = np.full(len(scores), UNSPECIFIED, np.float32)
    percentiles[indices] = (np.arange(len(indices)) - starts + 0.5) / (stops - starts)
    return percentiles


def read_batch(corpus: Corpus, indices: Array, columns: Mapping[str, Array]) -> dict[str, Array]:
    """Return the unchanged sketches `indices`, packed, with their values of `columns`."""
    values = {name: column[indices] for name, column in columns.items()}
    return pad_rows([corpus.get_points(index) for index in indices]) | values


def iterate_training_batches(
    corpus: Corpus,
    indices: Array,
    columns: Mapping[str, Array],
    batch_size: int,
    augmentation: Augmentation,
    seed: int,
    first_step: int = 0,
) -> Iterator[dict[str, Array]]:
    """Yield augmented batches without end. Each depends on `seed` and its step alone.

    A batch has the entries of `read_batch`, "augmentations" and "seed". Columns named "category",
    "quality" or "detail" are randomly set to unspecified, and the percentiles get noise.
    """
    labels = corpus.columns["label"][indices]
    lengths = corpus.columns.get("token_count", corpus.columns["lengths"])
    label_counts = np.bincount(labels)
    repeats = (label_counts.max() / label_counts[labels]) ** (1 - _CATEGORY_SIZE_EXPONENT)
    # A pool larger than the data would fill each batch with copies of a few sketches.
    batch_count = int(np.clip(len(indices) // batch_size, 1, _MAX_POOL_BATCH_COUNT))
    pool_count, epoch = max(1, round(repeats.sum() / (batch_size * batch_count))), None
    for step in itertools.count(first_step):
        pool_index, batch_index = divmod(step, batch_count)
        if epoch != pool_index // pool_count:
            epoch = pool_index // pool_count
            rng = np.random.default_rng([seed, 0, epoch])
            repeated = np.repeat(indices, (repeats + rng.random(len(indices))).astype(int))
            pools = np.resize(rng.permutation(repeated), (pool_count, batch_size * batch_count))
        pool = pools[pool_index % pool_count]
        pool = pool[np.argsort(lengths[pool], kind="stable")].reshape(batch_count, batch_size)
        rows = np.random.default_rng([seed, 1, pool_index]).permutation(pool)[batch_index]
        rng = np.random.default_rng([seed, 2, step])
        points, roles, flags = zip(*(augmentation(*corpus.get_points(row), rng) for row in rows))
        yield {
            **pad_rows(list(zip(points, roles))),
            **{name: _augment_column(name, column[rows], rng) for name, column in columns.items()},
            "augmentations": np.array(flags, np.float32),
            "seed": rng.integers(2**62, size=batch_size),
        }


def _augment_column(name: str, values: Array, rng: np.random.Generator) -> Array:
    is_dropped = rng.random(len(values)) < _CONDITION_DROPOUT.get(name, 0)
    if name not in STYLE_ATTRIBUTES:
        return np.where(is_dropped, ANY_CATEGORY, values)
    noisy = np.clip(values + rng.normal(0, _PERCENTILE_NOISE_STDDEV, len(values)), 0, 1)
    return np.where(is_dropped | (values < 0), UNSPECIFIED, noisy).astype(np.float32)
