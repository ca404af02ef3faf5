"""Traversing an SVG document in painting order, as a browser does."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np
from fontTools.misc.transform import Identity

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.geometry.bezier import compute_bounds
from tfbezier.io.diagnostics import Diagnostics
from tfbezier.io.svg import basic_shapes, colors, references
from tfbezier.io.svg.colors import UNKNOWN, WHITE, Color
from tfbezier.io.svg.lengths import Size, Units, parse_angle, parse_position
from tfbezier.io.svg.markers import list_marker_positions
from tfbezier.io.svg.node import Node
from tfbezier.io.svg.paths import parse_path
from tfbezier.io.svg.shape import Clip, Shape
from tfbezier.io.svg.style import MARKER_PROPERTIES, Style
from tfbezier.io.svg.stylesheets import run_cascade
from tfbezier.io.svg.transforms import fit_view_box, parse_transform, parse_view_box
from tfbezier.io.xml_parser import add_error_location, index_by_id
from tfbezier.sketch import Array, CurveSketch

_TRANSFORM_PROPERTIES = ("translate", "rotate", "scale", "transform")
_OMITTED_TAGS = {"text": "text", "foreignObject": "text", "image": "image"}


class Document:
    """An `<svg>` element's page and shapes.

    Attributes:
        styles: The properties that each element specifies.
        window: The size for which media queries are evaluated.
        ids: The elements that have an id, keyed by `#id`.
        page_size: In px, if the document states it.
        page_color: The color behind all shapes.
        visible_box: The box [2, 2] outside which nothing is visible; it may be infinite.
        view_box: The box [2, 2] on the page that a background rectangle covers.
        shapes: In painting order.
    """

    def __init__(self, root: Element, diagnostics: Diagnostics) -> None:
        self._root, self.ids = root, index_by_id(root)
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._parse_path = cache(parse_path)
        self._get_tree_style = cache(self._compute_tree_style)
        self._get_server_color = cache(self._compute_server_color)
        self._bounds: dict[Element, tuple[Array, Array, float]] = {}
        self._omitted: dict[Element, str] = {}
        self._point_count = self._stroke_count = self._visit_count = 0
        try:
            with np.errstate(all="ignore"):
                # The cache drops the repeated warnings of an element that is rendered many times.
                self._read_page(Node(root, Style(), Units().window, cache(diagnostics.warn)))
        except RecursionError:
            raise Error("its CSS or its references are nested too deeply") from None
        diagnostics.omitted.update(f"SVG {kind} elements" for kind in self._omitted.values())

    def _read_page(self, node: Node) -> None:
        root = self._root
        box = node.parse_value("viewBox", parse_view_box)
        self.window = _measure_page(node._replace(style=Style().create_child(root.attrib)), box)[0]
        self.styles = run_cascade(root, self.window)
        references.check_expansion(root, self.styles, self.ids)
        attributes = {name: root.attrib[name] for name in ("width", "height") if root.get(name)}
        style = Style().create_child(self.styles[root] | attributes)
        size, is_bounded = _measure_page(node._replace(style=style), box)
        self.page_size = size if all(is_bounded) else None
        is_bounded &= np.array(style.get_keyword("overflow") != "visible")
        self.visible_box = np.where(is_bounded, [(0, 0), size], [[-np.inf], [np.inf]])
        self.view_box = np.array([(0, 0), size], float)
        if box:
            matrix = fit_view_box(box, size, root.get("preserveAspectRatio", ""))
            corners = matrix.transformPoints([box[:2], (box[0] + box[2], box[1] + box[3])])
            self.view_box = np.clip(corners, (0, 0), size)
        background = style.properties.get("background", "")
        self.page_color = colors.compute_page_color(background, *style.get_color_context())
        units = Units(root_font_size=style.units.font_size, window=self.page_size or node.viewport)
        self._initial_style = style = Style(units=units)
        self.shapes = list(self._visit_element(root, node._replace(style=style, viewport=size)))

    def _visit_element(self, element: Element, parent: Node) -> Iterator[Shape]:
        """Yield the shapes in or under `element`."""
        self._visit_count += 1
        with add_error_location(element):
            if len(parent.lineage) >= limits.MAX_NESTING:
                raise Error(f"references are nested past the limit of {limits.MAX_NESTING}")
            if self._visit_count > limits.MAX_ELEMENTS:
                raise Error(f"expands to over the limit of {limits.MAX_ELEMENTS:,} elements")
            node = parent.create_child(element, parent.style.create_child(self.styles[element]))
        is_displayed = node.style.get_keyword("display") != "none" or element.tag == "symbol"
        if not node.opacity or not is_displayed:
            return
        node = self._apply_transform(node)
        if element.tag == "use":
            node = node.translate(node.get_length("x"), node.get_length("y"))
        node = self._apply_clips(node)
        if element is self._root:
            node = self._enter_viewport(node, node.viewport)
        elif element.tag in ("svg", "symbol"):
            referrer = parent if parent.element.tag == "use" else node
            width = referrer.get_length("width") or node.get_length("width") or node.viewport[0]
            height = referrer.get_length("height") or node.get_length("height") or node.viewport[1]
            node = node.translate(node.get_length("x"), node.get_length("y"))
            node = self._enter_viewport(node, (width, height))
        yield from self._visit_content(node)

    def _visit_content(self, node: Node) -> Iterator[Shape]:
        with add_error_location(node.element):
            shape = self._create_shape(node)
            children = references.list_children(node.element, self.ids)
        if shape:
            yield shape
            yield from self._visit_markers(node, shape)
        for child in children:
            yield from self._visit_element(child, node)

    def _apply_transform(self, node: Node) -> Node:
        style = node.style
        if not (names := [name for name in _TRANSFORM_PROPERTIES if name in style.properties]):
            return node
        left, top, size = self._get_reference_box(node, style.get_keyword("transform-box"))
        default = (size[0] / 2, size[1] / 2) if node.element is self._root else (0, 0)
        x, y = node.parse_value("transform-origin", parse_position, size, style.units) or default
        matrix = node.matrix.translate(left + x, top + y)
        for name in names:
            function = "" if name == "transform" else name
            if part := node.parse_value(name, parse_transform, size, style.units, function):
                matrix = matrix.transform(part)
        return node._replace(matrix=matrix.translate(-left - x, -top - y))

    def _apply_clips(self, node: Node) -> Node:
        clips = [*self._create_clips(node, "clip-path"), *self._create_clips(node, "mask")]
        return node._replace(clips=(*node.clips, *clips)) if clips else node

    def _create_clips(self, node: Node, name: str) -> Iterator[Clip]:
        """Yield the regions to which the property "clip-path" or "mask" restricts the node."""
        if (value := node.style.get_keyword(name, "none")) == "none":
            return
        tag = "mask" if name == "mask" else "clipPath"
        try:
            if not node.style.get_reference(name):
                box_name = [*re.findall(r"\b\w+-box", value), "stroke-box"][0]
                x, y, size = self._get_reference_box(node, box_name)
                text = node.style.properties[name]
                data = basic_shapes.format_css_shape(text, size, node.style.units)
                yield self._create_path_clip(node.translate(x, y), data, "evenodd" in value)
            elif content := self._enter_definition(node, name, tag):
                content = content._replace(clips=(), opacity=1.0, has_effect=False, is_in_clip=True)
                if tag == "clipPath":
                    content = self._apply_transform(self._apply_clips(content))
                elif {"x", "y", "width", "height"} <= content.element.attrib.keys():
                    region = self._apply_units(content, node, "maskUnits", "objectBoundingBox")
                    yield self._create_path_clip(region, basic_shapes.format_element(region))
                units = "maskContentUnits" if tag == "mask" else "clipPathUnits"
                shapes = self._visit_content(self._apply_units(content, node, units))
                yield Clip([_convert_for_clip(shape, content) for shape in shapes])
        except Error:
            raise
        except ValueError:
            node.warn(f"its {name} is not supported, so the shapes are read whole")

    def _create_path_clip(self, node: Node, data: str, is_evenodd: bool = False) -> Clip:
        path = self._parse_path(data)
        shape = Shape(self._root, path, node.matrix, node.style, WHITE, is_evenodd=is_evenodd)
        return Clip([shape] if path.subpaths else [])

    def _apply_units(self, content: Node, referrer: Node, name: str, default: str = "") -> Node:
        """Map the unit square to the referrer's bounding box, if the attribute `name` says so."""
        if content.element.get(name, default) != "objectBoundingBox":
            return content
        x, y, size = self._get_reference_box(referrer, "fill-box")
        return content._replace(matrix=content.matrix.translate(x, y).scale(*size), viewport=(1, 1))

    def _enter_viewport(self, node: Node, size: Size) -> Node:
        """Apply the clip and the viewBox of a viewport of `size` at the origin."""
        overflows = node.style.get_keyword("overflow") in ("visible", "auto")
        if node.element is not self._root and not overflows:
            clip = self._create_path_clip(node, basic_shapes.format_rectangle(0, 0, *size))
            node = node._replace(clips=(*node.clips, clip))
        if not (box := node.parse_value("viewBox", parse_view_box)):
            return node._replace(viewport=size)
        matrix = fit_view_box(box, size, node.element.get("preserveAspectRatio", ""))
        return node._replace(matrix=node.matrix.transform(matrix), viewport=(box[2], box[3]))

    def _enter_definition(self, node: Node, name: str, tag: str) -> Node | None:
        """Return the clip path, mask or marker that the property `name` refers to."""
        target = self.ids.get(node.style.get_reference(name) or "")
        if target is None or target.tag != tag or target in node.lineage:
            return None
        return node.create_child(target, self._get_tree_style(target))

    def _compute_tree_style(self, element: Element) -> Style:
        """Return the style of a definition, which inherits from its ancestors, not its referrer."""
        parent = self._parents.get(element)
        inherited = self._initial_style if parent is None else self._get_tree_style(parent)
        return inherited.create_child(self.styles[element])

    def _visit_markers(self, node: Node, shape: Shape) -> Iterator[Shape]:
        for name in MARKER_PROPERTIES if node.element.tag in basic_shapes.SHAPE_TAGS[:4] else ():
            if not (marker := self._enter_definition(node, name, "marker")):
                continue
            size = marker.get_length("markerWidth") or 3, marker.get_length("markerHeight") or 3
            local = self._enter_viewport(marker._replace(matrix=Identity), size)
            x, y = local.matrix.transformPoint(list(map(marker.get_length, ("refX", "refY"))))
            is_scaled = marker.element.get("markerUnits") != "userSpaceOnUse"
            offset = Identity.scale(node.get_stroke_width() if is_scaled else 1).translate(-x, -y)
            orient = marker.element.get("orient", "")
            for point, angle in list_marker_positions(shape.path, name):
                if not orient.startswith("auto"):
                    angle = marker.parse_value("orient", parse_angle) or 0
                elif (orient, name) == ("auto-start-reverse", "marker-start"):
                    angle += math.pi
                matrix = node.matrix.translate(*point).rotate(angle).transform(offset)
                content = self._enter_viewport(marker._replace(matrix=matrix), size)
                yield from self._visit_content(content)

    def _create_shape(self, node: Node) -> Shape | None:
        element, style, matrix = node.element, node.style, node.matrix
        if element.tag in _OMITTED_TAGS and not node.is_in_clip:
            self._omitted[element] = _OMITTED_TAGS[element.tag]
        scale = math.sqrt(abs(matrix.xx * matrix.yy - matrix.xy * matrix.yx))
        if style.get_keyword("visibility") in ("hidden", "collapse") or scale == 0:
            return None
        if element.tag in basic_shapes.SHAPE_TAGS or element.tag == "image":
            path = self._parse_path(basic_shapes.format_element(node))
        elif element.tag in _OMITTED_TAGS and node.is_in_clip:
            from tfbezier.io.svg.text import format_text  # Matplotlib is slow to import.

            path = self._parse_path(format_text(node, self.styles))
        else:
            return None
        if path.error_excerpt is not None:
            node.warn(f"is read up to the error near {path.error_excerpt!r}")
        if not path.subpaths:
            return None
        self._point_count += len(path.points) // 2
        self._stroke_count += len(path.subpaths)
        limits.check_total(self._point_count, self._stroke_count)
        width = node.get_stroke_width()
        if style.get_keyword("vector-effect") != "non-scaling-stroke":
            width *= scale
        fill, stroke = self._get_paint(node, "fill"), self._get_paint(node, "stroke")
        if element.tag == "image":
            fill, stroke = UNKNOWN, None
        stroke, width = (stroke, width) if stroke and 0 < width < math.inf else (None, 0.0)
        is_evenodd = style.get_keyword("fill-rule") == "evenodd"
        shape = Shape(element, path, matrix, style, fill, stroke, width, is_evenodd=is_evenodd)
        if node.clips:
            box = shape.bounds.clip(*self.visible_box)
            shape.clips = tuple(clip for clip in node.clips if not clip.contains_box(box))
        return shape

    def _get_paint(self, node: Node, name: str) -> Color | None:
        """Return the color of "fill" or "stroke", or None if it is transparent."""
        style, reference = node.style, node.style.get_reference(name)
        if reference in self.ids:
            color = self._get_server_color(self.ids[reference])
        else:
            text = style.properties[name]
            text = text.partition(")")[2].strip() or "none" if reference else text
            color = colors.parse_color(text, *style.get_color_context())
        if not (alpha := color[3] * style.get_opacity(f"{name}-opacity") * node.opacity):
            return None
        return UNKNOWN if node.has_effect else (*color[:3], alpha)

    def _compute_server_color(self, server: Element) -> Color:
        """Return the color of a gradient or a pattern, as far as it is the same everywhere."""
        for _ in range(limits.MAX_NESTING):
            if server.find("stop") is not None or references.get_href(server) not in self.ids:
                break
            server = self.ids[references.get_href(server)]
        stops = set()
        for style in map(self._get_tree_style, server.findall("stop")):
            text = style.properties.get("stop-color", "black")
            color = colors.parse_color(text, *style.get_color_context())
            stops.add((*color[:3], color[3] * style.get_opacity("stop-opacity")))
        if len(stops) == 1:
            return stops.pop()
        return colors.OPAQUE_UNKNOWN if {color[3] for color in stops} == {1} else UNKNOWN

    def _get_reference_box(self, node: Node, name: str) -> tuple[float, float, Size]:
        """Return the x, y and size in user units of the CSS box `name`; by default, "view-box"."""
        if name in ("", "view-box") or node.element is self._root:
            return 0, 0, node.viewport
        if node.element not in self._bounds:
            shapes = list(self._visit_content(node._replace(matrix=Identity, clips=())))
            low, high = compute_bounds(CurveSketch([s for shape in shapes for s in shape.subpaths]))
            self._bounds[node.element] = low, high, max([0, *(s.stroke_width for s in shapes)])
        low, high, stroke_width = self._bounds[node.element]
        margin = stroke_width / 2 if name in ("stroke-box", "border-box") else 0
        (x, y), (width, height) = (low - margin).tolist(), (high - low + 2 * margin).tolist()
        return x, y, (width, height)


