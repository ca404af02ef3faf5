"""Fitting sketches, batch by batch."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import overload

import numpy as np

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.fitting.packed import MARGIN, NUMPY_OPS, flatten_rows, resolve_tolerance
from tfbezier.fitting.runtime import FitFunction, load_fitter
from tfbezier.geometry.bezier import MAX_DEGREE, flatten_sketch
from tfbezier.parallel import map_parallel
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import (
    AnySketch,
    CurveSketch,
    Sketch,
    iterate_batches,
    pack_sketches,
    unpack_sketches,
)
from tfbezier.validation import validate_sketch

_LOCAL_BATCH_LIMITS = {"max_row_count": 256, "max_point_count": 600_000}
"""Each batch has a fixed cost of several milliseconds, and is fitted on one core."""


def _convert_to_points(sketch: AnySketch, tolerance: float | None, number: int) -> Sketch:
    """Validate a sketch, and flatten its curves within the margin that the fitter reserves."""
    try:
        valid_sketch = validate_sketch(sketch, check_limits=False)
    except Error as error:
        raise Error(f"sketch {number}: {error}") from None
    if len(valid_sketch.strokes) < len(sketch.strokes):
        raise Error(f"sketch {number}: a stroke has no points")
    if isinstance(valid_sketch, Sketch):
        return valid_sketch
    approximation = flatten_rows(NUMPY_OPS, **pack_sketches([flatten_sketch(valid_sketch)]))
    (tolerance,) = resolve_tolerance(NUMPY_OPS, approximation, np.array([tolerance or 0.0]))
    return flatten_sketch(valid_sketch, 0.7 * MARGIN * tolerance)


def _fit_batch(
    batch: list[Sketch], tolerance: float | None, max_degree: int, run: FitFunction
) -> list[CurveSketch]:
    outputs = run(
        **pack_sketches(batch),
        tolerance=np.full(len(batch), tolerance or 0, np.float32),
        max_degree=np.full(len(batch), max_degree, np.int32),
    )
    results = unpack_sketches(outputs["points"], outputs["roles"], outputs["lengths"])
    for result, sketch in zip(results, batch):
        result.fields = dict(sketch.fields)
    return results


def fit_stream(
    sketches: Iterable[AnySketch],
    tolerance: float | None = None,
    max_degree: int = 3,
    encoder: PathLike | None = None,
    *,
    run: FitFunction | None = None,
) -> Iterator[CurveSketch]:
    """Fit Bézier curves to many sketches, lazily and in bounded memory.

    Args:
        sketches: Points, or curves to fit again.
        tolerance: As in `fit`.
        max_degree: As in `fit`.
        encoder: As in `fit`.
        run: Fits each packed batch in place of the local fitter, for example on a server. It is
            called from several threads.

    Yields:
        The curves of each sketch, in order.
    """
    if tolerance is not None:
        check_number("tolerance", tolerance, 1e-30, 1e30)
    check_integer("max_degree", max_degree, 1, MAX_DEGREE)
    if not isinstance(sketches, Iterable):
        raise Error(f"expected an iterable of sketches, not {type(sketches).__name__}")
    inputs = (_convert_to_points(sketch, tolerance, n) for n, sketch in enumerate(sketches, 1))
    batches = iterate_batches(inputs, **({} if run else _LOCAL_BATCH_LIMITS))
    run = run or load_fitter(encoder)
    fit_batch = partial(_fit_batch, tolerance=tolerance, max_degree=max_degree, run=run)
    yield from chain.from_iterable(map_parallel(fit_batch, batches))


@overload
def fit(
    sketches: AnySketch,
    tolerance: float | None = None,
    max_degree: int = 3,
    encoder: PathLike | None = None,
) -> CurveSketch: ...
@overload
def fit(
    sketches: Iterable[AnySketch],
    tolerance: float | None = None,
    max_degree: int = 3,
    encoder: PathLike | None = None,
) -> list[CurveSketch]: ...
def fit(
    sketches: AnySketch | Iterable[AnySketch],
    tolerance: float | None = None,
    max_degree: int = 3,
    encoder: PathLike | None = None,
) -> CurveSketch | list[CurveSketch]:
    """Fit Bézier curves to one sketch or to many, stroke for stroke.

    Args:
        sketches: Points, or curves to fit again.
        tolerance: No part of the curves is farther than this from the input, nor the reverse. It
            is in the input's units. The default scales with each drawing: 2 on a 255 canvas.
        max_degree: 1 to 9. SVG holds degrees up to 3 exactly, and 1 gives a polyline.
        encoder: A run directory or `.keras` file to use in place of the pretrained encoder, which
            imports TensorFlow; or the `.tflite` export of one, which does not.

    Returns:
        A `CurveSketch` for one sketch, or a list for many, with the input's fields.

    Raises:
        Error: If a sketch is invalid, or `tolerance` is under a millionth of its size.
    """
    if isinstance(sketches, Sketch | CurveSketch):
        return next(fit_stream([sketches], tolerance, max_degree, encoder))
    return list(fit_stream(sketches, tolerance, max_degree, encoder))
