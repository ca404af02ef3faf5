"""Distinguish a photograph or a texture from a line drawing."""

import numpy as np
from scipy import ndimage

from tfbezier.tracing.thresholding import InkImage

_GRID_SIZE = 150
"""The statistics are computed on a grid of about this many samples a side."""
_MIN_SHADING = 0.015
"""The relative change between neighboring samples above which a dark area is not a flat fill."""
_MAX_SOFT_FRACTION = 0.075
"""The fraction of the ink's boundary that may have no clean background beside it."""
_MAX_BOUNDARY_SAMPLE_COUNT = 2000


def is_photograph(ink: InkImage) -> bool:
    """Whether `ink` is shading or texture, where a drawing has lines and flat fills on paper."""
    pixel_count = ink.image_shape[0] * ink.image_shape[1]
    stride = max(1, round(pixel_count**0.5 / _GRID_SIZE))
    sample_count = pixel_count / stride**2
    mask, contrast = ink.mask[::stride, ::stride], ink.contrast[::stride, ::stride]
    if mask.sum() < 3:
        return False
    coverage = mask.sum() / sample_count

    core = ndimage.minimum_filter(mask, 3)
    pairs = core[:, 1:] & core[:, :-1]
    core_fraction, shading = pairs.sum() / mask.sum(), 0.0
    if core_fraction > 0.1:
        left, right = contrast[:, :-1][pairs], contrast[:, 1:][pairs]
        shading = 2 * np.median(np.abs(left - right) / np.maximum(left + right, 0.01))
    # Large shaded areas decide alone. Weaker evidence also needs soft boundaries.
    if coverage > 0.85 and shading > _MIN_SHADING:
        return True
    if coverage > 0.25 and core_fraction > 0.4 and shading > 2.3 * _MIN_SHADING:
        return True

    paper = contrast[~ndimage.maximum_filter(mask, 3)]
    texture_count = np.sum(paper > 0.15 * np.quantile(contrast[mask], 0.75))
    is_textured = texture_count > 0.35 * max(paper.size, 0.1 * sample_count)
    is_shaded = shading > _MIN_SHADING and (coverage > 0.12 or core_fraction > 0.35)
    is_suspect = is_textured or is_shaded or coverage > 0.3
    return bool(is_suspect and _compute_soft_fraction(ink) > _MAX_SOFT_FRACTION)


def _compute_soft_fraction(ink: InkImage) -> float:
    """Return the fraction of the ink's boundary near which the contrast never falls to about 0."""
    rows, columns = np.nonzero(ink.mask & ~ndimage.minimum_filter(ink.mask, 3))
    stride = 1 + len(rows) // _MAX_BOUNDARY_SAMPLE_COUNT
    radius = int(min(ink.pen_width / 2, 4) + 2)
    padded = np.pad(ink.contrast, radius)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2)
    samples = windows[rows[::stride], columns[::stride]]
    return float(np.mean(samples.min((1, 2)) > 0.15 * samples.max((1, 2))))
