"""Separate ink from background, at the finest scale at which the lines are solid."""

import numpy as np
from scipy import ndimage

from tfbezier.errors import Error
from tfbezier.sketch import Array
from tfbezier.tracing.background import ContrastImage
from tfbezier.tracing.photographs import is_photograph
from tfbezier.tracing.thresholding import (
    EIGHT_CONNECTED,
    InkImage,
    reduce_blocks,
    threshold_contrast,
)

_MAX_UNFILTERED_NOISE = 0.015
_NOISE_BLUR = 0.8
"""The standard deviation of the filter for sensor noise. Pencil grain gets a wider one."""
_MAX_GRAIN_AREA = 4
_MAX_GRAIN_DENSITY = 0.015
"""The specks and pinholes per run of ink above which the image is smoothed further."""
_MAX_SCALE = 8
_MAX_UNREDUCED_PIXELS = 1_000_000
_MIN_REDUCIBLE_WIDTH = 8
"""Larger images are halved while their thinner lines are at least this wide."""

_BLANK_MESSAGE = "has no lines to trace; the image looks blank"
_PHOTOGRAPH_MESSAGE = "looks like a photograph or a texture, not a line drawing"


class NoDrawingError(Error):
    """The image is valid, but is blank or is not a line drawing."""


def segment_ink(image: ContrastImage, min_contrast: float = 0) -> InkImage:
    """Threshold `image`, smoothing and then halving it until noise and grain are gone.

    Args:
        image: The result of `compute_contrast`.
        min_contrast: Marks of less contrast are ignored.

    Raises:
        NoDrawingError: If the image is blank, or is not a line drawing.
    """
    contrast, scale, has_marks = image.contrast, 1, False
    # Dividing by the background amplifies the noise in shadows.
    darkest, typical = np.quantile(image.brightness, [0.05, 0.5])
    noise_gain = min(3.0, float(typical / darkest))
    offset, noise = raw_offset, raw_noise = _estimate_noise(contrast)
    blur = _NOISE_BLUR if noise > _MAX_UNFILTERED_NOISE else 0.0
    if contrast.size > 4 * _MAX_UNREDUCED_PIXELS:
        # Subsampling keeps lines sharp, and refuses an evident photograph early.
        sample = threshold_contrast(contrast[::4, ::4], min(offset, 0.15), noise, 0, 0, 4)
        if sample and sample.mask.sum() > 0.25 * contrast.size / 16 and is_photograph(sample):
            raise NoDrawingError(_PHOTOGRAPH_MESSAGE)
    while True:
        smoothed = ndimage.gaussian_filter(contrast, blur, truncate=2.5) if blur else contrast
        if blur or scale > 1:
            # Smoothing never adds noise, although it makes dense lines look like it.
            offset, noise = map(min, _estimate_noise(smoothed), (raw_offset + raw_noise, raw_noise))
        ink = threshold_contrast(
            smoothed, min(offset, 0.15), noise * noise_gain, min_contrast, blur, scale
        )
        is_reducible = min(contrast.shape) >= 128 and scale < _MAX_SCALE
        if not (ink and is_reducible and _is_oversampled(ink)):
            if ink:
                is_solid = _remove_specks_and_pinholes(ink)
                has_marks = bool(ink.mask.any())
                if has_marks and is_solid and (blur > _NOISE_BLUR or not ink.is_grainy):
                    break
            if not blur:
                blur = _NOISE_BLUR
                continue
            if ink and has_marks and blur == _NOISE_BLUR:
                blur = float(np.clip(0.4 * ink.pen_width - 0.1, _NOISE_BLUR + 0.1, 2))
                continue
        if not is_reducible:
            raise NoDrawingError(_PHOTOGRAPH_MESSAGE if has_marks else _BLANK_MESSAGE)
        contrast, scale = reduce_blocks(contrast, np.add) / 4, 2 * scale
        blur = min(blur, _NOISE_BLUR)
    if is_photograph(ink):
        raise NoDrawingError(_PHOTOGRAPH_MESSAGE)
    return ink


def _is_oversampled(ink: InkImage) -> bool:
    """Whether the image is large, and halving it would lose none of its lines."""
    is_large = ink.image_shape[0] * ink.image_shape[1] > _MAX_UNREDUCED_PIXELS
    return is_large and bool(np.quantile(ink.run_lengths, 0.15) >= _MIN_REDUCIBLE_WIDTH)


def _estimate_noise(contrast: Array) -> tuple[float, float]:
    """Return the mean and the standard deviation of the background's contrast."""
    stride = max(1, round(contrast.size**0.5 / 100))
    samples = contrast[::stride, ::stride]
    low, median = np.quantile(samples, [0.16, 0.5]).tolist()
    # Dense ink and uneven light inflate the spread of the samples, but not their differences.
    differences = np.abs(samples - np.roll(contrast[::stride], 3, 1)[:, ::stride])
    deviation = min(median - low, 3.3 * float(np.quantile(differences, 0.25)))
    mean = min(median, low + 2 * deviation + 0.02)
    # On overexposed paper, only the dark half of the noise is recorded.
    paper = samples[samples <= mean + 0.1]
    return mean, max(deviation, min((float(np.quantile(paper, 0.7)) - mean) / 0.52, 0.02))


def _remove_specks_and_pinholes(ink: InkImage) -> bool:
    """Remove marks and holes that are much smaller than the pen; return whether they were few."""
    mask = ink.mask
    labels, _ = ndimage.label(mask, EIGHT_CONNECTED)
    pixel_labels = labels[mask]
    areas = np.bincount(pixel_labels)
    is_speck = areas < 0.25 * ink.pen_width**2
    # If even the largest mark is tiny, the page is blank and every mark is dust.
    is_speck |= areas.max() < max(2, (max(ink.image_shape) / 200) ** 2)
    grain_count = np.sum((areas[1:] <= _MAX_GRAIN_AREA) & (areas[1:] < 0.5 * ink.pen_width**2 + 1))
    mask[mask] = ~is_speck[pixel_labels]

    labels, _ = ndimage.label(~mask)
    areas = np.bincount(labels.ravel())
    is_pinhole = areas <= max(1, (0.4 if ink.blur > _NOISE_BLUR else 0.1) * ink.pen_width**2)
    if is_pinhole[1:].any():
        mask |= is_pinhole[labels] & (labels > 0)
    grain_count += np.sum(areas[1:] <= _MAX_GRAIN_AREA)
    return bool(grain_count <= _MAX_GRAIN_DENSITY * len(ink.run_lengths) + 2)
