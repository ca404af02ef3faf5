"""The recipe of the classifier, and the quality scores that it gives to drawings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import tensorflow as tf

from tfbezier.categories import get_category, match_category
from tfbezier.data.augmentation import Augmentation
from tfbezier.data.batches import iterate_training_batches, read_batch
from tfbezier.data.corpus import Corpus
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.graphs import trace_function
from tfbezier.models.classifier import SketchClassifier
from tfbezier.models.storage import load_model
from tfbezier.rendering.bitmaps import BITMAP_SIZE, render_bitmaps
from tfbezier.sketch import AnySketch, Array, Sketch, pack_sketches
from tfbezier.training.cluster import get_cluster
from tfbezier.training.options import Options
from tfbezier.training.recipe import Recipe
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.runs import train_model

BATCH_SIZE = 64
_SPEC = {
    "bitmap": tf.TensorSpec([None, BITMAP_SIZE, BITMAP_SIZE, 1]),
    "label": tf.TensorSpec([None], tf.int32),
}


def train_classifier(
    sketches: Iterable[AnySketch],
    output_directory: PathLike,
    options: Options | None = None,
    *,
    mirror: bool = False,
) -> SketchClassifier:
    """Train a classifier of the sketches' labels, or resume the run in `output_directory`.

    Args:
        sketches: Drawings with two or more labels, in any units.
        output_directory: The run directory.
        options: The length, batch size, learning rate and seed of the run.
        mirror: Also train on mirror images, for labels that do not depend on direction.

    Returns:
        The model with the lowest validation loss.
    """
    options, cluster, run = options or Options(), get_cluster(), RunDirectory(output_directory)
    architecture, corpus = _read_saved_architecture(run), Corpus(sketches)
    training, validation = corpus.split_indices()
    categories, label = corpus.index_categories(training)
    if len(categories) < 2:
        raise Error(f"a classifier needs two categories, but all are {categories[0]!r}")
    batch_size = max(min(options.batch_size or BATCH_SIZE, len(training)), cluster.replica_count)
    augmentation = Augmentation(mirror_probability=0.5 * mirror, warp_probability=0.8)
    arguments = corpus, training, {"label": label}, batch_size, augmentation, options.seed
    parts = np.split(validation, range(100, len(validation), 100))
    recipe = Recipe(
        partial(SketchClassifier, categories, architecture),
        lambda step: _rasterize_batches(lambda: iterate_training_batches(*arguments, step)),
        _rasterize_batches(lambda: (read_batch(corpus, x, {"label": label}) for x in parts)),
        batch_size,
        steps=int(np.clip(10 * len(training) / batch_size, 200, 20_000)),
        identity={"data": corpus.compute_digest(), "mirror": mirror, "architecture": architecture},
        fingerprints=corpus.columns["fingerprint"][training],
        format1_digest=corpus.format1_digest,
    )
    return train_model(recipe, run, options)


def load_classifier(path: PathLike) -> tuple[tuple[str, ...], Callable[..., dict[str, tf.Tensor]]]:
    """Return a saved classifier's categories, and a thread-safe function of `bitmap` to run it."""
    model = load_model(path, SketchClassifier)
    classify = trace_function(lambda bitmap: model({"bitmap": bitmap}))
    return model.categories, classify.get_concrete_function(_SPEC["bitmap"])


def load_quality_scorer(path: PathLike) -> Callable[[list[Sketch]], Array]:
    """Return a function from sketches to the log odds of their labels under a classifier.

    Its result is NaN where the classifier does not have the label.
    """
    categories, classify = load_classifier(path)
    match_label = cache(partial(match_category, categories=categories))

    def score_sketches(sketches: list[Sketch]) -> Array:
        packed = pack_sketches(sketches)
        logits = classify(render_bitmaps(packed["points"], packed["roles"]))["logits"].numpy()
        labels = np.array([match_label(get_category(sketch)) for sketch in sketches], object)
        is_label = labels[:, None] == np.array(categories, object)
        others = np.logaddexp.reduce(np.where(is_label, -np.inf, logits), axis=1)
        return np.where(is_label.any(axis=1), (logits * is_label).sum(axis=1) - others, np.nan)

    return score_sketches


def _read_saved_architecture(run: RunDirectory) -> Any:
    saved = run.read_metadata()
    if saved and saved["format"] == 1:
        return "sketch-a-net"
    return saved["identity"].get("architecture", "residual") if saved else "residual"


def _rasterize_batches(iterate_packed: Callable[[], Iterator[dict[str, Array]]]) -> tf.data.Dataset:
    def iterate_bitmaps() -> Iterator[dict[str, Array]]:
        for batch in iterate_packed():
            bitmaps = render_bitmaps(batch["points"], batch["roles"])
            yield {"bitmap": bitmaps, "label": batch["label"]}

    return tf.data.Dataset.from_generator(iterate_bitmaps, output_signature=_SPEC).prefetch(2)
