"""Restore the corners that thinning and smoothing round off."""

import math

import numpy as np
from scipy import ndimage

from tfbezier.sketch import Array
from tfbezier.tracing.centering import get_point_spacing, measure_ink_length
from tfbezier.tracing.polylines import (
    compute_angle,
    intersect_lines,
    normalize_vector,
    resample_polyline,
)
from tfbezier.tracing.thresholding import InkImage

_MIN_TURN = math.radians(35)
_MIN_SPIKE_TURN = math.radians(130)
_BOUNDARY_TOLERANCE = 0.6
"""How far, in pixels, the pen at a restored corner may extend beyond the ink."""


def restore_corners(points: Array, width: float, ink: InkImage) -> Array:
    """Replace each tight turn by the intersection of its two arms, where the ink reaches it.

    Args:
        points: A stroke's complex points. A loop ends with its first point.
        width: The stroke's width.
        ink: The image, which tells a corner from a round turn.

    Returns:
        Equally spaced points, and the corners. A loop that has a corner starts at one.
    """
    spacing = get_point_spacing(ink)
    is_closed = points[0] == points[-1]
    (points,) = resample_polyline(points, spacing)
    # A corner is rounded over `gap` points on each side; `arm` further points give its direction.
    gap = max(1, round((0.6 * width + 1.5 + ink.blur) / spacing))
    arm = max(2, round((0.8 * width + 2) / spacing))
    padding, count = gap + arm, len(points) - is_closed
    if count <= 2 * padding:
        return points
    if is_closed:
        padded = np.concatenate([points[-padding - 1 : -1], points[:-1], points[:padding]])
    else:
        padded = np.concatenate([np.full(padding, points[0]), points, np.full(padding, points[-1])])

    behind, ahead = (padded[padding + offset :][:count] for offset in (-gap - 1, gap + 1))
    turns = np.abs(np.angle((ahead - points[:count]) * (points[:count] - behind).conj()))
    if not is_closed:
        turns[: gap + 1] = turns[-gap - 1 :] = 0
    is_peak = turns == ndimage.maximum_filter1d(turns, 2 * gap + 1, mode="wrap")
    is_kept = np.ones(count, bool)
    offsets = padding + np.array([-padding, -gap, 0, gap, padding])
    result, corner_indices = points[:count].copy(), []
    for index in np.flatnonzero(is_peak & (turns > 0.7 * _MIN_TURN)).tolist():
        neighborhood = padded[index + offsets].tolist()
        if is_kept[index] and (corner := _locate_corner(neighborhood, width, ink)) is not None:
            is_kept[np.arange(index - gap + 1, index + gap) % count] = False
            result[index] = corner
            corner_indices.append(index)
    is_kept[corner_indices] = True
    if not is_closed:
        return result[is_kept]
    first = max(corner_indices, key=turns.__getitem__, default=0)
    ring = np.roll(result, -first)[np.roll(is_kept, -first)]
    return np.append(ring, ring[0])


def _locate_corner(neighborhood: list[complex], width: float, ink: InkImage) -> complex | None:
    """Return the apex of a turn, or None if the turn is round.

    Args:
        neighborhood: Two points of the incoming arm, the turn's center, and two of the outgoing.
        width: The stroke's width.
        ink: The image.
    """
    before, start, center, end, after = neighborhood
    incoming, outgoing = normalize_vector(start - before), normalize_vector(after - end)
    turn, outward = compute_angle(incoming, outgoing), normalize_vector(incoming - outgoing)
    if turn > _MIN_SPIKE_TURN:
        # The arms are almost parallel and their ink merges, so the tip is measured directly.
        extension = measure_ink_length(ink, center, outward, 6 * width + 3) - width / 2
        if _BOUNDARY_TOLERANCE < extension < math.inf:
            return center + extension * outward
    distance = intersect_lines(start, incoming, end, outgoing)
    if turn < _MIN_TURN or not 0 < distance < 2.5 * abs(center - start):
        return None
    corner = start + distance * incoming
    boundary = corner + outward * max(0, width / 2 - _BOUNDARY_TOLERANCE)
    at_center, at_boundary = ink.sample_contrast(np.array([center, boundary]))
    return corner if at_boundary > 0.5 * at_center else None
