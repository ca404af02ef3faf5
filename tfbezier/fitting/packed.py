"""Conversion between packed sketches and the fixed-point strokes that the fitter works on.

This part needs float64, which TFLite lacks. It is written against `ArrayOps`, so that it runs in
NumPy around the TFLite model, and in TensorFlow inside an exported signature.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tfbezier.errors import Error
from tfbezier.sketch import CANVAS, START

TICKS = 1024
"""Fixed-point steps in one tolerance. With `MIN_RELATIVE_TOLERANCE`, a stroke fits in int32."""
OUTPUT_TICKS = TICKS**2
"""Steps in one tolerance of the fitter's int64 output."""
CANVAS_TOLERANCE = 2.0
"""The default tolerance of a drawing that fills the canvas."""
MARGIN = 0.01
"""The fraction of the tolerance that is reserved for rounding and for flattening curve input."""
MIN_RELATIVE_TOLERANCE = 1e-6
"""The minimum tolerance, as a fraction of a drawing's longer side."""

type Tensor = Any
type Function = Callable[..., Tensor]
type ArrayOps = SimpleNamespace
"""`NUMPY_OPS` or `graph.TENSORFLOW_OPS`. Each function acts like TensorFlow's of that name."""


def _make_segment_reduction(operation: np.ufunc, initial_value: float) -> Function:
    def reduce_segments(values: Tensor, segments: Tensor, segment_count: int) -> Tensor:
        result = np.full(segment_count, initial_value, values.dtype)
        operation.at(result, segments, values)
        return result

    return reduce_segments


def _require_condition(condition: Tensor, message: str, value: Tensor) -> Tensor:
    """Return `value` if all of `condition` is true."""
    if not condition.all():
        raise Error(message)
    return value


NUMPY_OPS = SimpleNamespace(
    cast=np.ndarray.astype,
    cumsum=np.ndarray.cumsum,
    floor=np.floor,
    gather=lambda values, indices: values.take(indices, 0),
    maximum=np.maximum,
    minimum=np.minimum,
    range=np.arange,
    reduce_max=np.ndarray.max,
    reshape=np.ndarray.reshape,
    shape=np.shape,
    sqrt=np.sqrt,
    stack=np.stack,
    where=np.where,
    concat=np.concatenate,
    segment_max=_make_segment_reduction(np.maximum, -np.inf),
    segment_sum=_make_segment_reduction(np.add, 0),
    find_true_indices=np.flatnonzero,
    require=_require_condition,
)


class FlatSketches(NamedTuple):
    """The P points of packed sketches, without padding and without immediate repetitions."""

    x: Tensor  # [P], in the input's dtype
    y: Tensor
    is_start: Tensor  # bool [P]: whether the point is the first of its stroke
    row: Tensor  # int32 [P]: the sketch
    stroke: Tensor  # int32 [P]
    first: Tensor  # int32 [K]: the first point of each stroke


def _get_predecessors(ops: ArrayOps, values: Tensor) -> Tensor:
    return ops.concat([values[:1], values[:-1]], 0)


def flatten_rows(ops: ArrayOps, points: Tensor, roles: Tensor, lengths: Tensor) -> FlatSketches:
    """Remove the padding and the repeated points of packed sketches."""
    width = ops.shape(roles)[1]
    index = ops.find_true_indices(ops.range(width) < ops.reshape(lengths, [-1, 1]))
    row, coordinates = index // width, ops.reshape(points, [-1])
    x, y = ops.gather(coordinates, 2 * index), ops.gather(coordinates, 2 * index + 1)
    is_start = (ops.gather(ops.reshape(roles, [-1]), index) == START) | (index == row * width)
    is_new = is_start | (x != _get_predecessors(ops, x)) | (y != _get_predecessors(ops, y))
    index = ops.find_true_indices(is_new)
    x, y, is_start, row = (ops.gather(field, index) for field in (x, y, is_start, row))
    stroke = ops.cumsum(ops.cast(is_start, "int32")) - 1
    return FlatSketches(x, y, is_start, row, stroke, ops.find_true_indices(is_start))


def pack_rows(
    ops: ArrayOps, x: Tensor, y: Tensor, roles: Tensor, row: Tensor, row_count: Tensor
) -> dict[str, Tensor]:
    """Pack flat control points `[n]`, whose `row` is ascending, into zero-padded sketches."""
    lengths = ops.segment_sum(ops.cast(roles > 0, "int32"), row, row_count)
    column = ops.range(ops.reduce_max(ops.concat([lengths, np.ones(1, np.int32)], 0)))
    index = ops.reshape(ops.cast(ops.cumsum(lengths), "int32") - lengths, [-1, 1]) + column + 1
    index *= ops.cast(column < ops.reshape(lengths, [-1, 1]), "int32")
    x, y, roles = (
        ops.gather(ops.concat([ops.cast(np.zeros(1), values.dtype), values], 0), index)
        for values in (x, y, roles)
    )
    return {"points": ops.stack([x, y], 2), "roles": roles, "lengths": lengths}


