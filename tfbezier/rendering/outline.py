"""A sketch as one path of lines, quadratics and cubics: the curves that picture formats support."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfbezier import limits
from tfbezier.geometry.bezier import compute_bernstein_basis, compute_bounds, flatten_sketch
from tfbezier.sketch import START, AnySketch, Array, Sketch, get_control_points

MOVE_TO, LINE_TO, CURVE3, CURVE4 = 1, 2, 3, 4
"""Matplotlib's path codes. Each but MOVE_TO is also its curve's number of control points."""

CUBIC_ERROR = 1 / 5000
"""Maximum distance from a higher-degree curve to its cubics, relative to the sketch's size."""
POLYLINE_ERROR = 1 / 500
"""The same for a curve that is exported as points: half a unit on the 255 canvas."""


class Outline(NamedTuple):
    """`points` float64 [n, 2], each join once, and the path code of each, uint8 [n]."""

    points: Array
    codes: Array

    def split_strokes(self) -> list[Outline]:
        """Return one outline for each stroke."""
        ranges = pairwise([*np.flatnonzero(self.codes == MOVE_TO).tolist(), None])
        return [Outline(self.points[start:stop], self.codes[start:stop]) for start, stop in ranges]


def build_outline(sketch: AnySketch) -> Outline:
    """Convert a sketch. A dot becomes a zero-length line, which round caps make visible."""
    parts, codes = [np.empty((0, 2))], bytearray()
    max_error = 0.0
    for stroke in sketch.strokes:
        codes.append(MOVE_TO)
        if isinstance(stroke, np.ndarray):
            parts.append(stroke)
            codes += bytes([LINE_TO]) * (len(stroke) - 1)
        else:
            parts.append(stroke[0][:1])
            for curve in stroke:
                point_count = len(curve)
                if point_count > CURVE4:
                    max_error = max_error or CUBIC_ERROR * _compute_extent(sketch)
                    parts.append(_approximate_with_cubics(curve, max_error))
                    codes += bytes([CURVE4]) * len(parts[-1])
                else:
                    parts.append(curve[1:])
                    codes += bytes([point_count]) * (point_count - 1)
        if codes[-1] == MOVE_TO:
            parts.append(np.atleast_2d(stroke[0])[:1])
            codes.append(LINE_TO)
    points = np.concatenate(parts)
    limits.check_coordinates(points)
    return Outline(points, np.frombuffer(codes, np.uint8))


def build_control_polygons(sketch: AnySketch) -> Outline:
    """Connect the control points of each curve, at the curve's original degree."""
    points, roles = get_control_points(sketch)
    return Outline(points, np.where(roles == START, MOVE_TO, LINE_TO).astype(np.uint8))


def build_dots(points: Array) -> Outline:
    """Return a zero-length line at each of `points` [n, 2]."""
    codes = np.tile(np.array([MOVE_TO, LINE_TO], np.uint8), len(points))
    return Outline(points.repeat(2, axis=0), codes)


def flatten_to_points(sketch: AnySketch) -> tuple[Array, list[int]]:
    """Flatten a sketch within POLYLINE_ERROR. Return its points [n, 2] and its stroke lengths."""
    if not isinstance(sketch, Sketch):
        sketch = flatten_sketch(sketch, POLYLINE_ERROR * _compute_extent(sketch))
    points = np.concatenate([np.empty((0, 2)), *sketch.strokes])
    limits.check_coordinates(points)
    return points, [len(stroke) for stroke in sketch.strokes]


def _compute_extent(sketch: AnySketch) -> float:
    """Return the longer side of the bounding box, which is never 0."""
    limits.check_coordinates(get_control_points(sketch)[0])
    low, high = compute_bounds(sketch)
    # The lower bound keeps the rounding error of a dot far from the origin from counting as size.
    return max(float((high - low).max()), float(np.abs(high).max()) * 1e-12) or 1.0


def _approximate_with_cubics(curve: Array, max_error: float) -> Array:
    """Return the points [3k, 2], after the first, of k cubics within `max_error` of `curve`.

    These are Hermite interpolants, so joins are C1, and the error over a step h in t is at most
    h^4 / 384 times the maximum of the fourth derivative.
    """
    degree = len(curve) - 1
    differences = _build_difference_matrix(degree) @ curve
    max_derivative = math.perm(degree, 4) * np.hypot(*differences.T).max()
    cubic_count = max(math.ceil((max_derivative / (384 * max_error)) ** 0.25), 1)
    return _build_hermite_matrix(degree, cubic_count) @ curve


@lru_cache
def _build_difference_matrix(degree: int) -> Array:
    return np.diff(np.eye(degree + 1), 4, axis=0)


@lru_cache
def _build_hermite_matrix(degree: int, cubic_count: int) -> Array:
    t = np.linspace(0, 1, cubic_count + 1)
    position = compute_bernstein_basis(degree, t)
    velocity = degree * compute_bernstein_basis(degree - 1, t) @ np.diff(np.eye(degree + 1), axis=0)
    handle = velocity / (3 * cubic_count)
    rows = [(position + handle)[:-1], (position - handle)[1:], position[1:]]
    return np.stack(rows, axis=1).reshape(-1, degree + 1)
