"""Estimate the background of an image, and each pixel's contrast against it."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import convex_hull_image, reconstruction

from tfbezier.sketch import Array

_GRID_SIZE = 128
"""The background is estimated on a grid with about this many cells along the longer side."""
_MIN_BRIGHTNESS = 16
_CLOSING_SIZE = 9
"""Marks narrower than this many cells are never part of the background."""
_SHARP_EDGE_CONTRAST = 0.15
"""The relative change across three cells that marks the boundary of a filled area."""
_MAX_BORDER_FRACTION = 0.15
"""A dark area along more of the image's perimeter than this is a shadow or a table, not a fill."""


class ContrastImage(NamedTuple):
    """An image with its background divided out.

    Attributes:
        contrast: float32 `[height, width]`; 0 on the background, and 1 for black on white.
        brightness: The background on the coarse grid, from 16 to 255, inverted for light ink.
    """

    contrast: Array
    brightness: Array


def compute_contrast(pixels: Array) -> ContrastImage:
    """Compute how far each pixel is from the local background, in the direction of the ink.

    Args:
        pixels: uint8 `[height, width, 1 or 3]`.
    """
    height, width = pixels.shape[:2]
    # A cell is the brightest of its blocks, so that it finds the paper between dense lines.
    block_count = int(np.clip(round(max(height, width) / _GRID_SIZE / 2), 1, 3))
    block_size = max(1, round(max(height, width) / _GRID_SIZE / block_count))
    cell_size = block_count * block_size
    channels = list(np.ascontiguousarray(pixels.transpose(2, 0, 1)))
    if all(np.array_equal(channels[0], channel) for channel in channels[1:]):
        channels = channels[:1]
    images = [Image.fromarray(channel).reduce(block_size) for channel in channels]
    scores = np.array([_score_light_ink(image.reduce(block_count)) for image in images])
    is_inverted = bool(scores.sum() > 0)
    # Red ink on blue paper is lighter in one channel and darker in another.
    used = np.flatnonzero((scores if is_inverted else -scores) >= -0.1 * np.abs(scores).max())
    blocks = np.stack([np.asarray(images[index]) for index in used])
    blocks = 255 - blocks if is_inverted else blocks
    for axis in (1, 2):
        blocks = np.maximum.reduceat(blocks, np.arange(0, blocks.shape[axis], block_count), axis)
    background = _estimate_background(blocks.astype(np.float32))

    def upsample_grid(cells: Array) -> Array:
        box = (0, 0, width / cell_size, height / cell_size)
        image = Image.fromarray(np.rint(cells).astype(np.uint8))
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, box))

    # The maximum over channels gives yellow on white as much contrast as black.
    difference = np.full((height, width), -255, np.int16)
    divisor = np.full((height, width), _MIN_BRIGHTNESS, np.uint8)
    for index, cells in zip(used, background):
        values, levels = (
            255 - channels[index] if is_inverted else channels[index],
            upsample_grid(cells),
        )
        np.maximum(difference, np.subtract(levels, values, dtype=np.int16), out=difference)
        np.maximum(divisor, levels, out=divisor)
    contrast = np.divide(difference, divisor, dtype=np.float32)
    is_surround = _find_surround(background.min(0), difference[::cell_size, ::cell_size])
    if is_surround.any():
        contrast[upsample_grid(is_surround * 255) > 0] = 0
    return ContrastImage(contrast, np.maximum(background.max(0), _MIN_BRIGHTNESS))


