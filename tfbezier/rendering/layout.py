"""The layout of every picture format: sheets, scenes and morph frames on a page."""

from collections.abc import Iterable
from itertools import cycle, islice
from typing import Any

import numpy as np

from tfbezier.errors import Error
from tfbezier.geometry.bezier import compute_bounds, flatten_sketch
from tfbezier.rendering.grid import DEFAULT_STROKE_WIDTH, compute_grid, get_dpi
from tfbezier.rendering.outline import build_control_polygons, build_outline
from tfbezier.rendering.page import Arrangement, Page, PageItem
from tfbezier.rendering.scene import Layer, Scene
from tfbezier.rendering.style import BLACK, MAX_SIZE, PictureOptions
from tfbezier.sketch import HANDWRITING, MORPH_FRAME, AnySketch, Array, Sketch, get_stroke_widths
from tfbezier.validation import validate_sketch

MAX_SKETCHES = 250_000

_MAX_DISTANCE = 100_000_000
_FLATTENING_ERROR = 1 / 2000  # Relative to a sketch's size.
_MIN_WIDE_ASPECT = 2.5  # Cells are square unless the median sketch is wider than this.
_WORD_ASPECT = 3.0  # In square cells, short words would be much taller than long ones.
_MAX_MORPH_ZOOM = 4.0  # Drawings whose sizes differ by a larger factor have different units.


def lay_out_page(
    sketches: Iterable[Any], options: PictureOptions, file_format: str, as_frames: bool = False
) -> Page:
    """Position and style sketches.

    Args:
        sketches: A `Scene`, the frames of a morph, or other sketches, which form a sheet.
        options: The picture options.
        file_format: "svg", "pdf", "png", "jpeg" or "gif". It determines the resolution.
        as_frames: Give the frames of a morph the whole page even if it is not animated.

    Returns:
        The page, in px. In a PDF a px is a point.
    """
    scene = sketches if isinstance(sketches, Scene) else None
    view_box = scene.view_box if scene else None
    is_animated = options.animate or file_format == "gif"
    dpi = get_dpi(options, file_format)
    layers = scene.layers if scene else map(Layer, sketches)
    items = [_create_item(a, options, dpi, is_animated) for a in islice(layers, MAX_SKETCHES + 1)]
    if not items and view_box is None:
        raise Error("there are no sketches to render")
    if len(items) > MAX_SKETCHES:
        raise Error(f"a picture holds at most {MAX_SKETCHES:,} sketches; select some with -n")

    arrangement: Arrangement = "scene" if scene else "sheet"
    frame_indices = {item.frame_index for item in items}
    if not scene and len(frame_indices) > 1 and None not in frame_indices:
        arrangement = "morph" if is_animated or as_frames else "sheet"
        # A width that only one end has would flicker.
        if any(item.sketch_width is None for item in items):
            for item in items:
                item.sketch_width = None

    if view_box is None:
        boxes = _compute_cell_boxes(items, arrangement)
        spans = _compute_spans(boxes)
    else:
        boxes, spans = np.array([[view_box[:2], view_box[:2] + view_box[2:]]]), view_box[None, 2:]
    cell_count = len(items) if arrangement == "sheet" else 1
    aspect = _compute_cell_aspect(spans, items)
    max_width = max((float(item.width) for item in items), default=0.0)
    grid = compute_grid(cell_count, aspect, max_width, options, scene, file_format)
    scales = (grid.content_size / spans).min(axis=1)
    offsets = grid.centers - boxes.mean(axis=1) * scales[:, None]

    unit = grid.unit
    if scene and items:
        median_size = np.median([np.ptp(item.box, axis=0).max() for item in items]) * scales[0]
        unit = float(np.clip(median_size, unit / 8, unit))
    for item, scale, offset in zip(items, cycle(scales.tolist()), cycle(offsets)):
        item.scale, item.offset = scale, offset
        item.width = item.width or DEFAULT_STROKE_WIDTH * unit
        if item.sketch_width is not None:
            item.width = item.sketch_width * scale
        if view_box is not None:
            _check_magnification(item)

    width, height = grid.page_size.tolist()
    page_dpi = dpi if options.is_physical else None
    page = Page(width, height, arrangement, items, options.background, page_dpi)
    if view_box is not None and (grid.page_size - grid.content_size).max() > 1:
        page.clip_box = (*(grid.centers[0] - grid.content_size / 2), *grid.content_size)
    return page


