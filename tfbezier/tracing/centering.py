"""Subpixel center lines, widths, ends and dots, from profiles of the contrast across the ink."""

import numpy as np

from tfbezier.sketch import Array
from tfbezier.tracing.polylines import compute_normals, resample_polyline, smooth_polyline
from tfbezier.tracing.skeleton import Edge, Node, group_by_node
from tfbezier.tracing.thresholding import InkImage

_PROFILE_SAMPLE_COUNT = 8
"""The samples on each side of a center line."""


def get_point_spacing(ink: InkImage) -> float:
    """Return the distance between consecutive points of a traced line."""
    return max(1.0, ink.pen_width / 3)


def center_edges(edges: list[Edge], ink: InkImage) -> None:
    """Resample each edge, move it midway between its half-maximum contours, and measure it."""
    if not edges:
        return
    incident = group_by_node(edges)
    spacing = get_point_spacing(ink)
    is_closed = [len(incident[edge.nodes[0]]) == 2 for edge in edges]
    for edge, closed in zip(edges, is_closed):
        if closed and edge.points[0] != edge.points[-1]:
            edge.points = np.append(edge.points, edge.points[0])
            edge.widths = np.append(edge.widths, edge.widths[0])
        smoothed = smooth_polyline(edge.points, max(1.2, 0.25 * edge.widths.mean()), closed)
        edge.points, edge.widths = resample_polyline(smoothed, spacing, edge.widths)

    points = np.concatenate([edge.points for edge in edges])
    widths = np.concatenate([edge.widths for edge in edges])
    normals = np.concatenate([compute_normals(edge.points) for edge in edges])
    ray_length = 0.6 * widths + 2 + ink.blur
    forward, backward = _measure_half_widths(ink, points, np.stack([normals, -normals]), ray_length)
    # Beside a junction, a profile runs along the other line and finds no contour.
    is_valid = np.isfinite(forward + backward)
    with np.errstate(invalid="ignore"):
        points += normals * np.where(is_valid, (forward - backward) / 2, 0)
    widths = np.where(is_valid, forward + backward, widths)

    stops = np.cumsum([len(edge.points) for edge in edges]).tolist()
    for edge, closed, start, stop in zip(edges, is_closed, [0, *stops], stops):
        edge.widths = widths[start:stop]
        # Overlaps and junctions only ever add to the thickness.
        edge.width = float(np.sort(edge.widths)[int(0.35 * len(edge.widths))])
        sigma = max(1.2 + ink.blur, 0.3 * edge.width) / spacing
        edge.points = smooth_polyline(points[start:stop], sigma, closed)


def measure_ink_length(
    ink: InkImage, start: complex, direction: complex, ray_length: float
) -> float:
    """Return the distance from `start` to the ink's boundary; infinity beyond `ray_length`."""
    arrays = np.array([start]), np.array([[direction]]), np.array([ray_length])
    return float(_measure_half_widths(ink, *arrays, sample_count=24)[0, 0])


def measure_dot(ink: InkImage, node: Node) -> tuple[complex, float]:
    """Return the center and the diameter of the dot at `node`."""
    directions = np.exp(2j * np.pi * np.arange(12) / 12)
    ray_length = np.array([2 * node.radius + 2])
    radii = _measure_half_widths(ink, np.array([node.position]), directions[:, None], ray_length)[
        :, 0
    ]
    radii = np.where(np.isfinite(radii), radii, node.radius)
    contour = node.position + radii * directions
    center = node.position + 2 * np.mean(radii * directions)
    return complex(center), max(1.0, 2 * float(np.abs(contour - center).mean()))


def _measure_half_widths(
    ink: InkImage,
    points: Array,
    directions: Array,
    ray_length: Array,
    sample_count: int = _PROFILE_SAMPLE_COUNT,
) -> Array:
    """Measure the distance from each point to where the contrast falls to half of its peak.

    Args:
        ink: The image to sample.
        points: complex `[n]`, on the ink.
        directions: Unit vectors `[k, n]`.
        ray_length: The length `[n]` of each point's rays.
        sample_count: The samples on each ray.

    Returns:
        `[k, n]` distances; infinity where a ray ends before the contour.
    """
    steps = ray_length / (sample_count - 1)
    profiles = ink.sample_contrast(
        points + np.arange(sample_count)[:, None, None] * (directions * steps)
    )
    half_peak = 0.5 * profiles[:3].max((0, 1))
    is_outside = profiles < half_peak
    is_outside[0] = False
    index = is_outside.argmax(0)[None]
    inner, outer = (np.take_along_axis(profiles, i, 0)[0] for i in (index - 1, index))
    fraction = np.clip((half_peak - outer) / np.maximum(inner - outer, 1e-6), 0, 1)
    return np.where(index[0] > 0, (index[0] - fraction) * steps, np.inf)
