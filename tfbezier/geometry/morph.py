"""A continuous morph between two drawings, by blending the control points of matched curves."""

from itertools import pairwise

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.geometry.bezier import (
    compute_bernstein_basis,
    compute_bounds,
    convert_to_curves,
    get_elevation_matrix,
)
from tfbezier.geometry.matching import ArcLengthPath, match_paths
from tfbezier.ranges import check_integer
from tfbezier.sketch import (
    MORPH_FRAME,
    STROKE_WIDTHS,
    AnySketch,
    Array,
    CurveSketch,
    get_control_points,
    get_stroke_widths,
)

MAX_STROKES, MAX_CURVES = 2_000, 100_000
"""Of each drawing."""
MAX_TOTAL_CURVES = 10_000_000
"""The frame count times the curves of both drawings."""

_LINES_PER_CURVE = 8
_MIN_LINE_LENGTH = 1e-7  # Keeps arc length strictly increasing, on dots too.
_ASPECT_EXPONENT = 0.6  # How far a drawing is stretched toward a square before matching.
_MIN_ASPECT = 0.3
_JOIN_SNAP_DISTANCE = 0.12  # Joins this near, in the sum of both arc lengths, become one.


def morph_sketches(first: AnySketch, last: AnySketch, frame_count: int) -> list[CurveSketch]:
    """Compute the frames of a morph, at equal steps in time.

    Args:
        first: The first frame. Points are treated as lines, not fitted.
        last: The last frame. Position, size, and stroke count, order and direction may all differ.
        frame_count: Includes both ends. A count of 1 gives the midpoint.

    Returns:
        The frames, with their index in the field "morph_frame". The ends have exactly the curves
        and fields of `first` and `last`; the others have the label of the nearer end.
    """
    check_integer("the frame count", frame_count, 1)
    curve_count = _validate_sketch(first) + _validate_sketch(last)
    if frame_count * curve_count > MAX_TOTAL_CURVES:
        raise Error(
            f"a morph has at most {MAX_TOTAL_CURVES:,} curves in all; "
            f"{frame_count:,} frames of these drawings have {frame_count * curve_count:,}"
        )
    ends = convert_to_curves(first), convert_to_curves(last)
    degree = max(2, *(len(curve) for end in ends for stroke in end.strokes for curve in stroke)) - 1
    tables = [_CurveTable(end, degree) for end in ends]
    matches = sorted(match_paths(*(table.path for table in tables)), key=lambda match: match[0, 0])
    breakpoints = [_compute_breakpoints(match, tables) for match in matches]
    stroke_ranges = list(pairwise(np.cumsum([0, *(len(b) - 1 for b in breakpoints)]).tolist()))
    shapes = [
        np.concatenate([table.extract_curves(b[:, side]) for b in breakpoints])
        for side, table in enumerate(tables)
    ]
    widths = [
        end_widths[table.get_stroke_indices(np.array([m[0, side] for m in matches]))] / table.size
        for side, (end, table) in enumerate(zip(ends, tables))
        if (end_widths := get_stroke_widths(end)) is not None
    ]

    frames = []
    for index, t in enumerate(np.linspace(0, 1, frame_count) if frame_count > 1 else [0.5]):
        nearer_end = ends[int(t > 0.5)]
        if t in (0, 1):
            strokes = [[curve.copy() for curve in stroke] for stroke in nearer_end.strokes]
            frames.append(CurveSketch(strokes, nearer_end.fields | {MORPH_FRAME: index}))
            continue
        # Shape and size are blended separately, so that the larger drawing does not dominate.
        size = (1 - t) * tables[0].size + t * tables[1].size
        center = (1 - t) * tables[0].center + t * tables[1].center
        curves = list(((1 - t) * shapes[0] + t * shapes[1]) * size + center)
        fields = {key: value for key, value in nearer_end.fields.items() if key == "word"}
        if len(widths) == 2:
            fields[STROKE_WIDTHS] = (((1 - t) * widths[0] + t * widths[1]) * size).tolist()
        strokes = [curves[start:stop] for start, stop in stroke_ranges]
        frames.append(CurveSketch(strokes, fields | {MORPH_FRAME: index}))
    return frames


def _validate_sketch(sketch: AnySketch) -> int:
    """Return the number of curves, or raise if the sketch cannot be morphed."""
    curve_count = sum(map(len, sketch.strokes))
    if not sketch.strokes:
        raise Error("a drawing to morph must have at least one stroke")
    if len(sketch.strokes) > MAX_STROKES or curve_count > MAX_CURVES:
        raise Error(
            f"a drawing to morph has at most {MAX_STROKES:,} strokes and {MAX_CURVES:,} curves, "
            f"not {len(sketch.strokes):,} and {curve_count:,}"
        )
    limits.check_coordinates(get_control_points(sketch)[0])
    return curve_count