def as_iterable(sketches: AnySketch | Iterable[AnySketch]) -> Iterable[AnySketch]:
    """Wrap a single sketch in a list."""
    return sketches if isinstance(sketches, Iterable) else [sketches]


def _create_item(layer: Layer, options: PictureOptions, dpi: float, is_animated: bool) -> PageItem:
    sketch, style = validate_sketch(layer.sketch, check_limits=False), layer.style
    outline = build_outline(sketch)
    extent = np.ptp(outline.points, axis=0).max() if sketch.strokes else 0.0
    flattened = flatten_sketch(sketch, float(extent) * _FLATTENING_ERROR or 1.0)
    polygons = build_control_polygons(sketch) if options.control_points else None
    sketch_width: float | Array | None = None
    page_width = 0.0
    if style.stroke_width and not style.stroke_width.unit:
        sketch_width = style.stroke_width.value
    elif length := style.stroke_width or options.style.stroke_width:
        page_width = length.to_pixels(dpi, options.is_physical)
    else:
        sketch_width = get_stroke_widths(sketch)
    shape = Sketch([polygons.points]) if polygons and sketch.strokes else flattened
    box = np.array(compute_bounds(shape))
    if sketch_width is not None:
        box = box + np.array([[-0.5], [0.5]]) * np.max(sketch_width, initial=0)
    label, index = sketch.fields.get("word"), sketch.fields.get(MORPH_FRAME)
    return PageItem(
        outline=outline,
        polyline=build_outline(flattened) if is_animated else None,
        control_polygons=polygons,
        label="" if label is None else str(label),
        layer_name=layer.name,
        frame_index=index if isinstance(index, int) else None,
        color=style.color or options.style.color or BLACK,
        box=box,
        sketch_width=sketch_width,
        width=page_width,
    )


def _check_magnification(item: PageItem) -> None:
    """Refuse sizes that only a view box can cause, and that the rasterizer's time grows with."""
    if np.max(item.width, initial=0) > MAX_SIZE:
        raise Error(f"layer {item.layer_name}: the stroke width exceeds {MAX_SIZE:,} px")
    if np.abs(item.map_to_page(item.outline).points).max(initial=0) > _MAX_DISTANCE:
        raise Error(f"layer {item.layer_name}: extends over {_MAX_DISTANCE:,} px from the view box")


def _compute_cell_aspect(spans: Array, items: list[PageItem]) -> float:
    """Return the width / height of the cells, which for one cell is that of its content."""
    aspect = float(np.sort(spans[:, 0] / spans[:, 1])[len(spans) // 2])
    if len(spans) == 1:
        return aspect
    if all(item.label == HANDWRITING for item in items):
        return max(aspect, _WORD_ASPECT)
    return aspect if aspect > _MIN_WIDE_ASPECT else 1.0


def _compute_cell_boxes(items: list[PageItem], arrangement: Arrangement) -> Array:
    """Return the region to show of each item [n, 2, 2], or one region [1, 2, 2] for all."""
    boxes = np.array([item.box for item in items])
    if arrangement == "sheet":
        return boxes
    visible_boxes = np.array([item.box for item in items if len(item.outline.points)] or boxes)
    sizes = np.ptp(visible_boxes[[0, -1]], axis=1).max(axis=1)
    if arrangement == "morph" and 0 < sizes.min() < sizes.max() / _MAX_MORPH_ZOOM:
        return boxes
    return np.array([[visible_boxes[:, 0].min(axis=0), visible_boxes[:, 1].max(axis=0)]])


def _compute_spans(boxes: Array) -> Array:
    """Return the widths and heights [n, 2] of `boxes`, with positive values for dots and lines."""
    low, high = boxes[:, 0], boxes[:, 1]
    spans = np.where(high - low > 1e-13 * np.abs(high) + 1e-100, high - low, 0)
    spans[~spans.any(axis=1)] = 1
    return np.maximum(spans, spans.max(axis=1, keepdims=True) / 50)
