"""Order and orient strokes for a short pen-up path."""

import numpy as np
from scipy.spatial import KDTree

from tfbezier.sketch import Array

_MAX_REVERSAL_LENGTH = 256
"""The maximum number of strokes that one 2-opt move reverses, which keeps a pass linear."""
_MAX_PASS_COUNT = 4


def order_strokes(endpoints: Array, lengths: Array) -> list[tuple[int, bool]]:
    """Find a short tour by nearest neighbor, then 2-opt.

    It starts with the longest stroke, since people and the generators draw the main shape first.

    Args:
        endpoints: The complex first and last point of each stroke, `[stroke_count, 2]`.
        lengths: The length of each stroke.

    Returns:
        For each stroke in drawing order, its index and whether it is reversed.
    """
    # Entry 2 * i is the start of stroke i, and entry 2 * i + 1 its end.
    positions = endpoints.ravel()
    is_longest = np.repeat(lengths >= 0.9 * lengths.max(), 2)
    top_left = np.where(is_longest, positions.real + positions.imag, np.inf).argmin()
    entries = _find_nearest_neighbor_tour(positions, int(top_left))
    for _ in range(_MAX_PASS_COUNT):
        if not _reverse_segments(entries, positions):
            break
    return [(entry // 2, bool(entry % 2)) for entry in entries.tolist()]


def _find_nearest_neighbor_tour(positions: Array, first_entry: int) -> Array:
    coordinates = np.column_stack([positions.real, positions.imag])
    is_visited = np.zeros(len(positions), bool)
    remaining = np.arange(len(positions))
    tree = KDTree(coordinates)
    entries = [first_entry]
    while 2 * len(entries) < len(positions):
        is_visited[[entries[-1], entries[-1] ^ 1]] = True
        if len(remaining) > 2 * (len(positions) - 2 * len(entries)) + 16:
            remaining = np.flatnonzero(~is_visited)
            tree = KDTree(coordinates[remaining])
        neighbor_count, candidates = 4, remaining[:0]
        while not len(candidates):
            neighbor_count = min(4 * neighbor_count, len(remaining))
            nearest = remaining[tree.query(coordinates[entries[-1] ^ 1], neighbor_count)[1]]
            candidates = nearest[~is_visited[nearest]]
        entries.append(int(candidates[0]))
    return np.array(entries)


def _reverse_segments(entries: Array, positions: Array) -> bool:
    """Make one 2-opt pass over `entries`, in place, and return whether it shortened the tour."""
    is_improved = False
    for first in range(1, len(entries)):
        window = entries[first : first + _MAX_REVERSAL_LENGTH + 1]
        previous, starts, ends = (
            positions[i] for i in (entries[first - 1] ^ 1, window, window ^ 1)
        )
        gains = abs(starts[0] - previous) - np.abs(ends - previous)
        gains[:-1] += np.abs(starts[1:] - ends[:-1]) - np.abs(starts[1:] - starts[0])
        count = int(gains[:_MAX_REVERSAL_LENGTH].argmax()) + 1
        if gains[count - 1] > 1e-6:
            window[:count] = window[:count][::-1] ^ 1
            is_improved = True
    return is_improved
