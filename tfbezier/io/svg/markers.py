"""Where a path's markers, such as arrowheads, are placed."""

import cmath
from collections.abc import Iterator

from tfbezier.io.svg.paths import Path


def list_marker_positions(path: Path, name: str) -> list[tuple[tuple[float, float], float]]:
    """Return the point and angle of each "marker-start", "marker-mid" or "marker-end" of `path`."""
    vertices = list(_iterate_vertices(path))
    selected = {"marker-start": vertices[:1], "marker-end": vertices[-1:]}.get(name, vertices[1:-1])
    return [((point.real, point.imag), cmath.phase(direction)) for point, direction in selected]


def _iterate_vertices(path: Path) -> Iterator[tuple[complex, complex]]:
    """Yield each vertex, and the bisector of the directions in which the path enters and leaves."""
    for index, subpath in enumerate(path.split_subpaths(path.points @ (1, 1j))):
        curves = [curve.tolist() for curve in subpath]
        starts = [_compute_direction(curve) for curve in curves]
        ends = [-_compute_direction(curve[::-1]) for curve in curves]
        is_closed = index in path.closed_subpaths
        vertices = [curves[0][0], *(curve[-1] for curve in curves)]
        incoming, outgoing = [ends[-1] * is_closed, *ends], [*starts, starts[0] * is_closed]
        yield from ((point, a + b) for point, a, b in zip(vertices, incoming, outgoing))


def _compute_direction(curve: list[complex]) -> complex:
    """Return the unit tangent at the start of `curve`, or 0 if it has no length."""
    offset = next((point - curve[0] for point in curve if point != curve[0]), 0)
    return offset and offset / abs(offset)
