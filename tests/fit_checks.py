"""Measuring fitted curves against their polylines, for tests and benchmarks.

It shares no code with the fitter. Points are complex numbers.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Array = NDArray[Any]


def _to_complex(points: Array) -> Array:
    return points[:, 0] + 1j * points[:, 1]


def _compute_arc_lengths(line: Array) -> Array:
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])


def sample_curves(curves: list[Array], spacing: float) -> Array:
    """Return points along curves, at most `spacing` apart, by de Casteljau's algorithm."""
    parts = []
    for curve in curves:
        level = _to_complex(curve)[:, None]
        max_speed = np.abs(np.diff(level[:, 0])).max(initial=0) * (len(curve) - 1)
        t = np.linspace(0, 1, int(max_speed / spacing) + 2)
        while len(level) > 1:
            level = level[:-1] * (1 - t) + level[1:] * t
        parts.append(level[0])
    return np.concatenate(parts)


def _compute_one_way_distance(points: Array, line: Array) -> float:
    """Return the maximum distance from `points` to the polyline `line`."""
    tail = line[:-1] if len(line) > 1 else line
    edge = line[-len(tail) :] - tail
    inverse = edge.conj() / np.maximum(np.abs(edge) ** 2, 1e-300)
    # Edges are short, so the nearest is among those with the nearest midpoints. Missing it could
    # only overstate the distance.
    tree = KDTree((tail + edge / 2).view(float).reshape(-1, 2))
    nearest = tree.query(points.view(float).reshape(-1, 2), range(1, min(len(tail), 3) + 1))[1]
    offset = points[:, None] - tail[nearest]
    distances = np.abs(offset - np.clip((offset * inverse[nearest]).real, 0, 1) * edge[nearest])
    return float(distances.min(axis=1).max())


def compute_two_way_distance(points: Array, curves: list[Array], spacing: float) -> float:
    """Return the Hausdorff distance between a polyline and curves, sampled `spacing` apart."""
    curve, line = sample_curves(curves, spacing), _to_complex(points)
    lengths = _compute_arc_lengths(line)
    line = np.interp(np.union1d(lengths, np.arange(0, lengths[-1], spacing)), lengths, line)
    return max(_compute_one_way_distance(curve, line), _compute_one_way_distance(line, curve))


def measure_joins(curves: list[Array]) -> tuple[Array, Array]:
    """Return the position of each join, and its angle in degrees."""
    pairs = list(pairwise(map(_to_complex, curves)))
    rotations = np.array([(b[1] - b[0]) * (a[-1] - a[-2]).conjugate() for a, b in pairs], complex)
    return np.array([b[0] for _, b in pairs]), np.degrees(np.abs(np.angle(rotations)))


def measure_turn(points: Array, position: complex, reach: float) -> float:
    """Return the polyline's turn in degrees, over `reach` each way, at the nearest vertex.

    Where the pen passed that vertex more than once, it is the maximum. A closed stroke wraps.
    """
    line = _to_complex(points)
    lengths, distances = _compute_arc_lengths(line), np.abs(line - position)
    samples = lengths[distances <= distances.min() + 1e-9] + np.array([[-reach], [0], [reach]])
    if line[0] == line[-1] and lengths[-1]:
        samples %= lengths[-1]
    behind, here, ahead = np.interp(samples, lengths, line)
    return float(np.degrees(np.abs(np.angle((ahead - here) * (here - behind).conj()))).max())


def list_smooth_join_angles(points: Array, curves: list[Array], tolerance: float) -> list[float]:
    """Return the angles in degrees of all joins, except those at a corner of the polyline."""
    return [
        angle
        for position, angle in zip(*measure_joins(curves))
        if angle <= 4 or measure_turn(points, position, 1.5 * tolerance) < 39
    ]


def count_control_points(curves: list[Array]) -> int:
    """Count the control points of a stroke, each join once."""
    return 1 + sum(len(curve) - 1 for curve in curves)
