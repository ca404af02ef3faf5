"""The recipe of a generator of any mode, from scratch or from a trained one."""

import hashlib
import logging
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfbezier.api import sample
from tfbezier.data.batches import iterate_training_batches
from tfbezier.data.corpus import Corpus
from tfbezier.errors import Error
from tfbezier.export.tflite import export_tflite
from tfbezier.files import PathLike
from tfbezier.io import write
from tfbezier.models.generator import Generator
from tfbezier.models.modes import get_generator_class, load_generator
from tfbezier.presets import resolve_generator_file, resolve_model_file
from tfbezier.sketch import AnySketch
from tfbezier.training import dataset, fine_tuning
from tfbezier.training.classifier import load_quality_scorer
from tfbezier.training.cluster import get_cluster
from tfbezier.training.options import Options
from tfbezier.training.recipe import Recipe
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.runs import train_model

_MAX_AUTOMATIC_LENGTH = 512
_PREVIEW_SKETCH_COUNT = 36
_STYLE_DEFAULTS = {"quality": [0.9, 0.9], "detail": None}

_logger = logging.getLogger(__name__)


def train_sketch(
    sketches: Iterable[AnySketch],
    output_directory: PathLike,
    mode: str | None = None,
    base: PathLike | None = None,
    options: Options | None = None,
    sizes: Mapping[str, Any] | None = None,
    *,
    classifier: PathLike | None = None,
) -> Generator:
    """Train a generator, or resume the run in `output_directory`.

    Args:
        sketches: Drawings in any units. Each label becomes a category.
        output_directory: The run directory.
        mode: "curve" (the default), "control-point", "stroke" or "waypoint".
        base: A preset, run directory or `.keras` file to fine-tune.
        options: The length, batch size, learning rate and seed of the run.
        sizes: Constructor arguments of the model, such as `{"width": 192}`.
        classifier: A `train_classifier` run that scores the quality of drawings of its categories
            that have no "quality" field.

    Returns:
        The model in the run directory's `model.keras`.
    """
    options, cluster, run = options or Options(), get_cluster(), RunDirectory(output_directory)
    base_model = None if base is None else load_generator(base)
    if base_model and mode not in (None, base_model.mode):
        raise Error(f"{base}: is a model of {base_model.mode} mode, not of {mode} mode")
    model_class = type(base_model) if base_model else get_generator_class(mode or "curve")
    if classifier and model_class.mode != "curve":
        raise Error(f"a classifier scores quality, which {model_class.mode} mode does not learn")
    overrides = _read_saved_hyperparameters(run, model_class) | dict(sizes or {})
    model_class.validate_hyperparameters(overrides)
    scorer = load_quality_scorer(classifier) if classifier else None
    corpus = dataset.build_corpus(model_class.mode, sketches, scorer)
    if classifier and np.isnan(corpus.columns["quality_score"]).all():
        raise Error(f"{classifier}: the classifier has none of the data's categories")
    recipe = _create_recipe(model_class, corpus, base_model, overrides, options)
    recipe.identity["classifier"] = classifier and _compute_digest(
        resolve_model_file(classifier).read_bytes()
    )
    model = train_model(recipe, run, options)
    if cluster.is_chief and options.tflite and resolve_generator_file(run.path, True) != run.tflite:
        _logger.info("Converting the model to %s.", run.tflite)
        try:
            export_tflite(model, run.tflite)
        except Error as error:
            _logger.warning("%s: %s. The run samples from %s.", run.tflite, error, run.model.name)
    return model


