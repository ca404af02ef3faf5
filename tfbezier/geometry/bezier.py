"""Bézier mathematics, without TensorFlow. A curve is `[degree + 1, 2]` control points."""

import math
import operator
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from tfbezier.sketch import (
    CANVAS,
    HANDLE,
    AnySketch,
    Array,
    CurveSketch,
    Sketch,
    get_control_points,
    pack_sketches,
    unpack_sketches,
)

MAX_DEGREE = 9


def compute_bernstein_terms(degree: int, t: Any) -> list[Any]:
    """Compute the Bernstein polynomials B_{i,n}(t) of Eq. 3, for i from 0 to n = `degree`.

    Only arithmetic operators are used, so `t` may be a NumPy array or a tensor of any Keras
    backend. Powers are products, because the gradient of `pow(0, 0)` is not finite.
    """
    if degree == 0:
        return [t * 0 + 1]
    rising = list(accumulate([t] * degree, operator.mul))
    falling = list(accumulate([1 - t] * degree, operator.mul))
    inner = [math.comb(degree, i) * rising[i - 1] * falling[-i - 1] for i in range(1, degree)]
    return [falling[-1], *inner, rising[-1]]


def compute_bernstein_basis(degree: int, t: Array) -> Array:
    """Compute the float64 basis `[..., degree + 1]` of Eq. 3 for an array `t` of any shape."""
    return np.stack(compute_bernstein_terms(degree, np.asarray(t, np.float64)), axis=-1)


@cache
def get_elevation_matrix(degree: int, new_degree: int) -> Array:
    """Return the map from the control points of `degree` to those at a higher `new_degree`."""
    matrix = np.zeros([new_degree + 1, degree + 1])
    for i, j in np.ndindex(degree + 1, new_degree - degree + 1):
        weight = math.comb(degree, i) * math.comb(new_degree - degree, j)
        matrix[i + j, i] = weight / math.comb(new_degree, i + j)
    return matrix


def evaluate_curve(curve: Array, t: Array) -> Array:
    """Compute the points C(t) `[len(t), 2]` of Eq. 3."""
    return compute_bernstein_basis(len(curve) - 1, t) @ curve


@lru_cache(maxsize=128)
def _get_uniform_basis(degree: int, segment_count: int) -> Array:
    return compute_bernstein_basis(degree, np.linspace(0, 1, segment_count + 1)[1:])


def flatten_stroke(stroke: list[Array], accuracy: float) -> Array:
    """Return a polyline `[n, 2]` within `accuracy` of the curves, by Wang's bound on steps in t."""
    parts = [stroke[0][:1]]
    for curve in stroke:
        degree = len(curve) - 1
        if degree < 2:
            parts.append(curve[1:])
            continue
        p = [complex(x, y) for x, y in curve.tolist()]
        second_difference = max(abs(a - 2 * b + c) for a, b, c in zip(p, p[1:], p[2:]))
        segment_count = math.ceil(
            math.sqrt(degree * (degree - 1) * second_difference / (8 * accuracy))
        )
        parts.append(_get_uniform_basis(degree, max(segment_count, 1)) @ curve)
    return np.concatenate(parts)


def flatten_sketch(sketch: AnySketch, accuracy: float | None = None) -> Sketch:
    """Convert curves to points within `accuracy`; by default, 1/2000 of their extent."""
    if isinstance(sketch, Sketch):
        return sketch
    accuracy = accuracy or _get_default_accuracy(get_control_points(sketch)[0])
    return Sketch([flatten_stroke(s, accuracy) for s in sketch.strokes], sketch.fields)


def _get_default_accuracy(control_points: Array) -> float:
    return (float(np.ptp(control_points, axis=0).max()) if len(control_points) else 0) / 2000 or 1.0


def compute_bounds(sketch: AnySketch) -> tuple[Array, Array]:
    """Return the minimum and the maximum (x, y) of the strokes; zeros for a blank sketch."""
    if isinstance(sketch, Sketch) or not sketch.strokes:
        points = np.concatenate(sketch.strokes or [np.zeros((1, 2))])
        return points.min(axis=0), points.max(axis=0)
    control_points, roles = get_control_points(sketch)
    ends = np.flatnonzero(roles != HANDLE)
    points = control_points[ends]
    low, high = points.min(axis=0), points.max(axis=0)
    # Only a curve with a handle outside the box of the end points can extend that box.
    handles = np.flatnonzero((control_points < low) | (control_points > high)) // 2
    curves = [control_points[ends[i - 1] : ends[i] + 1] for i in set(ends.searchsorted(handles))]
    if not curves:
        return low, high
    points = flatten_stroke(curves, _get_default_accuracy(control_points))
    return np.minimum(low, points.min(axis=0)), np.maximum(high, points.max(axis=0))


def normalize_sketch(sketch: AnySketch) -> Sketch:
    """Convert to points, moved to the origin and scaled so that the longer side is `CANVAS`."""
    flat = flatten_sketch(sketch)
    low, high = compute_bounds(flat)
    scale = CANVAS / (float((high - low).max()) or CANVAS)
    return Sketch([(stroke - low) * scale for stroke in flat.strokes], sketch.fields)


def convert_to_curves(sketch: AnySketch) -> CurveSketch:
    """Convert points to curves exactly, with a line between each two."""
    if isinstance(sketch, CurveSketch):
        return sketch
    strokes = [[s[i : i + 2] for i in range(max(len(s) - 1, 1))] for s in sketch.strokes]
    return CurveSketch(strokes, sketch.fields)


def jitter(sketch: AnySketch, sigma: float, rng: np.random.Generator) -> CurveSketch:
    """Add N(0, sigma²) noise to every control point, in the sketch's units; joins stay joined.

    By Property 1, C(t) then moves by Gaussian noise of variance sigma² Σ B_{i,n}(t)².

    Args:
        sketch: Curves, or points, which count as the ends of lines.
        sigma: The standard deviation of each coordinate's noise.
        rng: The source of the noise.

    Returns:
        A new sketch with the same fields.
    """
    packed = pack_sketches([sketch])
    packed["points"] += rng.normal(0, sigma, packed["points"].shape)
    return CurveSketch(unpack_sketches(**packed)[0].strokes, sketch.fields)
