"""Replacing an element's geometry in the source text, which otherwise stays byte for byte."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfbezier.io.xml_parser import SourceElement
from tfbezier.sketch import Array

_TAG_NAME = re.compile(rb"<(?:[^\s:/>]+:)?([^\s/>]+)")
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_REDUNDANT_SPACE = re.compile(r"(?<=[a-zA-Z]) | (?=[-a-zA-Z])")


class Edit(NamedTuple):
    """New `text` for the bytes from `start` to `stop`."""

    start: int
    stop: int
    text: bytes


class Subpath(NamedTuple):
    """Curves of degree 1 to 3, to be fitted within `tolerance` and rounded to `decimals`."""

    curves: list[Array]
    is_closed: bool
    decimals: int
    tolerance: float = 0.0


def create_edits(data: bytes, element: SourceElement, subpaths: list[Subpath]) -> list[Edit]:
    """Return the edits that give `element` the geometry `subpaths`; with curves, as a path.

    The result is empty for an element that an entity defines.
    """
    if not (name := _TAG_NAME.match(data, element.start_offset)):
        return []
    if element.tag != "path" and all(len(curve) == 2 for curve in subpaths[0].curves):
        tag, text = element.tag, f'points="{_format_points(subpaths[0])}"'
    else:
        tag, text = "path", f'd="{format_path(subpaths)}"'
    edits = [Edit(*name.span(1), tag.encode())]
    position = name.end()
    while attribute := _ATTRIBUTE.match(data, position):
        position = attribute.end()
        if attribute[1] == (b"d" if element.tag == "path" else b"points"):
            edits.append(Edit(attribute.start(1), position, text.encode()))
    if data[data.index(b">", position) - 1] != ord("/"):
        start = element.end_offset + 1 - element.start_offset
        edits.append(Edit(start + name.start(1), start + name.end(1), tag.encode()))
    return edits


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return `data` with `edits`, which must not overlap."""
    parts: list[bytes] = []
    position = 0
    for start, stop, text in sorted(edits):
        parts += data[position:start], text
        position = stop
    return b"".join([*parts, data[position:]])


def format_path(subpaths: Iterable[Subpath]) -> str:
    """Return compact path data. Offsets are taken after rounding, so that errors do not add up."""
    return _REDUNDANT_SPACE.sub(
        "", " ".join(token for s in subpaths for token in _tokenize_subpath(s))
    )


def _format_points(subpath: Subpath) -> str:
    """Return the `points` of a polyline or polygon, whose curves are lines."""
    points = np.array([subpath.curves[0][0], *(curve[-1] for curve in subpath.curves)])
    points = points[:-1] if subpath.is_closed else points
    return " ".join(",".join(_format_numbers(point, subpath.decimals)) for point in points)


def _tokenize_subpath(subpath: Subpath) -> Iterator[str]:
    curves = [curve.round(subpath.decimals) for curve in subpath.curves]
    yield from ("M", *_format_numbers(curves[0][0], subpath.decimals))
    if subpath.is_closed and len(curves[-1]) == 2:
        curves.pop()
    previous_command = None
    for curve in curves:
        offsets = (curve[1:] - curve[0]).ravel()
        command = "lqc"[len(curve) - 2]
        if command == "l" and not offsets.all():
            command, offsets = ("v", offsets[1:]) if offsets[1] else ("h", offsets[:1])
        if command != previous_command:
            yield command
        previous_command = command
        yield from _format_numbers(offsets, subpath.decimals)
    if subpath.is_closed:
        yield "z"


def _format_numbers(values: Array, decimals: int) -> Iterator[str]:
    for value in values.tolist():
        digits = f"{abs(value):.{decimals}f}".lstrip("0")
        digits = digits.rstrip("0").rstrip(".") if decimals else digits
        yield f"{'-' * (value < 0)}{digits}" if digits else "0"