def _create_recipe(
    model_class: type[Generator],
    corpus: Corpus,
    base: Generator | None,
    overrides: Mapping[str, Any],
    options: Options,
) -> Recipe[Generator]:
    mode, token_counts = model_class.mode, corpus.columns["token_count"]
    defaults = model_class.validate_hyperparameters(
        fine_tuning.get_hyperparameters(base) if base else {}
    )
    length = min(int(np.quantile(token_counts, 0.99, method="higher")), _MAX_AUTOMATIC_LENGTH)
    defaults["max_length"] = max(defaults["max_length"], length)
    hyperparameters = model_class.validate_hyperparameters({**defaults, **overrides})
    training, validation = corpus.split_indices(hyperparameters["max_length"])
    validation = validation[np.argsort(token_counts[validation], kind="stable")]
    categories, label_indices = corpus.index_categories(training)
    columns = {"category": label_indices + 1}
    if not base:
        columns["progress"] = np.zeros(len(corpus))

    batch_size, augmentation = dataset.BATCH_SIZES[mode], dataset.AUGMENTATIONS[mode]
    style_defaults = dict(_STYLE_DEFAULTS)
    is_few_shot = (
        base is not None
        and hyperparameters.get("prior_width") == 0
        and len(training) < fine_tuning.MAX_FEW_SHOT_COUNT
    )
    if is_few_shot:
        hyperparameters |= {
            n: x for n, x in fine_tuning.FEW_SHOT_HYPERPARAMETERS.items() if n not in overrides
        }
        batch_size = fine_tuning.get_few_shot_batch_size(len(training))
        augmentation = fine_tuning.FEW_SHOT_AUGMENTATION
        style_defaults["detail"] = fine_tuning.FEW_SHOT_DETAIL
    create_model = partial(model_class, categories, **hyperparameters)
    if mode == "curve":
        columns |= dataset.compute_style_percentiles(corpus, training)
        learned = {name: bounds for name, bounds in style_defaults.items() if name in columns}
        create_model = partial(create_model, style_defaults=learned)
    batch_size = min(options.batch_size or batch_size, len(training))
    batch_size = max(batch_size, get_cluster().replica_count)

    def create_dataset(step: int) -> tf.data.Dataset:
        arguments = corpus, training, columns, batch_size, augmentation, options.seed, step
        iterate_packed = partial(iterate_training_batches, *arguments)
        return dataset.create_token_dataset(mode, iterate_packed, [*columns, "augmentations"])

    steps_per_epoch, quality = len(training) / batch_size, corpus.columns["quality_field"]
    recipe = Recipe(
        create_model,
        create_dataset,
        dataset.create_ordered_dataset(mode, corpus, validation, columns["category"], 100),
        batch_size,
        steps=int(np.clip(60 * steps_per_epoch, 200, 20_000)),
        identity={
            "base": base and _compute_digest(*base.get_weights()),
            "data": _compute_digest(corpus.compute_digest().encode(), quality),
            **hyperparameters,
        },
        validation_interval=int(np.clip(2 * steps_per_epoch, 25, 250)),
        write_preview=_write_preview,
        fingerprints=corpus.columns["fingerprint"][training],
        format1_digest=corpus.format1_digest,
    )
    if base:
        recipe.learning_rate = fine_tuning.LEARNING_RATE
        recipe.initialize_model = partial(
            fine_tuning.initialize_from_base, base, corpus, training, columns["category"]
        )
    if is_few_shot:
        return fine_tuning.adapt_to_few_shot(recipe, len(training), hyperparameters["width"])
    return recipe


def _read_saved_hyperparameters(run: RunDirectory, model_class: type[Generator]) -> dict[str, Any]:
    """A run keeps its model, whatever the defaults and presets of a later release are."""
    saved, names = run.read_metadata(), model_class.validate_hyperparameters({})
    if saved and saved["format"] == 1 and run.model.exists():
        model = load_generator(run.model)
        return model.hyperparameters if type(model) is model_class else {}
    if saved and saved["format"] > 1 and saved["identity"]["model"] == model_class.__name__:
        return {name: value for name, value in saved["identity"].items() if name in names}
    return {}


def _compute_digest(*parts: Any) -> str:
    return hashlib.sha256(b"".join(bytes(memoryview(x)) for x in parts)).hexdigest()[:16]


def _write_preview(model: Generator, path: Path) -> None:
    categories = model.categories[:_PREVIEW_SKETCH_COUNT]
    write(sample(categories, _PREVIEW_SKETCH_COUNT // len(categories), model=model, seed=0), path)
