"""Rendering outlines on a Matplotlib backend: Agg for pixels, or PDF."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from tfbezier.rendering.outline import CURVE3, LINE_TO, MOVE_TO, Outline
from tfbezier.rendering.page import Page, StyledOutline
from tfbezier.sketch import Array

MIN_RASTER_WIDTH = 0.7
"""In px. Thinner strokes would be too faint to see."""

_MAX_PATH_POINTS = 2000  # Agg's cell buffer overflows on longer paths.


def render_outlines(
    renderer: RendererBase,
    outlines: Iterable[StyledOutline],
    page: Page,
    bottom: float,
    min_width: float = 0.0,
) -> None:
    """Stroke `outlines` with round caps and joins. The renderer's lower edge is at y = `bottom`."""
    flip = Affine2D().scale(1, -1).translate(0, bottom)
    context = renderer.new_gc()
    context.set_capstyle("round")
    context.set_joinstyle("round")
    context.set_snap(False)
    if page.clip_box:
        x, y, width, height = page.clip_box
        context.set_clip_rectangle(Bbox.from_bounds(x, bottom - y - height, width, height))
    top = bottom - renderer.get_canvas_width_height()[1]
    current_color = None
    for outline, stroke_width, color in outlines:
        line_width = max(float(stroke_width), min_width)
        context.set_linewidth(line_width)
        if color != current_color:
            context.set_foreground(color.to_hex())
            context.set_alpha(color.alpha)
            current_color = color
        for points, codes in _split_outline(outline):
            # Agg and some PDF viewers render nothing for a zero-length line.
            points = points.copy()
            points[codes == MOVE_TO, 0] -= line_width * 1e-3
            is_outside = ((points < (0, top)) | (points > (page.width, bottom))).any(axis=1)
            if is_outside.any() and LINE_TO in codes[1:][is_outside[:-1] | is_outside[1:]]:
                points, codes = _convert_lines_to_curves(points, codes)
            path = Path(points, codes)
            path.should_simplify = False
            renderer.draw_path(context, path, flip)


def _convert_lines_to_curves(points: Array, codes: Array) -> Outline:
    """Matplotlib cuts lines at the canvas edge regardless of their width, but not curves."""
    ends = np.flatnonzero(codes == LINE_TO)
    points = np.insert(points, ends, (points[ends - 1] + points[ends]) / 2, axis=0)
    return Outline(points, np.insert(np.where(codes == LINE_TO, CURVE3, codes), ends, CURVE3))


def _split_outline(outline: Outline) -> Iterator[Outline]:
    """Split between curves into parts of at most _MAX_PATH_POINTS points."""
    points, codes = outline
    start = 0
    while start < len(codes) - 1:
        stop = min(start + _MAX_PATH_POINTS, len(codes))
        part = codes[start:stop].copy()
        part[0] = MOVE_TO
        if stop < len(codes):
            stop -= int(np.count_nonzero(part == part[-1])) % max(int(part[-1]) - 1, 1)
        yield Outline(points[start:stop], part[: stop - start])
        start = stop - 1
