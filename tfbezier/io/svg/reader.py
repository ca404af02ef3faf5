"""The strokes of an SVG: the outlines that a browser shows, as exact curves."""

import math
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from tfbezier import limits
from tfbezier.io.diagnostics import Diagnostics, NoStrokesError
from tfbezier.io.svg.colors import OPAQUE_UNKNOWN, WHITE, Color, blend_colors, has_contrast
from tfbezier.io.svg.document import Document
from tfbezier.io.svg.hit_testing import WorkLimitError
from tfbezier.io.svg.shape import Clip, Shape, intersects_box
from tfbezier.io.svg.visibility import Outline, filter_by_page, find_visible_outlines
from tfbezier.sketch import Array, CurveSketch

_BACKGROUND_MARGIN = 0.01  # The fraction of the page that a background may leave at each side.
_BACKGROUND_CORNER_AREA = 0.003  # The fraction of its area that rounded corners may remove.
_MAX_JOIN_GAP = 0.05  # In stroke widths.
_MAX_JOIN_ANGLE = math.radians(30)


def read_sketch(root: Element, diagnostics: Diagnostics) -> CurveSketch:
    """Return the visible strokes of an `<svg>` element in px, in painting order."""
    document = Document(root, diagnostics)
    with np.errstate(all="ignore"):
        outlines = _select_outlines(document, diagnostics)
    is_separate = root.get("data-strokes") == "separate"
    strokes = [outline.curves for outline in outlines] if is_separate else _join_outlines(outlines)
    strokes = [[curves[0][:1]] if _is_dot(curves) else curves for curves in strokes]
    limits.check_size([sum(map(len, stroke)) - len(stroke) + 1 for stroke in strokes])
    if not strokes:
        raise NoStrokesError("has no visible paths or shapes (text and images are not read)")
    fields = {"page": [0.0, 0.0, *document.page_size]} if document.page_size else {}
    return CurveSketch(strokes, fields)


def _select_outlines(document: Document, diagnostics: Diagnostics) -> list[Outline]:
    page_color, box = document.page_color, document.visible_box
    margin = _BACKGROUND_MARGIN * np.ptp(document.view_box, axis=0) * [[1], [-1]]
    shapes: list[Shape] = []
    outlines, unpainted, backgrounds = [], [], []
    for shape in document.shapes:
        if shape.element.tag == "image":
            shapes.append(shape)
        elif shape.fill and _is_background(shape, document.view_box + margin, page_color):
            backgrounds += _list_outlines(shape) if has_contrast(shape.fill, page_color) else []
            if shapes:
                shapes.append(shape)
            else:
                page_color = blend_colors(shape.fill, page_color)
        elif painted := _list_painted_outlines(shape):
            edges = list(_create_clip_edges(shape))
            shapes += [shape, *edges]
            outlines += painted + [part for edge in edges for part in _list_painted_outlines(edge)]
            limits.check_total(0, len(outlines))
        elif shape.fill or shape.stroke or _has_no_paint(shape):
            unpainted += _list_outlines(shape)
    own = [outline for outline in outlines if not outline.shape.is_clip_edge]
    try:
        visible = find_visible_outlines(shapes, outlines, page_color, box)
    except WorkLimitError:
        diagnostics.warn("has too many overlaps to test, so hidden and clipped strokes are kept")
        visible = filter_by_page(own, OPAQUE_UNKNOWN, box)
    if not visible:
        # White icons are for dark pages, and unpainted paths for a style sheet outside the file.
        if any(has_contrast(outline.shape.color, page_color) for outline in outlines):
            return []
        return outlines or backgrounds or unpainted
    hidden_count = len(set(map(id, own)) - set(map(id, visible)))
    diagnostics.omitted["SVG outlines that are wholly or partly invisible"] += hidden_count
    return visible


def _is_background(shape: Shape, box: Array, page_color: Color) -> bool:
    """Return whether a filled shape is a rectangle that covers `box` and has no border."""
    if shape.clips or not shape.fills_box(box, _BACKGROUND_CORNER_AREA):
        return False
    fill = blend_colors(shape.fill or page_color, page_color)
    return not (shape.stroke and has_contrast(shape.stroke, fill))


