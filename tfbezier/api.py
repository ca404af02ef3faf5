"""The generator commands as Python functions."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from tfbezier.caching import FileCache
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.inference.pipeline import SketchPipeline, morph_drawings
from tfbezier.inference.requests import Sketches
from tfbezier.presets import resolve_generator_file
from tfbezier.sketch import AnySketch, Array, CurveSketch
from tfbezier.style import DEFAULT_STRENGTH, Percentile

if TYPE_CHECKING:
    from tfbezier.models.generator import Generator

type Model = PathLike | Generator | SketchPipeline | None

_wrap_lock = threading.Lock()
"""Concurrent first calls with a Keras model share one backend, which traces it once."""


class _SamplingOptions(TypedDict, total=False):
    seed: int | None
    temperature: float | None


class _StyleOptions(_SamplingOptions, total=False):
    quality: Percentile
    detail: Percentile


def load(model: Model = None) -> SketchPipeline:
    """Load a generator. Every function here takes the same `model` argument.

    Args:
        model: A preset ("base", the default, or "small"), a run directory, a `.keras` or `.tflite`
            file, a Keras generator or a `Client`. Presets and `.tflite` files run in LiteRT.
    """
    if isinstance(model, SketchPipeline):
        return model
    if isinstance(model, str | os.PathLike | None):
        return _load_file(resolve_generator_file(model, prefer_tflite=True))
    from tfbezier.models.generator import Generator

    if not isinstance(model, Generator):
        raise Error(f"`model` must be a generator or a path, not {type(model).__name__}")
    with _wrap_lock:
        return _wrap_keras_model(model)


@FileCache
def _load_file(path: Path) -> SketchPipeline:
    if path.suffix.lower() == ".tflite":
        from tfbezier.inference.litert_backend import LiteRTBackend

        return SketchPipeline(LiteRTBackend(path))
    if path.suffix != ".keras":
        raise Error(f"{path}: a model is a preset, a run directory, or a .keras or .tflite file")
    from tfbezier.models.modes import load_generator

    return _wrap_keras_model(load_generator(path))


@lru_cache(maxsize=4)
def _wrap_keras_model(model: Generator) -> SketchPipeline:
    from tfbezier.inference.tensorflow_backend import TensorFlowBackend

    return SketchPipeline(TensorFlowBackend(model))


def sample(
    category: str | Sequence[str] | None = None,
    n: int = 1,
    *,
    model: Model = None,
    **options: Unpack[_StyleOptions],
) -> list[CurveSketch]:
    """Return `n` new sketches of each category. `SketchPipeline` describes the `options`."""
    return load(model).sample(category, n, **options)


def complete(
    sketches: Sketches,
    category: str | None = None,
    n: int = 1,
    *,
    model: Model = None,
    **options: Unpack[_StyleOptions],
) -> list[CurveSketch]:
    """Return `n` completions of each unfinished drawing, in its own units."""
    return load(model).complete(sketches, category, n, **options)


def vary(
    sketches: Sketches,
    category: str | None = None,
    n: int = 1,
    *,
    strength: float = DEFAULT_STRENGTH,
    model: Model = None,
    **options: Unpack[_StyleOptions],
) -> list[CurveSketch]:
    """Return `n` variations of each drawing: itself at a `strength` of 0, a new sketch at 1."""
    return load(model).vary(sketches, category, n, strength=strength, **options)


def interpolate(
    first: AnySketch,
    last: AnySketch,
    category: str | None = None,
    n: int = 8,
    *,
    model: Model = None,
    **options: Unpack[_SamplingOptions],
) -> list[CurveSketch]:
    """Return `n` frames of a morph that starts on `first` and ends on `last`."""
    if model is None and not category:
        return morph_drawings(first, last, n)
    return load(model).interpolate(first, last, category, n, **options)


def encode(sketches: Sketches, *, model: Model = None) -> Array:
    """Return each drawing's latent vector z, as float32 [len(sketches), latent]."""
    return load(model).encode(sketches)


def decode(
    z: Array,
    category: str | None = None,
    *,
    model: Model = None,
    **options: Unpack[_SamplingOptions],
) -> list[CurveSketch]:
    """Return a sketch for each latent vector in `z` [n, latent]."""
    return load(model).decode(z, category, **options)
