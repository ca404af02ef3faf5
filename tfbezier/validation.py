"""Validating the sketches that callers construct."""

from typing import Any

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.sketch import AnySketch, Array, CurveSketch, Sketch


def validate_sketch(sketch: Any, check_limits: bool = True) -> AnySketch:
    """Return `sketch` with float64 arrays and without empty strokes, or raise an `Error`.

    Without `check_limits`, any number of strokes and any finite coordinates are valid.
    """
    if not isinstance(sketch, Sketch | CurveSketch):
        raise Error(f"expected a Sketch or CurveSketch, not {type(sketch).__name__}")
    try:
        strokes: list[Any] = [stroke for stroke in sketch.strokes if len(stroke)]
    except TypeError:
        raise Error("`strokes` must be a list of strokes") from None
    if isinstance(sketch, Sketch):
        strokes = [_convert_points(stroke, "stroke") for stroke in strokes]
        arrays = strokes
    else:
        strokes = [[_convert_points(curve, "curve") for curve in stroke] for stroke in strokes]
        arrays = [curve for stroke in strokes for curve in stroke]
        if max(map(len, arrays), default=0) > limits.MAX_CURVE_POINTS:
            raise Error(f"a curve is over the limit of {limits.MAX_CURVE_POINTS} control points")
    if arrays and not check_limits:
        if not np.isfinite(np.concatenate(arrays)).all():
            raise Error("a coordinate is not a finite number")
    elif arrays:
        limits.check_total(sum(map(len, arrays)), len(strokes))
        limits.check_coordinates(np.concatenate(arrays))
    return type(sketch)(strokes, sketch.fields)


def _convert_points(points: Any, name: str) -> Array:
    try:
        array = np.asarray(points, np.float64)
    except TypeError, ValueError:
        raise Error(f"a {name} must be an array of numbers with shape [n, 2]") from None
    if array.ndim != 2 or array.shape[1] != 2 or not len(array):
        raise Error(f"a {name} must have shape [n, 2], for x and y alone, not {array.shape}")
    return array
