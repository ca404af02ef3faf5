"""InkML contexts: a trace's channels, and the affine map from them to the canvas."""

from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.xml_parser import index_by_id
from tfbezier.sketch import Array

_MILLIMETERS = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}
_PART_TAGS = ("inkSource", "traceFormat", "canvas", "canvasTransform")

type Context = dict[str, Element | None]
"""The element in effect for each of `_PART_TAGS`. None or a missing key is its default."""


class Geometry(NamedTuple):
    """How to convert a trace's values to points.

    Attributes:
        channel_names: The channels of a point, in order.
        matrix: The map [2, 3] from (X, Y, 1) to x and y.
        unit_length: The millimeters in one unit of the result, if the file states them.
    """

    channel_names: list[str]
    matrix: Array
    unit_length: float | None


class ContextResolver:
    """Resolves the references between the elements of one document."""

    def __init__(self, root: Element) -> None:
        self._ids = index_by_id(root)
        self._contexts: dict[Element, Context] = {}
        self._geometries: dict[tuple[Element | None, ...], Geometry] = {}

    def find_target(self, element: Element, attribute: str) -> Element | None:
        """Return the element that `attribute` refers to; None if it is absent or a default."""
        name = element.get(attribute, "").strip().lstrip("#")
        if name and f"#{name}" not in self._ids and not name.startswith("Default"):
            raise Error(f"{attribute} {name[:40]!r} is not in this file")
        return self._ids.get(f"#{name}")

    def apply_reference(self, element: Element, current: Context, depth: int = 0) -> Context:
        """Return the context that the element's `contextRef` selects, or else `current`."""
        if not element.get("contextRef"):
            return current
        if depth > limits.MAX_NESTING:
            raise Error("its contextRef attributes form a cycle")
        if (target := self.find_target(element, "contextRef")) is None:
            return {}
        if target in self._contexts:
            return self._contexts[target]
        return self.apply_element(target, {}, depth + 1)

    def apply_element(self, element: Element, current: Context, depth: int = 0) -> Context:
        """Return `current` with the changes of a `context`, `traceFormat` or `inkSource`."""
        if element.tag == "inkSource":
            return current | {"inkSource": element, "traceFormat": element.find("traceFormat")}
        if element.tag in _PART_TAGS:
            return current | {element.tag: element}
        context = self.apply_reference(element, current, depth)
        for tag in _PART_TAGS:
            if (part := self._find_part(element, tag)) is not None:
                context = self.apply_element(part, context)
            elif element.get(f"{tag}Ref"):
                context = context | {tag: None}
        self._contexts[element] = context
        return context

    def get_geometry(self, context: Context) -> Geometry:
        """Return the channels and the map of `context`."""
        key = tuple(map(context.get, _PART_TAGS))
        if key not in self._geometries:
            self._geometries[key] = self._compute_geometry(context)
        return self._geometries[key]

    def _find_part(self, element: Element, tag: str) -> Element | None:
        part = element.find(tag)
        part = self.find_target(element, f"{tag}Ref") if part is None else part
        if part is not None and part.tag != tag:
            raise Error(f"{tag}Ref refers to a <{part.tag}>")
        return part

    def _compute_geometry(self, context: Context) -> Geometry:
        channels = _index_channels(context.get("traceFormat"))
        names = list(channels)
        if "X" not in channels or "Y" not in channels:
            raise Error("the trace format has no X and Y channels")
        matrix = self._parse_transform(context.get("canvasTransform"), names)
        if not np.array_equal(matrix, np.eye(3)):
            canvas = context.get("canvas")
            canvas_format = None if canvas is None else self._find_part(canvas, "traceFormat")
            signs = _get_signs(_index_channels(canvas_format))
            return Geometry(names, matrix[:2] * signs, None)
        # Tablets count the two axes at different resolutions, so y is converted to units of x.
        (x_size, is_metric), (y_size, _) = (_get_unit(channels[a], context) for a in "XY")
        y_scale = y_size / x_size if x_size and y_size else 1.0
        matrix = np.diag([1.0, y_scale, 1.0])[:2] * _get_signs(channels)
        return Geometry(names, matrix, x_size if is_metric else None)

    def _parse_transform(self, transform: Element | None, names: list[str]) -> Array:
        """Return the matrix [3, 3] of a `canvasTransform`: its first mapping or its inverse."""
        mappings = [] if transform is None else transform.findall("mapping")
        for index, mapping in enumerate(mappings[:2]):
            if (matrix := self._parse_mapping(mapping, names)) is not None:
                try:
                    return np.linalg.inv(matrix) if index else matrix
                except np.linalg.LinAlgError:
                    raise Error("the inverse mapping of its canvasTransform is singular") from None
        return np.eye(3)

    def _parse_mapping(self, mapping: Element, names: list[str]) -> Array | None:
        """Return the effect [3, 3] of `mapping` on X and Y, or None if its type is unknown."""
        matrix = np.eye(3)
        pending, visited = [mapping], set()
        while pending:
            if (part := pending.pop()) in visited:
                continue
            visited.add(part)
            mapping_type = part.get("type", "unknown")
            sources, targets = (_list_bound_channels(part, end) for end in ("source", "target"))
            if (referenced := self.find_target(part, "mappingRef")) is not None:
                pending.append(referenced)
            elif mapping_type == "product":
                pending += part.findall("mapping")
            elif targets and not {"X", "Y"} & set(targets):
                continue
            elif mapping_type == "unknown":
                return None
            elif mapping_type == "identity":
                _assign_rows(matrix, np.eye(len(targets), len(sources) + 1), sources, targets)
            elif mapping_type == "affine":
                # The 2006 draft names the element `matrix`.
                text = part.findtext("affine") or part.findtext("matrix") or ""
                rows = [row.split() for row in text.split(",") if row.strip()]
                if not rows:
                    raise Error("an affine mapping has no matrix")
                default_names = ["X", "Y"] if len(rows[0]) == 3 else names
                _assign_rows(matrix, rows, sources or default_names, targets or default_names)
            else:
                raise Error(f"a canvasTransform of type {mapping_type[:40]!r} is not supported")
        return matrix


