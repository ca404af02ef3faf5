"""Batches of small grayscale bitmaps, the input of the classifier."""

import numpy as np

from tfbezier.geometry.splatting import splat_samples
from tfbezier.sketch import END, PADDING, START, Array

BITMAP_SIZE = 64
_MARGIN = 3
_SAMPLES_PER_PIXEL = 2


def render_bitmaps(points: Array, roles: Array) -> Array:
    """Rasterize packed polylines, each centered and scaled to fill its bitmap.

    Intensity accumulates in proportion to arc length, so it does not depend on the sampling rate.

    Args:
        points: Coordinates [B, N, 2] in any units, as `pack_sketches` returns them.
        roles: The role of each point, [B, N].

    Returns:
        Intensities from 0 to 1, float32 [B, BITMAP_SIZE, BITMAP_SIZE, 1].
    """
    size = BITMAP_SIZE
    points = np.where((roles != PADDING)[..., None], points, points[:, :1])
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    extent = (high - low).max(axis=2, keepdims=True)
    points = (points - (low + high) / 2) / np.where(extent > 0, extent, 1)
    x, y = np.moveaxis(points * (size - 1 - 2 * _MARGIN) + (size - 1) / 2, 2, 0).astype(np.float32)

    # The first point of a stroke is a segment of length 0 and weight 1, so that dots are visible.
    row, end = np.nonzero((roles == END) | (roles == START))
    is_line = roles[row, end] == END
    start = end - is_line
    dx, dy = x[row, end] - x[row, start], y[row, end] - y[row, start]
    length = np.hypot(dx, dy)
    counts = (_SAMPLES_PER_PIXEL * length).astype(int) + 1
    offsets = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    t = (offsets + 0.5).astype(np.float32)

    def repeat_per_sample(values: Array) -> Array:
        return np.repeat(values.astype(np.float32), counts)

    x = repeat_per_sample(x[row, start]) + t * repeat_per_sample(dx / counts)
    y = repeat_per_sample(y[row, start]) + t * repeat_per_sample(dy / counts)
    weight = repeat_per_sample(np.where(is_line, length / counts, 1))
    bitmaps = np.zeros(len(points) * size**2, np.float32)
    bitmap_starts = np.repeat(row * size**2, counts)
    for pixels, values in splat_samples(np, x, y, weight, size):
        np.add.at(bitmaps, bitmap_starts + pixels.astype(int), values)
    return np.minimum(bitmaps, 1, out=bitmaps).reshape(-1, size, size, 1)
