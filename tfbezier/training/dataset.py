"""From drawings to a generator's `tf.data` batches."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np
import tensorflow as tf

from tfbezier.categories import ANY_CATEGORY, match_category, parse_category
from tfbezier.data.augmentation import Augmentation
from tfbezier.data.batches import compute_percentiles, iterate_training_batches, read_batch
from tfbezier.data.corpus import UNLABELED, Corpus
from tfbezier.errors import Error
from tfbezier.fitting import fit
from tfbezier.fitting.modes import TRAINING_TOLERANCE, fit_mode_curves
from tfbezier.geometry.polyline_batch import PACKED_SPEC
from tfbezier.graphs import trace_function
from tfbezier.models.encoder import load_encoder
from tfbezier.models.generator import Batch, Generator
from tfbezier.models.modes import MODES
from tfbezier.ranges import check_number
from tfbezier.sketch import AnySketch, Array, Sketch, pack_sketches
from tfbezier.training.options import Options

BATCH_SIZES = {"curve": 96, "control-point": 48, "stroke": 64, "waypoint": 48}
AUGMENTATIONS = {
    "curve": Augmentation(0.5, 0.12, 0.2, 0.4, aspect_jitter=0.06),
    "control-point": Augmentation(scale_jitter=0.15, noise_stddev=1.0),
    "stroke": Augmentation(scale_jitter=0.15, noise_stddev=1.0),
    "waypoint": Augmentation(scale_jitter=0.15, point_dropout=0.1),
}
MAX_TOKEN_COUNT = 4096
"""Bounds a sketch's tokens. Its square bounds the attention matrices of an unaugmented batch."""
UNAUGMENTED_SPEC = PACKED_SPEC | {
    "category": tf.TensorSpec([None], tf.int32),
    "seed": tf.TensorSpec([None], tf.int64),
}
"""The entries of `read_unaugmented_batch`."""

type Scorer = Callable[[list[Sketch]], Array]
"""Returns a quality score for each sketch, or NaN."""


def dataset(
    model: Generator,
    sketches: Iterable[AnySketch],
    batch_size: int | None = None,
    seed: int = 0,
    anneal_steps: int = 10_000,
    *,
    training: bool = True,
) -> tf.data.Dataset:
    """Fit and tokenize drawings, as batches for `model.fit`, `evaluate` or `predict`.

    Args:
        model: The generator. `Generator` describes its batches.
        sketches: Drawings of the model's categories, in any units.
        batch_size: The maximum number of sketches in a batch. None is the mode's default.
        seed: Determines the order, the augmentations and the noise of z.
        anneal_steps: The number of training steps over which the weight of the KL term rises.
        training: If true, each pass is one shuffled and augmented epoch that differs from the
            last. It omits drawings that are blank, longer than `model.max_length`, or marked as
            "valid" or "test". If false, each pass has every sketch once, in order and unaugmented.

    Returns:
        A dataset of known length.
    """
    if not isinstance(model, Generator):
        raise Error(f"`model` must be a generator, not {type(model).__name__}")
    Options(batch_size=batch_size, seed=seed)
    check_number("anneal_steps", anneal_steps, 0)
    corpus, batch_size = build_corpus(model.mode, sketches), batch_size or BATCH_SIZES[model.mode]
    indices = corpus.select_indices(model.max_length, True) if training else np.arange(len(corpus))
    category = _match_labels(corpus, indices, model.categories)
    if not training:
        return create_ordered_dataset(model.mode, corpus, indices, category, batch_size, seed)
    batch_size = min(batch_size, len(indices))
    step_count = math.ceil(len(indices) / batch_size)
    styles = compute_style_percentiles(corpus, indices)
    columns = {"category": category} | {n: styles[n] for n in styles if n in model.style_defaults}
    arguments = corpus, indices, columns, batch_size, AUGMENTATIONS[model.mode], seed
    first_steps = itertools.count(0, step_count)

    def iterate_epoch() -> Iterator[dict[str, Array]]:
        # Each pass has its own iterator, because passes can run at once, on prefetching threads.
        first_step = next(first_steps)
        steps = range(first_step, first_step + step_count)
        for step, batch in zip(steps, iterate_training_batches(*arguments, first_step)):
            progress = min(step / anneal_steps, 1) if anneal_steps else 1
            yield batch | {"progress": np.full(batch_size, progress)}

    names = [*columns, "augmentations", "progress"]
    tokenized = create_token_dataset(model.mode, iterate_epoch, names)
    return tokenized.apply(tf.data.experimental.assert_cardinality(step_count))


def build_corpus(mode: str, sketches: Iterable[AnySketch], scorer: Scorer | None = None) -> Corpus:
    """Store the sketches as the curves of `mode`.

    The corpus has the additional columns "token_count", "quality_field" and "quality_score" (that
    of `scorer`). The last two are NaN where a sketch has no such value.
    """
    fit_curves, tokenize = _create_fitter(mode), _trace_tokenizer(mode)

    def convert_batch(batch: list[Sketch]) -> dict[str, Array]:
        curves = {name: np.asarray(x) for name, x in fit_curves(batch).items()}
        curves["points"] = curves["points"].astype(np.float64)
        return curves | {
            "token_count": tokenize(**curves)[1].numpy(),
            "quality_field": np.array([_parse_quality(sketch) for sketch in batch]),
            "quality_score": scorer(batch) if scorer else np.full(len(batch), np.nan),
        }

    return Corpus(sketches, convert_batch)