def _assign_rows(matrix: Array, rows: Any, sources: list[str], targets: list[str]) -> None:
    """Copy the X and Y rows of an affine map from `sources` and 1 to `targets` into `matrix`."""
    for target, row in zip(targets, rows):
        if target not in ("X", "Y"):
            continue
        try:
            weights = dict(zip([*sources, ""], map(float, row), strict=True))
        except ValueError:
            raise Error(f"a row of an affine mapping needs {len(sources) + 1} numbers") from None
        matrix["XY".index(target)] = [weights.pop(name, 0) for name in ("X", "Y", "")]
        if any(weights.values()):
            raise Error(f"an affine mapping computes {target} from channels other than X and Y")


def _list_bound_channels(mapping: Element, attribute: str) -> list[str]:
    binds = [bind for bind in mapping.findall("bind") if bind.get(attribute)]
    binds.sort(key=lambda bind: bind.get("column", "").zfill(9))
    return [bind.attrib[attribute].strip().upper() for bind in binds]


def _index_channels(trace_format: Element | None) -> dict[str, Element]:
    if trace_format is None:
        return {name: Element("channel", name=name) for name in "XY"}
    channels: dict[str, Element] = {}
    for index, channel in enumerate(trace_format.iter("channel")):
        name = channel.get("name", "").strip().upper()
        channels[f"#{index}" if name in channels or not name else name] = channel
    return channels


def _get_signs(channels: dict[str, Element]) -> Array:
    """Return [2, 1] with -1 for each of X and Y that has a negative orientation."""
    is_negative = [a in channels and channels[a].get("orientation") == "-ve" for a in "XY"]
    return np.where(is_negative, -1.0, 1.0)[:, None]


def _get_unit(channel: Element, context: Context) -> tuple[float | None, bool]:
    """Return the length of one step of `channel`, if known, and whether that is in millimeters."""
    source = context.get("inkSource")
    for item in [] if source is None else source.iterfind("channelProperties/channelProperty"):
        if (item.get("name"), item.get("channel")) == ("resolution", channel.get("name")):
            units = item.get("units", "1/").strip()
            length = _MILLIMETERS.get(units.removeprefix("1/"))
            with suppress(ValueError, ZeroDivisionError):
                value = abs(float(item.get("value", "")))
                step = 1 / value if units.startswith("1/") else value
                return step * (length or 1), bool(length)
    length = _MILLIMETERS.get(channel.get("units", ""))
    return length, bool(length)