class _CurveTable:
    """A drawing's curves at one degree, normalized by `center` and `size`, indexed by position."""

    def __init__(self, sketch: CurveSketch, degree: int) -> None:
        low, high = compute_bounds(sketch)
        self.center, self.size = (low + high) / 2, float((high - low).max())
        scale = self.size or 1.0
        curves = [get_elevation_matrix(len(c) - 1, degree) @ c for s in sketch.strokes for c in s]
        self._curves = (np.array(curves) - self.center) / scale

        basis = compute_bernstein_basis(degree, np.linspace(0, 1, _LINES_PER_CURVE + 1))
        stretch = np.maximum((high - low) / scale, _MIN_ASPECT) ** -_ASPECT_EXPONENT
        points = basis @ self._curves * stretch
        steps = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2)
        steps += _MIN_LINE_LENGTH
        stroke_starts = np.cumsum([0, *map(len, sketch.strokes)])
        steps[:, 0] = 0
        steps[stroke_starts[:-1], 0] = 1
        self._positions = steps.cumsum().reshape(steps.shape)
        self.joins = np.unique(self._positions[:, [0, -1]])
        stroke_ranges = np.column_stack(
            [self._positions[stroke_starts[:-1], 0], self._positions[stroke_starts[1:] - 1, -1]]
        )
        self.path = ArcLengthPath(points[steps > 0], self._positions[steps > 0], stroke_ranges)

    def get_stroke_indices(self, positions: Array) -> Array:
        """Return the index of the stroke at each of `positions`."""
        return np.searchsorted(self.path.stroke_ranges[:, 0], positions, side="right") - 1

    def extract_curves(self, breakpoints: Array) -> Array:
        """Return the curves [k - 1, degree + 1, 2] between `breakpoints` [k] of one stroke."""
        ranges = np.column_stack([breakpoints[:-1], breakpoints[1:]])
        indices = np.searchsorted(self._positions[:, 0], ranges.mean(axis=1), side="right") - 1
        positions = self._positions[indices, None]
        lines = (ranges[..., None] - positions[..., :-1]) / np.diff(positions)
        t = lines.clip(0, 1).mean(axis=2)
        # Control point i of the part is the blossom of t0, degree - i times, and t1, i times.
        point_count = self._curves.shape[1]
        points = self._curves[indices, None]
        for level in range(point_count - 1):
            weights = t[:, (np.arange(point_count) > level).astype(int), None, None]
            points = points[:, :, :-1] * (1 - weights) + points[:, :, 1:] * weights
        curves = points[:, :, 0]
        curves[1:, 0] = curves[:-1, -1]
        return curves


def _compute_breakpoints(match: Array, tables: list[_CurveTable]) -> Array:
    """Return the positions [k, 2] that divide both sides of a match into equally many curves."""
    progress = abs(match - match[0]).sum(axis=1)
    knots = []
    for column, table in zip(match.T, tables):
        # The joins inside the match, and the knots at which this side starts and stops moving.
        is_moving = np.diff(column) != 0
        moving = np.flatnonzero(np.append(is_moving, False) | np.append(False, is_moving))
        order = moving[:: 1 if column[0] < column[-1] else -1] if len(moving) else np.array([0])
        start, stop = np.searchsorted(table.joins, column[order[[0, -1]]])
        positions = np.union1d(table.joins[start:stop], column[order[[0, -1]]])
        times = np.interp(positions, column[order], progress[order])
        knots.append(np.column_stack([times, positions])[np.argsort(times)])

    # Mutually nearest joins meet halfway, so that a corner moves to a corner.
    first_times, last_times = knots[0][:, 0], knots[1][:, 0]
    nearest = _find_nearest(last_times, first_times)
    is_mutual = _find_nearest(first_times, last_times)[nearest] == np.arange(len(first_times))
    pairs = np.column_stack([first_times, last_times[nearest]])
    is_inside = ((pairs > 0) & (pairs < progress[-1])).all(axis=1)
    is_snapped = is_mutual & is_inside & (np.ptp(pairs, axis=1) < _JOIN_SNAP_DISTANCE)
    first_times[is_snapped] = last_times[nearest[is_snapped]] = pairs[is_snapped].mean(axis=1)

    times = np.union1d(first_times, last_times)
    return np.column_stack([np.interp(times, *side.T) for side in knots])


def _find_nearest(sorted_values: Array, queries: Array) -> Array:
    return np.searchsorted((sorted_values[:-1] + sorted_values[1:]) / 2, queries)
