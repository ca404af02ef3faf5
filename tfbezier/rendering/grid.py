"""The page size, and the grid of cells inside its margin."""

import math
from typing import NamedTuple

import numpy as np

from tfbezier.errors import Error
from tfbezier.rendering.scene import Scene
from tfbezier.rendering.style import CSS_DPI, MAX_SIZE, PictureOptions
from tfbezier.sketch import Array

MAX_GIF_SIZE = 2048
PDF_DPI = 72.0

# In grid units: the side of a cell, or of a square with the cell's area.
DEFAULT_STROKE_WIDTH, _CELL_PADDING = 0.011, 0.07
# Default sizes in px.
_SINGLE_SIZE, _SCENE_SIZE, _CELL_SIZE, _MAX_DEFAULT_SIZE = 512, 1024, 200, 4096
_PAGE_MARGIN = 0.05  # The default, as a fraction of the page's shorter side.


class Grid(NamedTuple):
    """The page size, the px in a grid unit, and the cells' centers [n, 2] and content size."""

    page_size: Array
    unit: float
    centers: Array
    content_size: Array


def get_dpi(options: PictureOptions, file_format: str) -> float:
    """Return the resolution at which physical lengths are converted to px."""
    if file_format in ("svg", "pdf") or not (options.page_size and options.is_physical):
        return PDF_DPI if file_format == "pdf" else CSS_DPI
    inches = max(side.to_pixels(1, True) for side in options.page_size)
    return (options.size or min(inches * CSS_DPI, _get_max_size(file_format))) / inches


def _get_max_size(file_format: str) -> int:
    return MAX_GIF_SIZE if file_format == "gif" else MAX_SIZE


def compute_grid(
    cell_count: int,
    aspect: float,
    stroke_width: float,
    options: PictureOptions,
    scene: Scene | None,
    file_format: str,
) -> Grid:
    """Center `cell_count` cells of width / height `aspect` on the page, inside its margin.

    `stroke_width` is the largest width in px that the options set, or 0.
    """
    dpi, max_size = get_dpi(options, file_format), _get_max_size(file_format)
    page_size = None
    if options.page_size:
        page_size = np.array([s.to_pixels(dpi, options.is_physical) for s in options.page_size])
        if options.size and not options.is_physical:
            page_size *= options.size / page_size.max()

    # `padding`, in grid units, and `border`, in px, lie between the page edge and the center lines.
    border = options.margin.to_pixels(dpi, options.is_physical) if options.margin else 0.0
    if scene and scene.view_box is not None:
        padding = 0.0
    elif options.margin is None and page_size is None:
        padding, border = _CELL_PADDING, stroke_width / 2
    else:
        if options.margin is None and page_size is not None:
            border = _PAGE_MARGIN * page_size.min()
        padding = 0.0 if stroke_width else DEFAULT_STROKE_WIDTH / 2
        border += stroke_width / 2

    content_size = np.array([aspect**0.5, aspect**-0.5]) * (1 - 2 * _CELL_PADDING)
    pitch = content_size + 2 * _CELL_PADDING
    if options.columns or page_size is None:
        column_count = options.columns or math.ceil(math.sqrt(cell_count / aspect))
        column_counts = np.array([min(column_count, cell_count)])
    else:
        column_counts = np.arange(1, cell_count + 1)
    shapes = np.column_stack([column_counts, -(-cell_count // column_counts)])
    extents = pitch * shapes + 2 * (padding - _CELL_PADDING)

    if page_size is not None:
        units = ((page_size - 2 * border) / extents).min(axis=1)
        best_index, unit = int(units.argmax()), float(units.max())
    else:
        if scene or cell_count > 1:
            default_size = _SCENE_SIZE if scene else round(_CELL_SIZE * extents.max())
        else:
            default_size = _SINGLE_SIZE * math.ceil(extents.max() / 2)
        size = options.size or min(default_size, _MAX_DEFAULT_SIZE, max_size)
        best_index, unit = 0, float((size - 2 * border) / extents.max())
        sides = extents[0] * unit + 2 * border
        page_size = np.maximum(np.ceil(sides - 1e-6) if options.margin else sides.round(), 1)
    if unit <= 0:
        raise Error("the margin and stroke width leave no area for the sketches on this page")
    if round(page_size.max()) > max_size:
        side = round(page_size.max())
        raise Error(f"the size of a {file_format} must be at most {max_size:,} px, not {side:,}")

    # An automatic page is anchored at its top left, so that rounding its size moves nothing.
    origin = border + (padding - _CELL_PADDING) * unit
    if options.page_size:
        origin = (page_size - pitch * shapes[best_index] * unit) / 2
    rows, columns = np.divmod(np.arange(cell_count), column_counts[best_index])
    centers = origin + (np.column_stack([columns, rows]) + 0.5) * pitch * unit
    return Grid(page_size, unit, centers, content_size * unit)
