"""JSON records: Quick, Draw!'s `drawing` and tfbezier's `curves`, as lines or in an array."""

import json
import math
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any, BinaryIO, Literal, TextIO

import numpy as np
import orjson

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.io.diagnostics import EXTRA_CHANNELS, Diagnostics, prefix_errors
from tfbezier.rendering.outline import flatten_to_points
from tfbezier.sketch import AnySketch, Array, CurveSketch, Sketch

_NUMBER_TYPES = {int, float}
_CURVE_LENGTHS = set(range(1, MAX_DEGREE + 2))
_MAX_LOOKAHEAD = 1000
_ORJSON_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
_ARRAY_OR_MULTILINE = re.compile(r"\[|[^\r\n]*[{\[,:][ \t]*[\r\n]")
_ROUNDED_INTEGER = re.compile(r"e\+(1[89]|[2-9]\d|\d{3})")

type _Layout = Literal["columns", "points"]
"""A stroke of "drawing" is Quick, Draw!'s [xs, ys] or [xs, ys, times], or a list of points."""


def from_record(record: Any) -> AnySketch:
    """Convert one parsed JSON record to a sketch.

    Args:
        record: A dict with "curves" or "drawing". Its other keys become the sketch's fields.

    Returns:
        A `CurveSketch` for "curves", and a `Sketch` for "drawing".
    """
    return _convert_record(record, _detect_layout(record))


def to_record(sketch: AnySketch) -> dict[str, Any]:
    """Convert a sketch to a record of the curve format.

    Args:
        sketch: Curves, or points, which are joined by lines.

    Returns:
        The sketch's fields and its "curves", as plain lists.
    """
    if isinstance(sketch, Sketch):
        strokes = [stroke.tolist() for stroke in sketch.strokes]
        curves = [list(map(list, pairwise(points))) or [points] for points in strokes]
    else:
        curves = [[curve.tolist() for curve in stroke] for stroke in sketch.strokes]
        _check_curves(curves)
    return _extract_fields(sketch.fields) | {"curves": curves}


def to_quickdraw_record(sketch: AnySketch) -> dict[str, Any]:
    """Return the sketch's fields and its "drawing", with integral coordinates as integers."""
    points, lengths = flatten_to_points(sketch)
    strokes = limits.validate_and_split_strokes(
        points if (points % 1).any() else points.astype(np.int64), lengths
    )
    return _extract_fields(sketch.fields) | {"drawing": [stroke.T.tolist() for stroke in strokes]}


def _extract_fields(record: dict[str, Any]) -> dict[str, Any]:
    fields = dict(record)
    fields.pop("curves", None)
    fields.pop("drawing", None)
    return fields


def write_sketches(sketches: Iterable[AnySketch], file: BinaryIO, quickdraw: bool) -> None:
    """Write one record a line, with "drawing" if `quickdraw` is set and with "curves" if not."""
    convert = to_quickdraw_record if quickdraw else to_record
    for number, sketch in enumerate(sketches, 1):
        with prefix_errors(f"sketch {number}"):
            file.write(serialize_record(convert(sketch)))


def serialize_record(record: dict[str, Any]) -> bytes:
    """Return `record` as one line of JSON."""
    with suppress(TypeError):  # orjson rejects integers over 64 bits, which `json` accepts.
        return orjson.dumps(record, option=_ORJSON_OPTIONS)
    try:
        text = json.dumps(record, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        return f"{text}\n".encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"its fields cannot be serialized as JSON ({error})") from None


def parse_records(text: TextIO, head_text: str) -> Iterator[tuple[str, Any]]:
    """Yield the location and value of each record of a JSON text that starts with `head_text`."""
    if _ARRAY_OR_MULTILINE.match(head_text):
        from tfbezier.io.json_stream import parse_values

        yield from parse_values(text)
        return
    for number, line in enumerate(read_lines(text), 1):
        # Concatenating files leaves their byte-order marks at the starts of lines.
        if line := line.strip().lstrip("\ufeff"):
            with prefix_errors(location := f"line {number}"):
                yield location, parse_json(line)


def convert_records(
    records: Iterator[tuple[str, Any]], diagnostics: Diagnostics
) -> Iterator[AnySketch]:
    """Yield the sketch of each (location, record) pair of one file.

    A record that is valid in both stroke layouts takes the layout of the records around it.
    """
    lookahead, layout = [], None
    for location, record in islice(records, _MAX_LOOKAHEAD):
        lookahead.append((location, record))
        if layout := _detect_layout(record):
            break
    for location, record in chain(lookahead, records):
        layout = _detect_layout(record) or layout
        with prefix_errors(location):
            sketch = _convert_record(record, layout)
        stroke = type(sketch) is Sketch and sketch.strokes and record["drawing"][0]
        if stroke and len(stroke[0] if layout == "points" else stroke) > 2:
            diagnostics.omitted[EXTRA_CHANNELS] += 1
        yield sketch