def _score_light_ink(image: Image.Image) -> float:
    """Return a positive number if the marks in a coarse gray `image` are light, else a negative."""
    grid = np.asarray(image, np.float32)
    # A median removes thin marks and preserves edges, so the edges of shadows do not count.
    median = ndimage.median_filter(grid[::3, ::3], 5, mode="mirror")
    low, high = (
        extreme(median, 3).repeat(3, 0).repeat(3, 1)[: grid.shape[0], : grid.shape[1]]
        for extreme in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    # The weights discount whatever lies around the page.
    weights = np.outer(*(np.hanning(side + 2)[1:-1] for side in grid.shape))
    light, dark = (
        np.sum(weights * np.clip(residual, 0, 40) ** 2) for residual in (grid - high, low - grid)
    )
    # The gaps between dense lines count too, so the prevailing brightness is a prior.
    level = float(np.median(grid))
    margin = (light - dark) / (light + dark + 8)
    if min(light, dark) > 1000:
        return float(margin + (128 - level) / 100) / 2
    if abs(margin) > 0.5:
        return float(light - dark)
    # Without thin marks, the color of the border is the background.
    border = np.median(grid[_get_border_indices(grid.shape)])
    return float((grid.max() - border) - 2 * (border - grid.min()) - 10) / 255


def _estimate_background(grid: Array) -> Array:
    """Remove dark lines and filled areas from `grid` [channels, rows, columns]; keep shadows."""
    window, margin = (1, _CLOSING_SIZE, _CLOSING_SIZE), _CLOSING_SIZE // 2
    background = ndimage.grey_closing(grid, window)
    white_level = max(_MIN_BRIGHTNESS, float(background.max()))
    if np.ptp(background[:, *_get_border_indices(grid.shape[1:])], 1).max() > 0.04 * white_level:
        # In a photo, a dark sliver at the border is part of a shadow or a table. On a uniform
        # background, it is a line of a tightly cropped drawing.
        padded = np.pad(grid, [(0, 0), (margin, margin), (margin, margin)], "edge")
        background = ndimage.grey_closing(padded, window)[:, margin:-margin, margin:-margin]
    for channel in background:
        _remove_filled_areas(channel, white_level)
    # Interpolation blurs the edge of a hard shadow; without erosion its dark side would be ink.
    return ndimage.minimum_filter(background, (1, 3, 3))


def _remove_filled_areas(background: Array, white_level: float) -> None:
    """Raise each dark basin that has a sharp boundary to the level of its rim, in place."""
    gradient = ndimage.morphological_gradient(background, 3)
    if gradient.max() < _SHARP_EDGE_CONTRAST * white_level:
        return
    border = _get_border_indices(background.shape)
    seed = np.full_like(background, background.max())
    closing_size = max(1, round(_MAX_BORDER_FRACTION * len(border[0])))
    seed[border] = ndimage.grey_closing(background[border], closing_size, mode="wrap")
    rim = reconstruction(np.maximum(seed, background), background, "erosion")
    depth = rim - background
    labels, count = ndimage.label(depth > 0.5 * _SHARP_EDGE_CONTRAST * rim)
    indices = np.arange(count + 1)
    boundary = np.where(ndimage.binary_erosion(labels), 0, labels)
    with np.errstate(invalid="ignore"):
        edge_height = ndimage.mean(gradient, boundary, indices)
        is_fill = edge_height > np.maximum(
            0.5 * ndimage.mean(depth, labels, indices), 0.5 * _SHARP_EDGE_CONTRAST * white_level
        )
    is_fill[0] = False
    np.copyto(background, rim, where=ndimage.maximum_filter(is_fill[labels], 3))


def _find_surround(brightness: Array, differences: Array) -> Array:
    """Find the cells that show a table: darker and rougher than a convex page with a sharp edge.

    Args:
        brightness: The background of each cell.
        differences: The difference from the background of one pixel in each cell.
    """
    gradient = ndimage.morphological_gradient(brightness, 3)
    labels, count = ndimage.label(gradient < _SHARP_EDGE_CONTRAST * np.maximum(brightness, 64))
    no_cells = np.zeros(brightness.shape, bool)
    if count < 2:
        return no_cells
    # In gray levels, paper in a shadow is no rougher than lit paper.
    roughness = np.abs([np.diff(differences, axis=axis, append=0) for axis in (0, 1)]).sum(0)
    is_lit = labels == 1 + np.bincount(labels.ravel(), brightness.ravel() ** 2)[1:].argmax()
    page_level = np.median(brightness[is_lit])
    max_roughness = 1.5 * np.quantile(roughness[is_lit], 0.3) + 2
    is_paper = is_lit.copy()
    for label in 1 + np.flatnonzero(np.bincount(labels.ravel())[1:] > 0.02 * labels.size):
        region = labels == label
        is_black = np.median(brightness[region]) < 0.15 * page_level
        if not is_black and np.quantile(roughness[region], 0.3) <= max_roughness:
            is_paper |= region
    if not 0.2 < is_paper.mean() < 0.9:
        return no_cells
    is_page = convex_hull_image(is_paper)
    if is_page.mean() > 0.95 or is_paper.sum() < 0.85 * is_page.sum():
        return no_cells
    return ~is_page if np.median(brightness[~is_page]) < 0.85 * page_level else no_cells


def _get_border_indices(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the row and column indices of a grid's border cells, in clockwise order."""
    indices = np.arange(shape[0] * shape[1]).reshape(shape)
    ring = np.concatenate([indices[0], indices[:, -1], indices[-1, ::-1], indices[::-1, 0]])
    return np.divmod(ring, shape[1])
