"""The JSON that the page and the server exchange.

A sketch is `{"word", "matrix", "strokes": [{"curves", "color", "width"}]}`. Its curves are in its
own coordinates and have at most degree 3; `matrix` is the SVG transform `[a, b, c, d, e, f]` from
those to the page; `width` is in page units. A box is `[x, y, width, height]`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfbezier import limits
from tfbezier.categories import get_category
from tfbezier.errors import Error
from tfbezier.geometry.bezier import compute_bounds
from tfbezier.io.ndjson import from_record
from tfbezier.rendering.outline import Outline, build_outline
from tfbezier.sketch import AnySketch, Array, CurveSketch, get_stroke_widths

type Message = dict[str, Any]

_DECIMALS = 4


def get_field(message: Any, name: str, *types: type) -> Any:
    """Return `message[name]`, whose type must be one of `types`. `NoneType` makes it optional."""
    value = message.get(name) if isinstance(message, dict) else None
    if type(value) not in types:
        raise Error(f'the request needs "{name}", of type {types[0].__name__}')
    if isinstance(value, int | float) and not abs(value) <= limits.MAX_COORDINATE:
        raise Error(f'"{name}" must be finite, and within ±{limits.MAX_COORDINATE:g}')
    return value


def parse_numbers(values: Any, name: str, count: int) -> Array:
    """Return a list of `count` finite numbers as an array. `name` identifies it in the error."""
    if (
        type(values) is not list
        or len(values) != count
        or not all(type(x) in (int, float) and abs(x) <= limits.MAX_COORDINATE for x in values)
    ):
        raise Error(f'"{name}" must be a list of {count} finite numbers')
    return np.array(values, np.float64)


def parse_box(values: Any, name: str, allow_empty: bool = False) -> Array:
    """Return a box as its lowest and highest corner, [2, 2]. An empty one has a side of 0."""
    origin, size = parse_numbers(values, name, 4).reshape(2, 2)
    if size.min() < 0 or (size.min() == 0 and not allow_empty):
        raise Error(f'"{name}" must have a positive width and height')
    return np.array([origin, origin + size])


def serialize_box(corners: Array) -> list[float]:
    """Invert `parse_box`."""
    return [*corners[0].tolist(), *(corners[1] - corners[0]).tolist()]


def parse_matrix(sketch_message: Any) -> Array:
    """Return a sketch's invertible transform to the page, [3, 3]."""
    columns = parse_numbers(get_field(sketch_message, "matrix", list), "matrix", 6).reshape(3, 2)
    if abs(np.linalg.det(columns[:2])) < 1e-30:
        raise Error('"matrix" must be invertible')
    return np.vstack([columns.T, [0, 0, 1]])


def serialize_matrix(matrix: Array) -> list[float]:
    """Invert `parse_matrix`."""
    return matrix[:2].T.ravel().tolist()


def parse_sketch(message: Any) -> AnySketch:
    """Return a sketch in its own coordinates."""
    curves = [get_field(stroke, "curves", list) for stroke in get_field(message, "strokes", list)]
    if not curves or not all(curves):
        raise Error("a sketch needs at least one stroke, and a stroke at least one curve")
    word = get_field(message, "word", str, type(None))
    return from_record({"curves": curves} | ({"word": word} if word else {}))


def parse_transformed_sketch(message: Any) -> AnySketch:
    """Return a sketch in page coordinates."""
    return parse_sketch(message).transform(parse_matrix(message))


def serialize_sketch(sketch: CurveSketch, first_stroke_index: int = 0) -> Message:
    """Return the label, the bounding box, and the strokes from `first_stroke_index` on."""
    outlines = build_outline(sketch).split_strokes()[first_stroke_index:]
    strokes: list[Message] = [{"curves": list(_split_curves(outline))} for outline in outlines]
    if (widths := get_stroke_widths(sketch)) is not None:
        for stroke, width in zip(strokes, widths[first_stroke_index:].tolist()):
            stroke["width"] = width
    box = serialize_box(np.array(compute_bounds(sketch)))
    return {"word": get_category(sketch), "box": box, "strokes": strokes}


def _split_curves(outline: Outline) -> Iterator[list[list[float]]]:
    """Yield the curves of one stroke. A path code is its curve's number of control points."""
    points, codes = outline.points.round(_DECIMALS).tolist(), outline.codes.tolist()
    start = 0
    while start + 1 < len(points):
        point_count = codes[start + 1]
        yield points[start : start + point_count]
        start += point_count - 1
