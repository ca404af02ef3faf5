"""Anti-aliased line rasterization, for arrays and for tensors.

A line is rasterized as samples along it, each weighted by the arc length that it stands for, and
each divided among the four nearest pixels.
"""

from collections.abc import Iterator
from typing import Any


def compute_linear_weights(xp: Any, distances: Any) -> Any:
    """Return the linear interpolation weights of signed `distances`, in pixels."""
    return xp.maximum(1 - xp.abs(distances), 0.0)


def splat_samples(xp: Any, x: Any, y: Any, weights: Any, size: int) -> Iterator[tuple[Any, Any]]:
    """Yield four pairs of pixel indices (as floats) and values, whose sum is the raster.

    Args:
        xp: `numpy` or `keras.ops`.
        x: The samples' columns, with pixel centers at integers. What lies outside is dropped.
        y: Their rows.
        weights: Their arc lengths.
        size: The width and height of the row-major raster.
    """
    left, top = (xp.clip(xp.floor(axis), 0.0, size - 2.0) for axis in (x, y))
    columns = [(column, compute_linear_weights(xp, x - column)) for column in (left, left + 1)]
    for row in (top, top + 1):
        row_start, row_weights = row * size, weights * compute_linear_weights(xp, y - row)
        for column, column_weights in columns:
            yield row_start + column, row_weights * column_weights
