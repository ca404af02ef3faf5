"""An element as it is rendered: its computed style, its coordinate system and its clips."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from fontTools.misc.transform import Identity, Transform

from tfbezier.io.svg.lengths import Size, parse_length
from tfbezier.io.svg.shape import Clip
from tfbezier.io.svg.style import Style
from tfbezier.io.xml_parser import format_location

_HORIZONTAL = {"x", "x1", "x2", "cx", "dx", "rx", "width", "refX", "markerWidth"}
_VERTICAL = {"y", "y1", "y2", "cy", "dy", "ry", "height", "refY", "markerHeight"}


class Node(NamedTuple):
    """One rendering of `element`, which `use` can render many times.

    Attributes:
        viewport: The size in user units that percentages refer to.
        log_warning: Receives each warning about the document.
        matrix: The map from user units to px on the page.
        opacity: The product of its own and its ancestors' opacities.
        has_effect: Whether a filter or a blend mode makes its colors unknown.
        is_in_clip: Whether it is part of a clip path or a mask.
        lineage: The elements through which it was reached, and the element itself.
    """

    element: Element
    style: Style
    viewport: Size
    log_warning: Callable[[str], None]
    matrix: Transform = Identity
    clips: tuple[Clip, ...] = ()
    opacity: float = 1.0
    has_effect: bool = False
    is_in_clip: bool = False
    lineage: tuple[Element, ...] = ()

    def create_child(self, element: Element, style: Style) -> Node:
        """Return the node of a child, or of an element that this one refers to."""
        has_effect = self.has_effect or style.get_keyword("filter", "none") != "none"
        return self._replace(
            element=element,
            style=style,
            opacity=self.opacity * style.get_opacity("opacity"),
            has_effect=has_effect or style.get_keyword("mix-blend-mode", "normal") != "normal",
            lineage=(*self.lineage, element),
        )

    def translate(self, x: float, y: float) -> Node:
        """Return the node with its origin moved to (`x`, `y`)."""
        return self._replace(matrix=self.matrix.translate(x, y))

    def get_length(self, name: str, default: Any = 0.0) -> float:
        """Return a property or attribute in user units, or `default` if it is unset or invalid."""
        width, height = self.viewport
        diagonal = math.hypot(width, height) / math.sqrt(2)
        reference = width if name in _HORIZONTAL else height if name in _VERTICAL else diagonal
        length = self.parse_value(name, parse_length, reference, self.style.units)
        return default if length is None else length

    def get_stroke_width(self) -> float:
        """Return the stroke width in user units. A negative one is invalid."""
        width = self.get_length("stroke-width", 1.0)
        return 1.0 if width < 0 else width

    def parse_value(self, name: str, parse: Callable[..., Any], *args: Any) -> Any:
        """Return `parse(value, *args)` of a property or attribute; None if a browser ignores it."""
        text = self.style.properties.get(name) or self.element.get(name)
        if not text or text == "auto":
            return None
        try:
            return parse(text, *args)
        except ValueError:
            self.warn(f"the invalid {name} {text[:60]!r} is ignored")
            return None

    def warn(self, message: str) -> None:
        """Log `message` with the element's location."""
        self.log_warning(f"{format_location(self.element)}: {message}")