def _has_no_paint(shape: Shape) -> bool:
    return shape.style.get_keyword("fill") == shape.style.get_keyword("stroke") == "none"


def _list_outlines(shape: Shape) -> list[Outline]:
    return [Outline(shape, curves) for curves in shape.subpaths]


def _list_painted_outlines(shape: Shape) -> list[Outline]:
    """Return the subpaths that have an area to fill, or a length or caps to stroke."""
    has_caps = shape.style.get_keyword("stroke-linecap") != "butt"
    has_area = [bool(shape.fill) and _has_area(curves) for curves in shape.subpaths]
    outlines = []
    for curves, is_filled in zip(shape.subpaths, has_area):
        if is_filled and not shape.stroke and (curves[-1][-1] != curves[0][0]).any():
            curves = [*curves, np.array([curves[-1][-1], curves[0][0]])]  # A fill is always closed.
        if is_filled or (shape.stroke and (has_caps or not _is_dot(curves))):
            outlines.append(Outline(shape, curves))
    if outlines and not any(has_area):
        shape.fill = None  # A file of plain lines then needs no hit tests.
    return outlines


def _has_area(curves: list[Array]) -> bool:
    offsets = (np.concatenate(curves) - curves[0][0]) @ (1, 1j)
    farthest = offsets[abs(offsets).argmax()]
    return bool(abs((offsets * farthest.conj()).imag).max() > 1e-9 * abs(farthest) ** 2)


def _create_clip_edges(shape: Shape) -> Iterator[Shape]:
    """Yield the outlines of the shape's clips that may bound its fill."""
    if not (shape.clips and shape.fill):
        return
    interior = Clip([replace(shape, fill=WHITE, stroke=None, clips=())])
    inner_box = shape.bounds + 1e-3 * np.ptp(shape.bounds, axis=0) * [[1], [-1]]
    for clip in shape.clips:
        for index in np.flatnonzero(intersects_box(clip.shape_bounds, inner_box)):
            edge = clip.shapes[index]
            if not edge.fill or np.allclose(edge.bounds, shape.bounds):
                continue
            segments = np.sort(np.stack([edge.points[:-1], edge.points[1:]], axis=1), axis=1)
            if intersects_box(segments, inner_box).any():
                clips = (*shape.clips, interior)
                yield replace(
                    edge,
                    fill=shape.fill,
                    stroke=None,
                    stroke_width=0,
                    clips=clips,
                    is_clip_edge=True,
                )


def _join_outlines(outlines: list[Outline]) -> list[list[Array]]:
    strokes: list[list[Array]] = []
    for index, (_, curves) in enumerate(outlines):
        if not index or not _is_continuation(outlines[index - 1], outlines[index]):
            strokes.append(list(curves))
        elif not _is_dot(curves):
            previous_end = strokes[-1][-1][-1:]
            if _is_dot(strokes[-1][:1]) and len(strokes[-1]) == 1:
                strokes[-1].clear()
            strokes[-1] += [np.concatenate([previous_end, curves[0][1:]]), *curves[1:]]
    return strokes


def _is_continuation(previous: Outline, outline: Outline) -> bool:
    """Return whether `outline` is the next piece of the same pen stroke.

    Pen apps write one path for each segment or for each width. Longer paths of one width that
    meet at a corner are separate strokes.
    """
    widths = previous.shape.stroke_width, outline.shape.stroke_width
    end, start = previous.curves[-1][-1].tolist(), outline.curves[0][0].tolist()
    if not min(widths) or math.dist(end, start) > _MAX_JOIN_GAP * min(widths):
        return False
    if previous.shape.color[:3] != outline.shape.color[:3]:
        return False
    if any(item.shape.path.closed_subpaths for item in (previous, outline)):
        return False
    before, after = (np.diff(c @ (1, 1j)) for c in (previous.curves[-1], outline.curves[0]))
    if not before.any() or not after.any():
        return True
    angle = abs(np.angle(after[after != 0][0] / before[before != 0][-1]))
    is_segment_pair = len(previous.curves) == len(outline.curves) == 1
    return is_segment_pair or widths[0] != widths[1] or bool(angle < _MAX_JOIN_ANGLE)


def _is_dot(curves: list[Array]) -> bool:
    start = curves[0][0].tolist()
    return all(point == start for curve in curves for point in curve.tolist())
