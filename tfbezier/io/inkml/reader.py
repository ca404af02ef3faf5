"""The strokes of an InkML document: its traces, views of them, and their continuations."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.diagnostics import EXTRA_CHANNELS, Diagnostics
from tfbezier.io.inkml.context import Context, ContextResolver
from tfbezier.io.inkml.trace_data import parse_trace
from tfbezier.io.xml_parser import add_error_location
from tfbezier.sketch import Array, Sketch

_LABEL_TYPES = ("word", "label", "truth")
_TRACE_TAGS = ("trace", "traceGroup", "traceView")
_CONTEXT_TAGS = ("context", "traceFormat", "inkSource")
_PEN_UP = np.full((1, 2), np.nan)


class _TraceRange(NamedTuple):
    """The points `indices` of a trace."""

    trace: Element
    indices: range


type _Selection = _TraceRange | list[_Selection]


def read_sketch(root: Element, diagnostics: Diagnostics) -> Sketch:
    """Return the strokes of an `<ink>` element, labeled by its annotation."""
    with np.errstate(all="ignore"):
        document = _Document(root)
    points = document.join_traces()
    is_up = np.isnan(points[:, 0])
    lengths = [stop - start - 1 for start, stop in pairwise([-1, *np.flatnonzero(is_up).tolist()])]
    strokes = limits.validate_and_split_strokes(points[~is_up], list(filter(None, lengths)))
    diagnostics.omitted[EXTRA_CHANNELS] += document.has_extra_channels
    notes = {note.get("type"): (note.text or "").strip() for note in root.findall("annotation")}
    label = next(filter(None, map(notes.get, _LABEL_TYPES)), None)
    return Sketch(strokes, {"word": label} if label else {})


class _Document:
    def __init__(self, root: Element) -> None:
        self.has_extra_channels = False
        self._resolver = ContextResolver(root)
        self._points: dict[Element, Array] = {}
        self._defined: set[Element] = set()
        self._body: list[Element] = []
        self._unit_length: float | None = None
        self._visit_count = self._point_count = 0
        self._parse_children(root, {}, is_definition=False)

    def join_traces(self) -> Array:
        """Return the drawn points [n, 2], with continuations joined and NaN after each stroke."""
        strokes: list[list[Array]] = []
        stroke_of_trace: dict[Element | None, list[Array]] = {}
        point_count = 0
        for trace, indices in dict.fromkeys(self._list_drawn_ranges()):
            limits.check_total(point_count := point_count + len(indices))
            stroke = None
            if trace.get("continuation") in ("middle", "end") and indices.start == 0:
                with add_error_location(trace):
                    # Without priorRef this is the key None, which holds the previous stroke.
                    stroke = stroke_of_trace.get(self._resolver.find_target(trace, "priorRef"))
            if stroke is None:
                strokes.append(stroke := [])
            stroke.append(self._points[trace][indices.start : indices.stop])
            stroke_of_trace[trace] = stroke_of_trace[None] = stroke
        return np.concatenate([_PEN_UP, *(part for s in strokes for part in (*s, _PEN_UP))])

    def _parse_children(self, parent: Element, context: Context, is_definition: bool) -> None:
        """Parse each trace under `parent` in its context, and list the elements of the body."""
        for element in parent:
            with add_error_location(element):
                if element.tag in _CONTEXT_TAGS and parent.tag != "definitions":
                    context = self._resolver.apply_element(element, context)
                if element.tag not in (*_TRACE_TAGS, "definitions"):
                    continue
                element_context = self._resolver.apply_reference(element, context)
                if element.tag == "trace":
                    self._points[element] = self._parse_points(element, element_context)
            (self._defined.add if is_definition else self._body.append)(element)
            is_nested_definition = is_definition or element.tag == "definitions"
            self._parse_children(element, element_context, is_nested_definition)

    def _parse_points(self, trace: Element, context: Context) -> Array:
        """Return the points [n, 2] of `trace`, with NaN where its tip switch `S` is off."""
        names, matrix, unit_length = self._resolver.get_geometry(context)
        columns = [names.index(name) for name in ("X", "Y", "S") if name in names]
        self.has_extra_channels |= len(names) > len(columns)
        values = parse_trace(trace.text or "", columns, len(names))
        points = values[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        # Traces from several devices are converted to the units of the first.
        if unit_length:
            self._unit_length = self._unit_length or unit_length
            points *= unit_length / self._unit_length
        limits.check_coordinates(points)
        self._point_count += len(points)
        limits.check_total(self._point_count)
        if values.shape[1] == 3:
            points[values[:, 2] == 0] = np.nan
        return points

    def _list_drawn_ranges(self) -> Iterator[_TraceRange]:
        for element in self._body:
            is_trace = element.tag == "trace"
            if is_trace or (self._defined and element.get("traceDataRef")):
                for item in _flatten_selection(self._select_points(element, 0)):
                    # A view of a definition draws it; a view of the body only annotates it.
                    is_drawn = is_trace or item.trace in self._defined
                    if is_drawn and item.trace.get("type") != "penUp":
                        yield item

    def _select_points(self, element: Element, depth: int) -> _Selection:
        """Return the tree of points that a trace, a group or a view stands for."""
        self._visit_count += 1
        if depth > limits.MAX_NESTING or self._visit_count > limits.MAX_ELEMENTS:
            raise Error("its trace views form a cycle or expand past the limits")
        if element in self._points:
            return _TraceRange(element, range(len(self._points[element])))
        if not element.get("traceDataRef"):
            return [
                self._select_points(item, depth + 1) for item in element if item.tag in _TRACE_TAGS
            ]
        with add_error_location(element):
            target = self._resolver.find_target(element, "traceDataRef")
        selection = [] if target is None else self._select_points(target, depth + 1)
        with add_error_location(element):
            first, last = (_parse_index_path(element, name) for name in ("from", "to"))
            return _slice_selection(selection, first, last)


def _parse_index_path(view: Element, attribute: str) -> list[int]:
    text = view.get(attribute, "").strip()
    if text and not all(part.strip().isdecimal() and len(part) < 12 for part in text.split(":")):
        raise Error(f"{attribute}={text[:40]!r} is not a list of indices such as 2:5")
    return list(map(int, text.split(":"))) if text else []


def _slice_selection(selection: _Selection, first: list[int], last: list[int]) -> _Selection:
    """Return the part from `first` to `last`: inclusive paths of 1-based indices, or empty."""
    if not first and not last:
        return selection
    items = selection.indices if isinstance(selection, _TraceRange) else selection
    start, stop = first[0] - 1 if first else 0, last[0] if last else len(items)
    if not 0 <= start < stop <= len(items):
        raise Error(f"its range {start + 1} to {stop} is not within the {len(items)} items")
    if isinstance(selection, _TraceRange):
        return _TraceRange(selection.trace, selection.indices[start:stop])
    return [
        _slice_selection(selection[i], first[1:] * (i == start), last[1:] * (i == stop - 1))
        for i in range(start, stop)
    ]


def _flatten_selection(selection: _Selection) -> Iterator[_TraceRange]:
    if isinstance(selection, _TraceRange):
        yield selection
    else:
        for item in selection:
            yield from _flatten_selection(item)
