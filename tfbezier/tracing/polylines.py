"""Operations on polylines, each an array of complex points `x + 1j * y`."""

import cmath

import numpy as np
from scipy import ndimage

from tfbezier.sketch import Array


def compute_arc_lengths(points: Array) -> Array:
    """Return the distance along the polyline from its start to each point."""
    lengths = np.zeros(len(points))
    np.cumsum(np.abs(points[1:] - points[:-1]), out=lengths[1:])
    return lengths


def resample_polyline(points: Array, spacing: float, *attributes: Array) -> list[Array]:
    """Interpolate `points` and their `attributes` at equal distances of about `spacing`."""
    lengths = compute_arc_lengths(points)
    count = max(1, round(lengths[-1] / spacing))
    targets = np.arange(count + 1) * (lengths[-1] / count)
    resampled = [np.interp(targets, lengths, values) for values in (points, *attributes)]
    resampled[0][-1] = points[-1]
    return resampled


def smooth_polyline(points: Array, sigma: float, is_closed: bool) -> Array:
    """Apply a Gaussian filter of `sigma` points. The ends of an open polyline stay fixed."""
    coordinates = np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)
    if is_closed:
        ring = ndimage.gaussian_filter1d(coordinates[:-1], sigma, 0, mode="wrap").view(complex)
        return np.append(ring, ring[0])
    smoothed = ndimage.gaussian_filter1d(coordinates, sigma, 0, mode="nearest").view(complex)[:, 0]
    smoothed[0], smoothed[-1] = points[0], points[-1]
    return smoothed


def compute_normals(points: Array) -> Array:
    """Return the unit normal at each point: the tangent times 1j."""
    tangents = np.empty_like(points)
    tangents[1:-1] = points[2:] - points[:-2]
    tangents[0], tangents[-1] = points[1] - points[0], points[-1] - points[-2]
    return 1j * tangents / np.maximum(np.abs(tangents), 1e-9)


def normalize_vector(vector: complex) -> complex:
    """Return `vector` at length 1, or 1 for the zero vector."""
    return complex(vector / abs(vector)) if vector else 1 + 0j


def compute_angle(first: complex, second: complex) -> float:
    """Return the unsigned angle between two vectors, in radians."""
    return abs(cmath.phase(second * first.conjugate()))


def compute_cross_product(first: complex, second: complex) -> float:
    """Return the z component of the cross product of two vectors."""
    return (first.conjugate() * second).imag


def intersect_lines(
    start: complex, direction: complex, other_start: complex, other_direction: complex
) -> float:
    """Return t at which `start + t * direction` meets the other line; infinity if parallel."""
    determinant = compute_cross_product(direction, other_direction)
    if abs(determinant) < 1e-9:
        return np.inf
    return compute_cross_product(other_start - start, other_direction) / determinant
