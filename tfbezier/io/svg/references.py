"""The elements that each SVG element renders, with `use` resolved, and limits on their count."""

import re
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.svg.basic_shapes import SHAPE_TAGS
from tfbezier.io.svg.conditions import passes_conditions
from tfbezier.io.svg.style import Properties
from tfbezier.io.xml_parser import add_error_location

_LEAF_TAGS = (*SHAPE_TAGS, "text", "image", "foreignObject")
_RENDERED_TAGS = ("svg", "g", "a", "switch", "use", *_LEAF_TAGS)
_MAXIMA = {
    "shapes": limits.MAX_STROKES,
    "elements": limits.MAX_ELEMENTS,
    "characters": limits.MAX_RECORD_BYTES,
}


def get_href(element: Element) -> str:
    """Return the element's `href` or `xlink:href`, or ""."""
    values = (value for name, value in element.items() if name.endswith(":href"))
    return unquote((element.get("href") or next(values, "")).strip())


def list_children(element: Element, ids: dict[str, Element]) -> list[Element]:
    """Return the elements that `element` renders directly."""
    if element.tag == "use":
        if (href := get_href(element)) and not href.startswith("#"):
            raise Error(f"refers to {href[:60]!r}, and other files are never loaded")
        target = ids.get(href)
        return [target] if target is not None and target.tag in (*_RENDERED_TAGS, "symbol") else []
    if element.tag in _LEAF_TAGS:
        return []
    children = [item for item in element if item.tag in _RENDERED_TAGS and passes_conditions(item)]
    return children[:1] if element.tag == "switch" else children


def check_expansion(
    root: Element, styles: dict[Element, Properties], ids: dict[str, Element]
) -> None:
    """Raise if references form a cycle or expand past the limits.

    A few lines of `use` can stand for any amount of work, so this visits each element once.
    """
    totals: dict[Element, list[int]] = {}

    def compute_totals(element: Element) -> list[int]:
        if known := totals.get(element):
            return known
        style = styles[element]
        with add_error_location(element):
            if element in totals:
                raise Error("is used inside itself")
            totals[element] = []
            children = [] if style.get("display") == "none" else list_children(element, ids)
        for name in ("clip-path", "mask"):
            match = name in style and re.search(r"#[^\"')\s]+", style[name])
            if match and match[0] in ids and ids[match[0]].tag in ("clipPath", "mask"):
                children.append(ids[match[0]])
        texts = (style | element.attrib).values()
        own = int(element.tag in SHAPE_TAGS), 1, sum(map(len, texts)) + len(texts)
        result = totals[element] = list(map(sum, zip(own, *map(compute_totals, children))))
        for total, (unit, maximum) in zip(result, _MAXIMA.items()):
            if total > maximum:
                with add_error_location(element):
                    raise Error(f"expands to over the limit of {maximum:,} {unit}")
        return result

    compute_totals(root)
