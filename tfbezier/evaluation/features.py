"""Classifier features of sketches."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from tfbezier import presets
from tfbezier.files import PathLike
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.litert import LiteRTModel
from tfbezier.parallel import map_parallel
from tfbezier.rendering.bitmaps import render_bitmaps
from tfbezier.sketch import (
    CANVAS,
    AnySketch,
    Array,
    Sketch,
    get_control_points,
    iterate_batches,
    pack_sketches,
)

_BATCH_SIZE = 128
type _Classifier = tuple[tuple[str, ...], Callable[..., dict[str, Any]]]
"""The categories, and a function from `bitmap` to "features" and "logits"."""


@dataclass
class Features:
    """What the scores need of n sketches. Indexing selects sketches.

    Attributes:
        vectors: The classifier's last hidden layer, float32 [n, 128].
        logits: The unnormalized log probability of each of its categories, [n, categories].
        point_counts: The length of each sketch, [n]. Curves count as the points of a polyline
            that stays within 1/255 of the sketch's size.
    """

    vectors: Array
    logits: Array
    point_counts: Array

    def __getitem__(self, index: slice | Array) -> Features:
        return Features(self.vectors[index], self.logits[index], self.point_counts[index])

    def compute_accuracy(self, label_index: int) -> float:
        """Return the fraction of the sketches whose most probable category is `label_index`."""
        return float(np.mean(self.logits.argmax(axis=1) == label_index))


class FeatureExtractor:
    """Runs a trained `SketchClassifier` on sketches.

    Args:
        path: A run directory or `.keras` file. By default, the pretrained classifier, which runs
            in LiteRT without TensorFlow.

    Attributes:
        categories: The label of each column of the logits.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self.categories, self._classify = _load_keras_model(path) if path else _load_preset()

    def extract_features(self, sketches: Iterable[AnySketch]) -> Features:
        """Return the features of at least one sketch, in any units."""
        batches = iterate_batches(map(_flatten_coarsely, sketches), _BATCH_SIZE)
        return Features(*map(np.concatenate, zip(*map_parallel(self._extract_batch, batches))))

    def _extract_batch(self, sketches: list[Sketch]) -> tuple[Array, Array, Array]:
        packed = pack_sketches(sketches)
        outputs = self._classify(bitmap=render_bitmaps(packed["points"], packed["roles"]))
        return np.asarray(outputs["features"]), np.asarray(outputs["logits"]), packed["lengths"]


@cache
def _load_preset() -> _Classifier:
    model = LiteRTModel(presets.CLASSIFIER_TFLITE)
    description = model.call("describe", row=np.zeros(1, np.int32))
    return tuple(json.loads(description["categories"].tobytes())), partial(model.call, "classify")


def _load_keras_model(path: PathLike) -> _Classifier:
    from tfbezier.training.classifier import load_classifier  # It imports TensorFlow.

    return load_classifier(path)


def _flatten_coarsely(sketch: AnySketch) -> Sketch:
    """Flatten within a canvas unit, which is under a quarter of a pixel of the bitmap."""
    if isinstance(sketch, Sketch) or not sketch.strokes:
        return flatten_sketch(sketch)
    size = float(np.ptp(get_control_points(sketch)[0], axis=0).max())
    return flatten_sketch(sketch, size / CANVAS or 1.0)