def compute_style_percentiles(corpus: Corpus, indices: Array) -> dict[str, Array]:
    """Return "detail" and, if any has a score, "quality": percentiles among sketches `indices`."""
    groups = np.full(len(corpus), -1)
    groups[indices] = corpus.columns["label"][indices]
    field, score, detail = (
        compute_percentiles(corpus.columns[name], groups)
        for name in ("quality_field", "quality_score", "token_count")
    )
    quality = np.where(field >= 0, field, score)
    return {"detail": detail} | ({"quality": quality} if quality[indices].max() >= 0 else {})


def split_batches(corpus: Corpus, indices: Array, batch_size: int) -> list[Array]:
    """Split `indices` into batches of `batch_size`, or of fewer where the sketches are long."""
    starts, max_count = [0], 0
    for i, count in enumerate(corpus.columns["token_count"][indices].tolist()):
        if count > MAX_TOKEN_COUNT:
            number = indices[i] + 1
            raise Error(f"sketch {number} has {count:,} tokens; at most {MAX_TOKEN_COUNT:,}")
        size, max_count = i - starts[-1] + 1, max(max_count, count)
        if size > batch_size or size * max_count**2 > MAX_TOKEN_COUNT**2:
            starts.append(i)
            max_count = count
    return np.split(indices, starts[1:])


def read_unaugmented_batch(
    corpus: Corpus, category: Array, indices: Array, seed: int = 0
) -> dict[str, Array]:
    """Return the packed sketches `indices`. A sketch's "seed" depends on it and `seed` alone."""
    seeds = (corpus.columns["fingerprint"][indices] ^ seed % 2**62) >> 1
    return read_batch(corpus, indices, {"category": category}) | {"seed": seeds}


def create_ordered_dataset(
    mode: str, corpus: Corpus, indices: Array, category: Array, batch_size: int, seed: int = 0
) -> tf.data.Dataset:
    """Return the tokens of the unaugmented sketches `indices`, in order."""
    parts = split_batches(corpus, indices, batch_size)
    read_part = partial(read_unaugmented_batch, corpus, category, seed=seed)
    tokenized = create_token_dataset(mode, lambda: map(read_part, parts))
    return tokenized.apply(tf.data.experimental.assert_cardinality(len(parts)))


def create_token_dataset(
    mode: str, iterate_packed: Callable[[], Iterator[dict[str, Array]]], names: Iterable[str] = ()
) -> tf.data.Dataset:
    """Return the tokens of packed batches. `names` are their entries beyond `UNAUGMENTED_SPEC`."""
    shapes = {name: [None, 4] if name == "augmentations" else [None] for name in names}
    spec = {name: tf.TensorSpec(shape) for name, shape in shapes.items()} | UNAUGMENTED_SPEC
    source = tf.data.Dataset.from_generator(iterate_packed, output_signature=spec)
    tokenize = tf.autograph.experimental.do_not_convert(lambda batch: tokenize_batch(mode, batch))
    return source.map(tokenize).prefetch(2)


def tokenize_batch(mode: str, batch: Batch) -> Batch:
    """Return `batch` with "tokens" and their "lengths" in place of its packed curves."""
    tokens, lengths = _trace_tokenizer(mode)(**{name: batch[name] for name in PACKED_SPEC})
    others = {name: value for name, value in batch.items() if name not in PACKED_SPEC}
    return others | {"tokens": tokens, "lengths": lengths}


def _parse_quality(sketch: Sketch) -> float:
    """Return the "quality" field, which is text in a CSV file, or NaN if it is not a number."""
    try:
        return float(sketch.fields["quality"])
    except KeyError, TypeError, ValueError, OverflowError:
        return math.nan


def _match_labels(corpus: Corpus, indices: Array, categories: tuple[str, ...]) -> Array:
    """Return the "category" input of each sketch. Distinct labels never share a category."""
    labels, label_indices = corpus.index_categories(indices)
    table, label_of_category = [], dict[str, str]()
    for label in labels:
        if label == UNLABELED and not match_category(label, categories):
            table.append(1 if len(categories) == 1 else ANY_CATEGORY)
            continue
        if not categories:
            raise Error(f"the model has no category {label!r}; give it to the model's constructor")
        category = parse_category(label, categories)
        if (other := label_of_category.setdefault(category, label)) != label:
            raise Error(f"the labels {other!r} and {label!r} both match the category {category!r}")
        table.append(categories.index(category) + 1)
    return np.array(table, np.int32)[label_indices]


@cache
def _create_fitter(mode: str) -> Callable[[list[Sketch]], dict[str, Array]]:
    if mode == "waypoint":
        return pack_sketches
    if mode == "curve":
        return lambda batch: pack_sketches(fit(batch, TRAINING_TOLERANCE))
    encoder = load_encoder(None)
    fit_curves = trace_function(lambda **packed: fit_mode_curves(mode, encoder, **packed))
    traced = fit_curves.get_concrete_function(**PACKED_SPEC)
    return lambda batch: traced(**pack_sketches(batch))


@cache
def _trace_tokenizer(mode: str) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
    tokenize = trace_function(lambda **packed: MODES[mode].tokenizer.encode(**packed))
    return tokenize.get_concrete_function(**PACKED_SPEC)
