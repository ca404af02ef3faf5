"""Positioning sketches on the page. A box is its lowest and highest corner, [2, 2]."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from tfbezier.geometry.bezier import compute_bounds
from tfbezier.sketch import AnySketch, Array

_MARGIN_FRACTION = 0.03
_FIRST_SKETCH_FRACTION, _LATER_SKETCH_FRACTION = 0.7, 0.36
_GRID_SIZE = 13
_MIN_CANVAS_RATIO = 1.4


def place_box(box: Array, page: Array, occupied_boxes: Sequence[Array]) -> Array:
    """Return the matrix [3, 3] that puts `box` in the least occupied part of `page`."""
    low, high = box
    fraction = _LATER_SKETCH_FRACTION if occupied_boxes else _FIRST_SKETCH_FRACTION
    scale = fraction / (((high - low) / (page[1] - page[0])).max() or fraction)
    half_size = scale * (high - low) / 2 + _get_margin(page)
    axes = np.linspace(page[0] + half_size, page[1] - half_size, _GRID_SIZE).T
    centers = np.array(list(product(*axes)))
    overlap_areas = np.zeros(len(centers))
    for start, stop in occupied_boxes:
        sides = np.minimum(centers + half_size, stop) - np.maximum(centers - half_size, start)
        overlap_areas += sides.clip(0).prod(axis=1)
    distances = np.hypot(*(centers - page.mean(axis=0)).T)
    center = centers[np.lexsort([distances, overlap_areas])[0]]
    return _create_matrix(scale, center - scale * (low + high) / 2)


def confine_sketch(sketch: AnySketch, source: AnySketch, page: Array) -> Array:
    """Return the matrix [3, 3] that shrinks and moves `sketch` just enough to be on `page`.

    `sketch` replaces `source`, and may extend as far beyond the page as the user put that.
    """
    low, high = compute_bounds(sketch)
    source_corners, margin = compute_bounds(source), _get_margin(page)
    region = _enclose_points([*page, *source_corners])
    if (low >= region[0]).all() and (high <= region[1]).all():
        return np.eye(3)
    region = _enclose_points([page[0] + margin, page[1] - margin, *source_corners])
    scale = 1 / max(1, ((high - low) / (region[1] - region[0])).max())
    half_size = scale * (high - low) / 2
    center = np.clip((low + high) / 2, region[0] + half_size, region[1] - half_size)
    return _create_matrix(scale, center - scale * (low + high) / 2)


def list_canvases(sketch: AnySketch, matrix: Array, visible_box: Array, count: int) -> list[Array]:
    """Return squares, in the coordinates of an unfinished `sketch`, in which to complete it.

    A small circle may be an eye in a picture that fills the view, or a small face in a scene. So
    the sides range from that of `visible_box` down to a little more than the sketch's.

    Args:
        sketch: In its own coordinates.
        matrix: Its transform to the page, [3, 3].
        visible_box: The part of the page that the user sees.
        count: The number of squares.
    """
    low, high = compute_bounds(sketch)
    corners = np.array([[*corner, 1] for corner in product(*visible_box.T)])
    region = _enclose_points([*(corners @ np.linalg.inv(matrix).T)[:, :2], low, high])
    extent = (high - low).max()
    max_side = max((region[1] - region[0]).min(), extent)
    min_side = np.clip(_MIN_CANVAS_RATIO * extent, max_side / 4, max_side)
    canvases = []
    for side in np.geomspace(max_side, min_side, count):
        origin = np.clip((low + high - side) / 2, *np.sort([region[0], region[1] - side], axis=0))
        canvases.append(np.array([origin, origin + side]))
    return canvases


def _get_margin(page: Array) -> float:
    return _MARGIN_FRACTION * float((page[1] - page[0]).min())


def _enclose_points(points: Sequence[Array]) -> Array:
    return np.array([np.min(points, axis=0), np.max(points, axis=0)])


def _create_matrix(scale: float, offset: Array) -> Array:
    return np.array([[scale, 0, offset[0]], [0, scale, offset[1]], [0, 0, 1]])