def resolve_tolerance(ops: ArrayOps, sketches: FlatSketches, tolerance: Tensor) -> Tensor:
    """Check `tolerance` `[B]`, and replace each 0 by the default of its row.

    The default is 2/255 of the drawing's size. That is its longer side, except in handwriting,
    which is far larger than its letters: there it is limited to 3 times the shorter side and 4
    times the largest stroke. A flat drawing that is little more than one stroke is not handwriting.
    """
    x, y, is_start, row, stroke, first = sketches
    row_count, stroke_count = ops.shape(tolerance)[0], ops.shape(first)[0]
    stroke_row = ops.gather(row, first)
    limits = [ops.segment_max(values, stroke, stroke_count) for values in (x, -x, y, -y)]
    stroke_size = ops.maximum(limits[0] + limits[1], limits[2] + limits[3])
    largest_stroke = ops.maximum(ops.segment_max(stroke_size, stroke_row, row_count), 0)
    has_extent = largest_stroke > 0
    limits = [ops.segment_max(values, stroke_row, row_count) for values in limits]
    limits = [ops.where(has_extent, values, largest_stroke + 1) for values in limits]
    width, height = limits[0] + limits[1], limits[2] + limits[3]
    size = ops.maximum(width, height)

    # Lengths are relative to `size`, so that their squares neither overflow nor underflow.
    dx, dy = (
        (values - _get_predecessors(ops, values)) / ops.gather(size, row) for values in (x, y)
    )
    dx, dy = (values * ops.cast(~is_start, x.dtype) for values in (dx, dy))
    total_length = ops.segment_sum(ops.sqrt(dx * dx + dy * dy), row, row_count)
    largest_stroke /= size
    dominance = largest_stroke / ops.maximum(total_length, 1e-12)
    fraction = ops.maximum(3 * ops.minimum(width, height) / size, largest_stroke * dominance**2)
    fraction = ops.maximum(ops.minimum(ops.minimum(4 * largest_stroke, fraction), 1), 1e-3)

    # Far from the origin, float64 has few digits left for the drawing itself.
    magnitude = ops.maximum(ops.maximum(limits[0], limits[1]), ops.maximum(limits[2], limits[3]))
    minimum = MIN_RELATIVE_TOLERANCE * ops.maximum(size, 1e-5 * magnitude)
    minimum *= ops.cast(has_extent, x.dtype)
    default = ops.maximum(size / CANVAS * CANVAS_TOLERANCE * fraction, minimum)
    tolerance = ops.where(tolerance > 0, ops.cast(tolerance, x.dtype), default)
    is_valid = (tolerance >= minimum) & (tolerance > 0) & (tolerance + total_length < np.inf)
    message = (
        f"the tolerance must be at least {MIN_RELATIVE_TOLERANCE:g} of the size of the drawing"
    )
    return ops.require(is_valid, message, tolerance)


def fit_packed(
    ops: ArrayOps,
    fit_strokes: Callable[..., dict[str, Tensor]],
    points: Tensor,
    roles: Tensor,
    lengths: Tensor,
    tolerance: Tensor,
    max_degree: Tensor,
) -> dict[str, Tensor]:
    """Quantize packed polylines, fit them, and pack the curves in the input's units.

    Args:
        ops: The functions of the array library.
        fit_strokes: `graph.fit_strokes`, bound to an encoder.
        points: `[B, N, 2]`, float64, or float32 in a graph that is to convert to TFLite.
        roles: int32 `[B, N]`, as `sketch.pack_sketches` gives them. Only START matters.
        lengths: int32 `[B]`.
        tolerance: float32 `[B]`, the maximum two-way distance; 0 for the row's default.
        max_degree: int32 `[B]`, 1 to 9.

    Returns:
        The curves, packed likewise, under "points", "roles" and "lengths".
    """
    x, y, is_start, row, stroke, first = sketches = flatten_rows(ops, points, roles, lengths)
    tolerance = ops.gather(resolve_tolerance(ops, sketches, tolerance), row)

    def quantize_axis(values: Tensor) -> Tensor:
        offset = values - ops.gather(ops.gather(values, first), stroke)
        return ops.cast(ops.floor(offset / tolerance * TICKS + 0.5), "int32")

    curves = fit_strokes(
        points=ops.stack([quantize_axis(x), quantize_axis(y)]),
        is_start=is_start,
        max_degree=ops.cast(ops.gather(max_degree, ops.gather(row, first)), "int32"),
    )
    x, y, row, tolerance = (ops.gather(field, curves["vertex"]) for field in (x, y, row, tolerance))
    offsets = ops.cast(curves["offsets"], x.dtype) / OUTPUT_TICKS * tolerance
    x, y = x + offsets[0], y + offsets[1]
    return pack_rows(ops, x, y, curves["roles"], row, ops.shape(lengths)[0])