def _measure_page(root: Node, box: list[float] | None) -> tuple[Size, Array]:
    """Return the root's size, and for each axis whether it does not depend on the window."""
    sides = (box[2], box[3]) if box else root.viewport
    root = root._replace(viewport=sides)
    lengths = {name: max(root.get_length(name), 0) for name in ("width", "height")}
    width, height = lengths.values()
    limits.check_coordinates(np.array([width, height]))
    # With no page around it, a picture is as large as its viewBox, in proportion.
    scale = (width / box[2] or height / box[3] or 1.0) if box else 1.0
    is_stated = [lengths[n] > 0 and not root.style.get_keyword(n).endswith("%") for n in lengths]
    return (width or scale * sides[0], height or scale * sides[1]), np.array(is_stated) | bool(box)


def _convert_for_clip(shape: Shape, definition: Node) -> Shape:
    """Return `shape` with colors whose luminance is its effect on a clip path or a mask."""
    if definition.element.tag == "clipPath":
        is_evenodd = shape.style.get_keyword("clip-rule") == "evenodd"
        return replace(shape, fill=WHITE, stroke=None, stroke_width=0.0, is_evenodd=is_evenodd)

    def convert_color(color: Color | None) -> Color | None:
        if color and definition.style.get_keyword("mask-type") == "alpha":
            return 1, 1, 1, color[3]
        return (1, 1, 1, UNKNOWN[3]) if color and math.isnan(color[0]) else color

    return replace(shape, fill=convert_color(shape.fill), stroke=convert_color(shape.stroke))
