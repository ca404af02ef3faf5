"""The recipe of the stroke encoder."""

import logging
from collections.abc import Iterable
from functools import partial

import numpy as np
import tensorflow as tf

from tfbezier.data.corpus import Corpus
from tfbezier.data.splitting import extract_pieces
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.models.encoder import PRESETS, BezierEncoder
from tfbezier.sketch import START, AnySketch, Array, Sketch
from tfbezier.training.cluster import get_cluster
from tfbezier.training.options import Options
from tfbezier.training.recipe import Recipe
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.runs import train_model

BATCH_SIZE = 128
MAX_SKETCH_COUNT = 50_000
"""Bounds memory. It is far more than so small a model needs."""
_MAX_VALIDATION_PIECE_COUNT = 4096

_logger = logging.getLogger(__name__)


def train_encoder(
    sketches: Iterable[AnySketch],
    output_directory: PathLike,
    preset: str = "default",
    options: Options | None = None,
) -> BezierEncoder:
    """Train a stroke encoder, or resume the run in `output_directory`.

    Args:
        sketches: Drawings in any units.
        output_directory: The run directory.
        preset: The configuration, "default" or "paper".
        options: The length, batch size, learning rate and seed of the run.

    Returns:
        The model with the lowest validation loss.
    """
    if preset not in PRESETS:
        raise Error(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    options, cluster, corpus = options or Options(), get_cluster(), Corpus(sketches)
    training, validation = corpus.split_indices()
    if len(training) > MAX_SKETCH_COUNT:
        _logger.info("The encoder uses a random %d of the training sketches.", MAX_SKETCH_COUNT)
        training = training[:MAX_SKETCH_COUNT]
    create_model = partial(BezierEncoder, **PRESETS[preset])
    point_count = create_model().samples
    pieces, held_out = (_split_strokes(corpus, x, point_count) for x in (training, validation))
    if not len(pieces):
        raise Error("the drawings have no strokes to learn from")
    held_out = (held_out if len(held_out) else pieces)[:_MAX_VALIDATION_PIECE_COUNT]
    batch_size = max(options.batch_size or BATCH_SIZE, cluster.replica_count)

    def sample_batch(step: tf.Tensor) -> tf.Tensor:
        seed = tf.stack([tf.constant(options.seed % 2**63, tf.int64), step])
        rows = tf.random.stateless_uniform([batch_size], seed, 0, len(pieces), tf.int32)
        return tf.gather(pieces, rows)

    recipe = Recipe(
        create_model,
        lambda step: tf.data.Dataset.counter(step).map(sample_batch),
        tf.data.Dataset.from_tensor_slices(held_out).batch(512),
        batch_size,
        steps=int(np.clip(10 * len(pieces) / batch_size, 200, 6000)),
        identity={"preset": preset, "data": corpus.compute_digest()},
    )
    return train_model(recipe, RunDirectory(output_directory), options)


def _split_strokes(corpus: Corpus, indices: Array, point_count: int) -> tf.Tensor:
    sketches = (
        Sketch(np.split(points.astype(np.float64), np.flatnonzero(roles == START)[1:]))
        for points, roles in map(corpus.get_points, indices)
    )
    return tf.constant(extract_pieces(sketches, point_count))
