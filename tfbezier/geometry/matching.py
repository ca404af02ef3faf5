"""Correspondence between the strokes of two drawings, for morphing.

People divide the same shape into different strokes, so strokes are matched in parts:

1. Long parts are matched greedily, by local sequence alignment (Smith-Waterman) of position and
   tangent. Each match refines a smooth displacement field, so that details follow their outline.
2. The remaining parts are matched whole, by an optimal assignment.
3. A part without a counterpart collapses to a point on the other drawing.

A position along a drawing is its arc length, with a gap between consecutive strokes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tfbezier.sketch import Array

# Distances are relative to a drawing's longer side, and costs are squared distances.
_ALIGNMENT_SAMPLE_COUNT = 240  # In the longer drawing.
_MIN_SPACING = 0.02
_MIN_ALIGNED_LENGTH = 0.3
_MATCH_REWARD = 0.11  # For each unit of length.
_TANGENT_WEIGHT = 0.06  # Of 1 - cosine.
_STRETCH_PENALTY = 0.01
_CUT_PENALTY = 0.009
_MIN_ALIGNMENT_SCORE = 0.025
_ALIGNMENT_STEPS = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))
_FIELD_RADIUS, _FIELD_PRIOR = 0.2, 0.03
_ASSIGNMENT_SAMPLE_COUNT = 12
_SHAPE_WEIGHT = 3.0  # Relative to the distance between centers.
_COLLAPSE_COST, _LENGTH_DIFFERENCE_COST = 0.05, 0.04
_REMAINDER_DISCOUNT = 0.15  # The rest of a matched stroke collapses into it without a gap.
_MIN_PART_WEIGHT = 0.08  # So that a dot weighs as much as a short line.
_CLOSED_GAP = 0.2  # The largest gap in a closed stroke, relative to its length.


@dataclass
class ArcLengthPath:
    """A flattened drawing.

    Attributes:
        points: [n, 2], centered and scaled to a longer side of about 1.
        positions: [n], strictly increasing.
        stroke_ranges: [stroke_count, 2], the first and last position of each stroke.
    """

    points: Array
    positions: Array
    stroke_ranges: Array

    def evaluate(self, positions: Array) -> Array:
        """Return the points [..., 2] at `positions`."""
        return np.stack([np.interp(positions, self.positions, c) for c in self.points.T], axis=-1)


def match_paths(first: ArcLengthPath, last: ArcLengthPath) -> list[Array]:
    """Match two drawings.

    Returns:
        Matches, which together cover each drawing once. A match is [k >= 2, 2] corresponding
        positions on `first` and `last`. Each column is monotonic and stays within one stroke.
    """
    paths = (first, last)
    matches = _align_long_parts(paths)
    field = _DisplacementField(paths, matches)
    parts = [_list_unmatched_parts(paths[side], matches, side) for side in (0, 1)]
    matches += _assign_parts(paths, parts, field, allow_collapse=bool(matches))
    for side in (0, 1):
        _collapse_unmatched_parts(paths, matches, field, side)
    return matches


class _DisplacementField:
    """The smooth displacement from the first drawing to the last, by kernel regression."""

    def __init__(self, paths: tuple[ArcLengthPath, ...], matches: list[Array]) -> None:
        knots = np.concatenate([np.empty((0, 2)), *matches])
        self._points = [path.evaluate(knots[:, side]) for side, path in enumerate(paths)]

    def move_halfway(self, points: Array, side: int) -> Array:
        """Move `points` [..., 2] of drawing `side` halfway to the other drawing."""
        sources, targets = self._points[side], self._points[1 - side]
        distances = cdist(points.reshape(-1, 2), sources, "sqeuclidean")
        weights = np.exp(-distances / (2 * _FIELD_RADIUS**2))
        totals = weights.sum(axis=1, keepdims=True) + _FIELD_PRIOR / _MIN_SPACING
        return points + (weights @ (targets - sources) / totals).reshape(points.shape) / 2


class _Samples:
    """Short segments of equal length along the long strokes of a drawing."""

    def __init__(self, path: ArcLengthPath, spacing: float) -> None:
        # An unavailable sample separates the strokes, so that no alignment continues across.
        rows = [np.zeros((1, 2))]
        for start, stop in path.stroke_ranges:
            if stop - start >= max(_MIN_ALIGNED_LENGTH, 4 * spacing):
                edges = np.linspace(start, stop, round((stop - start) / spacing) + 1)
                rows += [np.column_stack([edges[:-1], edges[1:]]), np.zeros((1, 2))]
        self.ranges = np.concatenate(rows)
        self.is_available = self.ranges[:, 1] > self.ranges[:, 0]
        ends = path.evaluate(self.ranges)
        self.points, chords = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
        self.tangents = chords / np.maximum(np.hypot(*chords.T), 1e-12)[:, None]


def _align_long_parts(paths: tuple[ArcLengthPath, ...]) -> list[Array]:
    total_length = max(np.ptp(path.stroke_ranges, axis=1).sum() for path in paths)
    spacing = max(total_length / _ALIGNMENT_SAMPLE_COUNT, _MIN_SPACING)
    first, last = (_Samples(path, spacing) for path in paths)
    # The columns are the last drawing forward and then backward.
    column_samples = np.pad(np.arange(len(last.points)), (0, len(last.points)), "symmetric")
    cosines = first.tangents @ np.concatenate([last.tangents, -last.tangents[::-1]]).T
    matches: list[Array] = []
    while first.is_available.any() and last.is_available.any():
        field = _DisplacementField(paths, matches)
        distances = cdist(
            field.move_halfway(first.points, 0), field.move_halfway(last.points, 1), "sqeuclidean"
        )
        rewards = _MATCH_REWARD - distances[:, column_samples] - _TANGENT_WEIGHT * (1 - cosines)
        score, rows, columns = _find_best_alignment(
            rewards, first.is_available, last.is_available[column_samples], spacing
        )
        if score < _MIN_ALIGNMENT_SCORE:
            break
        indices = column_samples[columns]
        last_ranges = last.ranges[indices, :: -1 if columns[0] >= len(last.points) else 1]
        ranges = np.stack([first.ranges[rows], last_ranges], axis=-1)
        matches.append(np.concatenate([ranges[:1, 0], ranges.mean(axis=1), ranges[-1:, 1]]))
        first.is_available[rows[0] : rows[-1] + 1] = False
        last.is_available[indices.min() : indices.max() + 1] = False
    return matches


def _find_best_alignment(
    rewards: Array, is_row_available: Array, is_column_available: Array, spacing: float
) -> tuple[float, Array, Array]:
    """Return the score, rows and columns of the best monotonic path through `rewards`."""

    def compute_cut_penalties(shift: int) -> Array:
        is_cut = np.roll(is_row_available, shift), np.roll(is_column_available, shift)
        return _CUT_PENALTY * np.add.outer(*is_cut, dtype=float)

    rewards = np.where(np.outer(is_row_available, is_column_available), rewards * spacing, -np.inf)
    start_scores = rewards - compute_cut_penalties(1)
    # A step earns the mean reward of the cells that it passes, for the length that both advance.
    step_rewards = np.array(
        [
            np.mean([np.roll(rewards, (i, j), (0, 1)) for i, j in np.ndindex(step)], axis=0)
            * (sum(step) / 2) ** 0.5
            - _STRETCH_PENALTY * spacing * (sum(step) - 2)
            for step in _ALIGNMENT_STEPS
        ]
    )
    row_steps, column_steps = np.array(_ALIGNMENT_STEPS).T[..., None]
    previous_columns = np.arange(rewards.shape[1]) - column_steps
    scores, choices = np.full(rewards.shape, -np.inf), np.zeros(rewards.shape, int)
    for row in np.flatnonzero(is_row_available).tolist():
        candidates = scores[row - row_steps, previous_columns] + step_rewards[:, row]
        best = candidates.max(axis=0)
        choices[row] = np.where(best > start_scores[row], candidates.argmax(axis=0), -1)
        scores[row] = np.maximum(best, start_scores[row])
    scores -= compute_cut_penalties(-1)
    cells = [np.array(np.unravel_index(scores.argmax(), scores.shape))]
    while (choice := choices[*cells[-1]]) >= 0:
        cells.append(cells[-1] - _ALIGNMENT_STEPS[choice])
    rows, columns = np.array(cells[::-1]).T
    return float(scores.max()), rows, columns


def _list_unmatched_parts(path: ArcLengthPath, matches: list[Array], side: int) -> Array:
    """Return the ranges [n, 2] of positions on drawing `side` that no match covers."""
    ranges = np.sort([match[[0, -1], side] for match in matches]).reshape(-1, 2)
    ranges = ranges[ranges[:, 0] < ranges[:, 1]]
    # Strokes and matches are nested intervals, so their sorted ends delimit the remainder.
    parts = np.sort(np.concatenate([path.stroke_ranges, ranges]), axis=None).reshape(-1, 2)
    return parts[parts[:, 0] < parts[:, 1]]


def _assign_parts(
    paths: tuple[ArcLengthPath, ...],
    parts: list[Array],
    field: _DisplacementField,
    allow_collapse: bool,
) -> list[Array]:
    """Match whole parts, in either direction and, for closed ones, from any starting point.

    Without `allow_collapse`, as many parts as possible are matched, however unlike they are.
    """
    if not len(parts[0]) or not len(parts[1]):
        return []
    count = _ASSIGNMENT_SAMPLE_COUNT
    fractions = (np.arange(count) + 0.5) / count
    shapes, weights, is_closed, collapse_costs = [], [], [], []
    for side, (path, ranges) in enumerate(zip(paths, parts)):
        lengths = ranges[:, 1] - ranges[:, 0]
        points = path.evaluate(ranges[:, :1] + lengths[:, None] * fractions)
        gaps = np.hypot(*(path.evaluate(ranges[:, 0]) - path.evaluate(ranges[:, 1])).T)
        is_stroke = np.isin(ranges, path.stroke_ranges).all(axis=1)
        shapes.append(field.move_halfway(points, side))
        weights.append(np.maximum(lengths, _MIN_PART_WEIGHT))
        is_closed.append(gaps < _CLOSED_GAP * lengths)
        fixed_costs = _COLLAPSE_COST * np.where(is_stroke, 1, _REMAINDER_DISCOUNT)
        collapse_costs.append(weights[-1] * (fixed_costs + points.var(axis=1).sum(axis=1)))

    centers = [shape.mean(axis=1) for shape in shapes]
    first, last = (shape - center[:, None] for shape, center in zip(shapes, centers))
    shape_costs = np.full((len(first), len(last)), np.inf)
    variants = np.zeros(shape_costs.shape, int)
    for variant in range(2 * count):
        shift, is_reversed = divmod(variant, 2)
        candidate = np.roll(last[:, :: -1 if is_reversed else 1], -shift, axis=1)
        costs = cdist(
            first.reshape(len(first), -1), candidate.reshape(len(last), -1), "sqeuclidean"
        )
        is_better = costs < shape_costs
        if shift:
            is_better &= np.outer(*is_closed)
        shape_costs[is_better], variants[is_better] = costs[is_better], variant
    costs = cdist(*centers, "sqeuclidean") + _SHAPE_WEIGHT * shape_costs / count
    gains = np.add.outer(*collapse_costs) - np.add.outer(*weights) / 2 * costs
    gains -= _LENGTH_DIFFERENCE_COST * abs(np.subtract.outer(*weights))
    if not allow_collapse:
        gains += 1 - gains.min()

    matches = []
    for row, column in zip(*linear_sum_assignment(np.maximum(gains, 0), maximize=True)):
        if gains[row, column] <= 0:
            continue
        shift, is_reversed = divmod(variants[row, column], 2)
        (a0, a1), (b0, b1) = parts[0][row], parts[1][column][:: -1 if is_reversed else 1]
        if not shift:
            matches.append(np.array([[a0, b0], [a1, b1]]))
            continue
        a, b = a1 - (a1 - a0) * shift / count, b0 + (b1 - b0) * shift / count
        matches += [np.array([[a0, b], [a, b1]]), np.array([[a, b0], [a1, b]])]
    return matches


def _collapse_unmatched_parts(
    paths: tuple[ArcLengthPath, ...], matches: list[Array], field: _DisplacementField, side: int
) -> None:
    """Extend `matches` so that each remaining part of drawing `side` corresponds to one point."""
    path, other = paths[side], paths[1 - side]
    match_ends = {
        match[end, side]: (index, end)
        for index, match in enumerate(matches)
        for end in (0, -1)
        if match[0, side] != match[-1, side]
    }
    targets = other.positions[:: len(other.positions) // 10_000 + 1]
    tree = KDTree(field.move_halfway(other.evaluate(targets), 1 - side))
    for start, stop in _list_unmatched_parts(path, matches, side).tolist():
        if start in match_ends or stop in match_ends:
            near, far = (start, stop) if start in match_ends else (stop, start)
            index, end = match_ends[near]
            knot = matches[index][[end]]
            knot[0, side] = far
            matches[index] = np.vstack([matches[index], knot] if end else [knot, matches[index]])
            continue
        points = field.move_halfway(
            path.evaluate(np.linspace(start, stop, _ASSIGNMENT_SAMPLE_COUNT)), side
        )
        distances, indices = tree.query(points)
        match = np.full((2, 2), targets[indices[distances.argmin()]])
        match[:, side] = start, stop
        matches.append(match)
