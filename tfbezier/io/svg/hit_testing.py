"""Which points lie in a shape's fill, in its stroke, or in a clip."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from tfbezier.geometry.bezier import flatten_stroke
from tfbezier.io.svg.shape import Clip, Shape, intersects_box
from tfbezier.sketch import Array

_MAX_OPERATIONS = 400_000_000
_OPERATIONS_PER_CALL = 2000
_MAX_PAIRS_PER_BLOCK = 1 << 14  # Its arrays fit in the CPU cache.


class WorkLimitError(Exception):
    """The shapes overlap so much that the hit tests would take more than several seconds."""


class HitTester:
    """Tests complex `points` [n], sorted by y, against shapes flattened within `accuracy`.

    Arguments and results are ascending indices into `points`.
    """

    def __init__(self, points: Array, accuracy: float) -> None:
        self._x, self._y = points.real.copy(), points.imag.copy()
        self._accuracy = accuracy
        self._operation_count = 0
        self._flatten_shape = cache(self._compute_polylines)

    def find_in_bounds(self, shape: Shape, indices: Array | None = None) -> Array:
        """Return those of `indices` (default: all) that are within the shape's bounds."""
        (left, top), (right, bottom) = shape.bounds
        start, stop = self._y.searchsorted(top), self._y.searchsorted(bottom, "right")
        if indices is None:
            self._count_operations((stop - start) // 20)
            x = self._x[start:stop]
            return start + np.flatnonzero((left <= x) & (x <= right))
        indices = indices[indices.searchsorted(start) : indices.searchsorted(stop)]
        self._count_operations(len(indices) // 4)
        return indices[(left <= self._x[indices]) & (self._x[indices] <= right)]

    def find_in_fill(self, shape: Shape, indices: Array) -> Array:
        """Return those of `indices` that the shape's fill rule puts inside it."""
        polylines = self._flatten_shape(shape)
        starts = np.concatenate(polylines)
        ends = np.concatenate([part for line in polylines for part in (line[1:], line[:1])])
        direction = ends - starts
        slopes, signs = direction.real / direction.imag, np.sign(direction.imag)
        x, y = self._x[indices], self._y[indices]
        winding = np.zeros(len(indices))
        for edges, positions in self._pair_by_height(starts, ends, 0, y):
            crossing = starts.real[edges] + (y[positions] - starts.imag[edges]) * slopes[edges]
            np.add.at(winding, positions, signs[edges] * (crossing < x[positions]))
        return indices[(winding.astype(int) & 1 if shape.is_evenodd else winding) != 0]

    def find_in_stroke(self, shape: Shape, indices: Array) -> Array:
        """Return those of `indices` that the shape's stroke covers, with round joins."""
        radius, polylines = shape.stroke_width / 2, self._flatten_shape(shape)
        starts = np.concatenate([line[:-1] for line in polylines])
        ends = np.concatenate([line[1:] for line in polylines])
        # The range of the position along each segment; it is bounded at a butt cap.
        min_t, max_t = np.full(len(starts), -np.inf), np.full(len(starts), np.inf)
        if shape.style.get_keyword("stroke-linecap") == "butt":
            for line, stop in zip(polylines, np.cumsum([len(line) - 1 for line in polylines])):
                if line[0] != line[-1]:
                    min_t[stop - len(line) + 1], max_t[stop - 1] = 0, 1
        points = self._x[indices] + 1j * self._y[indices]
        is_inside = np.zeros(len(indices), bool)
        for edges, positions in self._pair_by_height(starts, ends, radius, self._y[indices]):
            offset, direction = points[positions] - starts[edges], (ends - starts)[edges]
            t = np.nan_to_num((offset / direction).real)
            is_near = abs(offset - t.clip(0, 1) * direction) <= radius
            is_inside[positions[is_near & (min_t[edges] <= t) & (t <= max_t[edges])]] = True
        return indices[is_inside]

    def compute_coverage(self, clips: tuple[Clip, ...], indices: Array) -> Array:
        """Return the opacity, from 0 to 1, that `clips` leave at each of `indices`."""
        coverage = np.ones(len(indices))
        for clip in clips if len(indices) else ():
            x, y = self._x[indices], self._y[indices]
            box = np.array([[x.min(), y[0]], [x.max(), y[-1]]])
            self._count_operations(len(indices) + len(clip.shapes))
            luminance = np.zeros(len(indices))
            for index in np.flatnonzero(intersects_box(clip.shape_bounds, box)):
                shape = clip.shapes[index]
                nearby = self.find_in_bounds(shape, indices)
                paints = (shape.fill, self.find_in_fill), (shape.stroke, self.find_in_stroke)
                for color, find in paints:
                    if color and len(nearby):
                        inside = find(shape, nearby)
                        alpha = color[3] * self.compute_coverage(shape.clips, inside)
                        positions = indices.searchsorted(inside)
                        luminance[positions] += alpha * (sum(color[:3]) / 3 - luminance[positions])
            coverage *= luminance
        return coverage

    def _compute_polylines(self, shape: Shape) -> list[Array]:
        # A shape far larger than the page would otherwise get millions of vertices.
        accuracy = max(self._accuracy, float(np.ptp(shape.points, axis=0).max()) * 1e-6)
        return [flatten_stroke(subpath, accuracy) @ (1, 1j) for subpath in shape.subpaths]

    def _pair_by_height(
        self, starts: Array, ends: Array, margin: float, y: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Yield blocks of (edge index, position in `y`) where the edge's height includes y."""
        first = y.searchsorted(np.minimum(starts.imag, ends.imag) - margin)
        counts = y.searchsorted(np.maximum(starts.imag, ends.imag) + margin) - first
        self._count_operations(3 * counts.sum() + len(y) + len(starts))
        splits = np.flatnonzero(np.diff(counts.cumsum() // _MAX_PAIRS_PER_BLOCK)) + 1
        for start, stop in pairwise([0, *splits, len(starts)]):
            sizes = counts[start:stop]
            offsets = (first[start:stop] - sizes.cumsum() + sizes).repeat(sizes)
            yield np.arange(start, stop).repeat(sizes), np.arange(len(offsets)) + offsets

    def _count_operations(self, count: int) -> None:
        self._operation_count += count + _OPERATIONS_PER_CALL
        if self._operation_count > _MAX_OPERATIONS:
            raise WorkLimitError