def parse_json(text: str) -> Any:
    """Return one JSON value, or raise an error that names the cause."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Error(_describe_error(error)) from None
    # orjson rounds integers over 64 bits to floats.
    if type(value) is dict and any(
        type(field) in (float, list, dict) and _ROUNDED_INTEGER.search(repr(field))
        for key, field in value.items()
        if key != "drawing" and key != "curves"
    ):
        with suppress(RecursionError):
            return json.loads(text)
    return value


def read_lines(text: TextIO) -> Iterator[str]:
    """Yield the lines of `text`, and raise for one that is over `limits.MAX_RECORD_BYTES`."""
    for number, line in enumerate(iter(lambda: text.readline(limits.MAX_RECORD_BYTES + 1), ""), 1):
        if len(line) > limits.MAX_RECORD_BYTES:
            raise Error(f"line {number}: is over the limit of {limits.MAX_RECORD_BYTES >> 20} MiB")
        yield line


def _describe_error(error: json.JSONDecodeError) -> str:
    excerpt = error.doc[error.pos : error.pos + 20]
    if re.match(r"(?i)-?(nan|inf)", excerpt):
        return "a number is NaN or infinite"
    if not excerpt or error.msg.startswith("unexpected end"):
        return "the JSON is truncated"
    return f"is not valid JSON at {excerpt!r} ({error.msg})"


def _convert_record(record: Any, layout: _Layout | None) -> AnySketch:
    if not isinstance(record, dict) or not ("drawing" in record or "curves" in record):
        raise Error('expected an object with "drawing" or "curves"')
    fields = _extract_fields(record)
    if "curves" in record:
        return CurveSketch(_parse_curves(record["curves"]), fields)
    return Sketch(_parse_drawing(record["drawing"], layout), fields)


def _detect_layout(record: Any) -> _Layout | None:
    """Return the only layout that the record can have, or None if both are possible.

    An invalid record is "columns", so that its error is raised at once.
    """
    try:
        strokes = record["drawing"]
        if strokes and strokes[0] and len(strokes[0][0]) > 3:
            return "columns"
        row_counts = set(map(len, strokes)) - {0}
        row_lengths = {len(row) if type(row) is list else 0 for s in strokes for row in s}
        if not row_counts:
            return None
        if row_lengths not in ({2}, {3}):
            return "columns"
        if row_counts not in ({2}, {3}):
            return "points"
        # Times never decrease.
        has_times = row_counts == {2} or all(s[2] == sorted(s[2]) for s in strokes if s)
        return None if has_times else "points"
    except TypeError, LookupError:
        return "columns"


def _parse_drawing(strokes: Any, layout: _Layout | None) -> list[Array]:
    if not isinstance(strokes, list):
        raise Error('"drawing" is not a list of strokes')
    if layout == "points":
        points = _flatten_lists(strokes, "a stroke is not a list of points")
        values = [value for point in points for value in point[:2]]
        return limits.validate_and_split_strokes(_pack_points(values), list(map(len, strokes)))
    xs: list[float] = []
    ys: list[float] = []
    lengths = []
    for number, stroke in enumerate(strokes, 1):
        x, y = stroke[:2] if type(stroke) is list and 2 <= len(stroke) <= 3 else (None, None)
        if type(x) is not list or type(y) is not list:
            if stroke == []:
                continue
            raise Error(f"stroke {number} is not [xs, ys], [xs, ys, times] or a list of [x, y]")
        if len(x) != len(y):
            raise Error(f"stroke {number} has {len(x)} x values and {len(y)} y values")
        if layout is None and len(stroke) == 3 and not xs and stroke[2][0] != 0:
            raise Error(
                "its strokes could be [xs, ys, times] or lists of three points; write [xs, ys]"
            )
        xs += x
        ys += y
        lengths.append(len(x))
    values = xs + ys
    values[::2], values[1::2] = xs, ys
    return limits.validate_and_split_strokes(_pack_points(values), lengths)


def _parse_curves(strokes: Any) -> list[list[Array]]:
    if not isinstance(strokes, list):
        raise Error('"curves" is not a list of strokes')
    curves = _flatten_lists(strokes, "a stroke is not a list of curves")
    pairs = _flatten_lists(curves, "a curve is not a list of points")
    values = _flatten_lists(pairs, "a point is not [x, y]")
    if set(map(len, pairs)) - {2}:
        raise Error("a point is not [x, y]")
    points = _pack_points(values)
    limits.check_coordinates(points)
    _check_curves(strokes)
    arrays = iter(limits.split_by_lengths(points, list(map(len, curves))))
    return [list(islice(arrays, len(stroke))) for stroke in strokes if stroke]


def _check_curves(strokes: list[list[list[Any]]]) -> None:
    """Raise unless the nested lists have the degrees, joins and sizes of the curve format."""
    if not _CURVE_LENGTHS.issuperset(map(len, chain.from_iterable(strokes))):
        raise Error(f"a curve must have 1 to {MAX_DEGREE + 1} control points")
    limits.check_size([sum(map(len, stroke)) - len(stroke) + 1 for stroke in strokes])
    for number, stroke in enumerate(strokes, 1):
        for last, curve in pairwise(stroke):
            if last[-1] != curve[0] and not all(map(_is_close, last[-1], curve[0])):
                raise Error(f"stroke {number}: a curve does not start where the last ended")


def _is_close(a: float | str, b: float | str) -> bool:
    return math.isclose(float(a), float(b), abs_tol=1e-9)


def _flatten_lists(lists: list[Any], error_message: str) -> list[Any]:
    if set(map(type, lists)) - {list}:
        raise Error(error_message)
    return list(chain.from_iterable(lists))


def _pack_points(values: list[Any]) -> Array:
    """Return [n, 2] from x, y, x, y... NumPy alone would convert true and null to numbers."""
    try:
        if not _NUMBER_TYPES.issuperset(map(type, values)):
            values = list(map(_parse_number, values))
        points = np.empty((len(values) // 2, 2))
        struct.pack_into(f"{len(values)}d", points.data, 0, *values)  # Faster than `np.array`.
    except OverflowError, struct.error:
        raise Error("a coordinate is NaN or infinite") from None
    return points


def _parse_number(value: Any) -> float:
    """Return a number, which web forms and spreadsheets may have quoted."""
    if type(value) in (int, float, str):
        with suppress(ValueError):
            return float(value)
    description = "a list or object" if isinstance(value, list | dict) else json.dumps(value)[:40]
    raise Error(f"a coordinate is {description}, not a number")
