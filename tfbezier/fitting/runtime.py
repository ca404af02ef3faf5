"""Running the fitter in this process: in LiteRT, or in TensorFlow for a Keras encoder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tfbezier import presets
from tfbezier.caching import FileCache
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.fitting.packed import NUMPY_OPS, fit_packed
from tfbezier.litert import LiteRTModel
from tfbezier.sketch import Array

FITTER_SIGNATURE = "fit_strokes"
"""The name of `graph.fit_strokes` in a `.tflite` file."""

type FitFunction = Callable[..., dict[str, Array]]
"""Takes the arrays of `fit_packed` by keyword, and returns its outputs."""


def load_fitter(encoder: PathLike | None = None) -> FitFunction:
    """Return the thread-safe fitter of an encoder's file or run directory; by default, the preset.

    It is loaded once, and again when the file changes.
    """
    return _load_file(presets.FITTER if encoder is None else presets.resolve_model_file(encoder))


@FileCache
def _load_file(file: Path) -> FitFunction:
    fit_strokes = _load_tflite(file) if file.suffix == ".tflite" else _trace_encoder(file)

    def fit_batch(**arrays: Array) -> dict[str, Array]:
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            return fit_packed(NUMPY_OPS, fit_strokes, **arrays)

    return fit_batch


def _load_tflite(file: Path) -> FitFunction:
    model = LiteRTModel(file)
    if FITTER_SIGNATURE not in model.signatures:
        raise Error(f"{file}: is not an encoder that this release of tfbezier exported")
    return partial(model.call, FITTER_SIGNATURE)


def _trace_encoder(file: Path) -> FitFunction:
    from tfbezier.fitting.graph import STROKE_SPEC, fit_strokes
    from tfbezier.graphs import trace_function
    from tfbezier.models.encoder import load_encoder

    function = trace_function(partial(fit_strokes, load_encoder(file)))
    traced = function.get_concrete_function(**STROKE_SPEC)
    return lambda **arrays: {name: value.numpy() for name, value in traced(**arrays).items()}
