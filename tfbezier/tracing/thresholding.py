"""Threshold a contrast image once, at one scale."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from tfbezier.sketch import Array

EIGHT_CONNECTED = np.ones((3, 3), bool)

_MIN_CONTRAST = 0.06
_MIN_RELATIVE_CONTRAST = 0.25
"""Lines fainter than this fraction of the dominant ink are smudges or show-through."""
_PADDING = 4


@dataclass(eq=False)
class InkImage:
    """The ink of an image, cropped and reduced. The outermost pixels are background.

    Positions are complex numbers `column + 1j * row`, with integers at pixel centers.

    Attributes:
        contrast: float32 `[rows, columns]`; 0 on the background.
        mask: bool `[rows, columns]`; true on the ink.
        run_lengths: Of all horizontal and vertical runs of ink, as first thresholded.
        pen_width: The typical line width, in these pixels.
        min_contrast: The contrast below which a pixel is background.
        blur: The standard deviation of the Gaussian filter that was applied to `contrast`.
        scale: The side of one pixel, in pixels of the source image.
        origin: The position of `contrast[0, 0]` before cropping.
        image_shape: The shape of `contrast` before cropping.
        is_grainy: Whether the contrast still varies along the lines.
    """

    contrast: Array
    mask: Array
    run_lengths: Array
    pen_width: float
    min_contrast: float
    blur: float
    scale: int
    origin: complex
    image_shape: tuple[int, ...]
    is_grainy: bool

    def sample_contrast(self, positions: Array) -> Array:
        """Interpolate the contrast bilinearly at complex `positions` of any shape."""
        return ndimage.map_coordinates(self.contrast, [positions.imag, positions.real], order=1)


def threshold_contrast(
    contrast: Array, offset: float, noise: float, min_contrast: float, blur: float, scale: int
) -> InkImage | None:
    """Apply hysteresis thresholds, and cut each line at half of its own peak contrast.

    Args:
        contrast: float32 `[rows, columns]`.
        offset: The mean contrast of the background.
        noise: Its standard deviation.
        min_contrast: Marks of less contrast are ignored.
        blur: As in `InkImage`.
        scale: As in `InkImage`.

    Returns:
        The ink, or None if there is none.
    """
    high = max(5 * noise, _MIN_CONTRAST, min_contrast)
    candidates = contrast[contrast > high + offset] - offset
    if not candidates.size:
        return None
    candidates = candidates[:: 1 + candidates.size // 20_000]
    ink_level = float(np.median(candidates[candidates >= threshold_otsu(candidates, 64)]))
    high = max(high, _MIN_RELATIVE_CONTRAST * ink_level)
    low = max(2.5 * noise, 0.5 * high, min_contrast)

    is_seed = contrast > high + offset
    rows, columns = (np.flatnonzero(is_seed.any(axis)) for axis in (1, 0))
    top, left = max(0, rows[0] - 2 * _PADDING), max(0, columns[0] - 2 * _PADDING)
    crop = contrast[top : rows[-1] + 2 * _PADDING, left : columns[-1] + 2 * _PADDING]
    crop = np.pad(crop - offset, [(_PADDING, _PADDING + side % 2) for side in crop.shape])
    peak = ndimage.maximum_filter(reduce_blocks(crop, np.maximum), 3)
    half_peak = (0.5 * peak).repeat(2, 1).repeat(2, 0)
    mask = (crop > low) & (crop > half_peak)
    is_grainy = _is_grainy(mask, crop, half_peak, 0.8 if blur else 0.65)
    if is_grainy:
        # The darkest grains set the peak, and half of it would break the line between them.
        mask = (crop > low) & (crop > 0.65 * half_peak)

    labels, count = ndimage.label(mask, EIGHT_CONNECTED)
    pixel_labels, values = labels[mask], crop[mask]
    peaks = np.zeros(count + 1, np.float32)
    np.maximum.at(peaks, pixel_labels, values)
    areas = np.bincount(pixel_labels, minlength=count + 1)
    # A small mark must be darker than a long line to count as ink.
    is_ink = (peaks > high) & ((areas > 40) | (peaks > max(0.45 * ink_level, 1.5 * high)))
    mask[mask] = is_ink[pixel_labels]
    if not mask.any():
        return None
    origin = complex(left - _PADDING, top - _PADDING)
    runs = _compute_run_lengths(mask)
    width = _estimate_pen_width(runs)
    return InkImage(crop, mask, runs, width, low, blur, scale, origin, contrast.shape, is_grainy)


def _is_grainy(mask: Array, contrast: Array, half_peak: Array, min_ratio: float) -> bool:
    """Whether isolated lines often fall below `min_ratio` of their local peak, as pencil does."""
    indices = np.flatnonzero(mask)
    if not len(indices):
        return False
    steps = np.diff(indices, prepend=-2)
    run_starts = np.flatnonzero(steps > 1)
    # Small writing varies as much, and smoothing would merge its lines.
    gaps = steps[run_starts] / np.median(np.diff(run_starts, append=len(indices)))
    if np.mean((gaps > 0.8) & (gaps < 4)) > 0.3:
        return False
    ratios = np.maximum.reduceat(contrast.flat[indices] / half_peak.flat[indices], run_starts) / 2
    return bool(np.mean(ratios < min_ratio) > 0.15)


def _compute_run_lengths(mask: Array) -> Array:
    """Return the lengths of all horizontal and vertical runs of ink."""
    changes = [np.flatnonzero(np.diff(lines.ravel())) for lines in (mask, mask.T)]
    return np.concatenate([indices[1::2] - indices[::2] for indices in changes])


def _estimate_pen_width(run_lengths: Array) -> float:
    """Return the typical line width, ignoring the long runs along lines and across fills."""
    crossings = run_lengths[run_lengths <= 2 * np.quantile(run_lengths, 0.3)]
    # Most rows and columns cross a line obliquely.
    return max(1.0, float(crossings.mean()) / 1.18)


def reduce_blocks(image: Array, operation: np.ufunc) -> Array:
    """Combine each 2x2 block with `operation`, dropping an odd last row or column."""
    rows = operation(image[:-1:2], image[1::2])
    return operation(rows[:, :-1:2], rows[:, 1::2])
