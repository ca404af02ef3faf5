"""Replace filled areas by their outlines, which are then traced like any other line."""

import numpy as np
from scipy import ndimage
from skimage.morphology import disk

from tfbezier.sketch import Array
from tfbezier.tracing.thresholding import EIGHT_CONNECTED, InkImage

_MIN_FILL_THICKNESS = 3.5
"""An area may be a fill if it holds a disk of this many pen widths."""
_MAX_FINE_PEN_FRACTION = 0.03
"""A typical width above this fraction of the image's side may be that of silhouettes, not lines."""
_MAX_LINE_FRACTION = 0.12
_MAX_LINE_WIDTH = 48
"""A thicker band among fine lines is a fill. Thinning takes time in proportion to the width."""
_MIN_LINE_ELONGATION = 4.0
"""A thick area of uniform width is a line if its length is at least this many widths."""


def outline_filled_areas(ink: InkImage) -> None:
    """Erase the interior of each filled area of `ink`, in place."""
    image_size = max(ink.image_shape)
    has_fine_lines = ink.pen_width <= max(8, _MAX_FINE_PEN_FRACTION * image_size)
    max_line_width = _MAX_LINE_FRACTION * image_size
    if has_fine_lines:
        thickness = max(10, _MIN_FILL_THICKNESS * ink.pen_width)
        max_line_width = min(max_line_width, _MAX_LINE_WIDTH)
        outline_width = min(max(2.5, 0.6 * ink.pen_width), 6)
    else:
        thickness, outline_width = max(10, _MAX_FINE_PEN_FRACTION * image_size), 2.5
    # The square inscribed in the disk, on a subsampled mask, rules out most images cheaply.
    stride = int(thickness / 5)
    square_size = int(0.7 * thickness / stride)
    if not ndimage.minimum_filter(ink.mask[::stride, ::stride], square_size).any():
        return

    core_size = 2 * int(0.25 * thickness) + 1
    labels, _ = ndimage.label(ndimage.minimum_filter(ink.mask, core_size), EIGHT_CONNECTED)
    interiors = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if min(side.stop - side.start for side in box) < 0.7 * thickness - core_size:
            continue
        window = tuple(slice(max(0, side.start - core_size), side.stop + core_size) for side in box)
        mask, core = ink.mask[window], labels[window] == label
        stride = min(1 + max(mask.shape) // 800, core_size)
        depth_map = ndimage.distance_transform_edt(mask[::stride, ::stride], sampling=stride)
        depths = depth_map[core[::stride, ::stride]]
        if 2 * depths.max(initial=0) < thickness or _is_thick_line(depths, stride, max_line_width):
            continue
        is_inside = ndimage.binary_erosion(mask, disk(int(outline_width), strict_radius=False))
        interiors.append((window, is_inside & ndimage.maximum_filter(core, core_size)))
    for window, interior in interiors:
        ink.mask[window][interior] = False
        ink.contrast[window][interior] = 0
    if interiors and not has_fine_lines:
        ink.pen_width = outline_width


def _is_thick_line(depths: Array, stride: int, max_width: float) -> bool:
    """Whether a region, sampled every `stride` pixels, is long and of uniform width.

    Args:
        depths: The distance of each sample from the boundary of the ink.
        stride: The distance between samples.
        max_width: The width above which no region is a line.
    """
    # Across a band, depth is uniformly distributed; a blob or a wedge has few deep samples.
    shallow, median, deep = np.quantile(depths, [0.05, 0.5, 0.95])
    is_uniform = deep - median <= 1.3 * (median - shallow) + stride
    length = len(depths) * stride**2 / (2 * (deep - shallow + stride)) + 2 * shallow
    return bool(is_uniform and 2 * deep <= min(max_width, length / _MIN_LINE_ELONGATION))
