"""SVG's shape elements and CSS's shape functions, as path data."""

import math
import re

from tfbezier.io.svg.lengths import (
    NUMBER_PATTERN,
    Size,
    Units,
    parse_length,
    parse_position,
    split_values,
)
from tfbezier.io.svg.node import Node

SHAPE_TAGS = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")


def format_element(node: Node) -> str:
    """Return the path data that the SVG specification defines for a shape; "" if it has no size.

    Any other element, such as an image or a mask, gives its rectangle.
    """
    match tag := node.element.tag:
        case "path":
            text = node.style.properties.get("d", "")
            return _unquote_path(text) if text[:5].lower() == "path(" else text.removesuffix("none")
        case "line":
            return "M{} {} {} {}".format(*map(node.get_length, ("x1", "y1", "x2", "y2")))
        case "polyline" | "polygon":
            text = node.element.get("points", "").strip()
            # Drawing programs save a tap of the pen as a polyline of one point.
            dot = "h0" if len(re.findall(NUMBER_PATTERN, text[:200])) == 2 else ""
            return text and f"M{text}{dot}{'Z' if tag == 'polygon' else ''}"
        case "circle":
            return _format_ellipse(*map(node.get_length, ("cx", "cy", "r", "r")))
    rx = node.get_length("rx", node.get_length("ry"))
    ry = node.get_length("ry", rx)
    if tag == "ellipse":
        return _format_ellipse(node.get_length("cx"), node.get_length("cy"), rx, ry)
    x, y, width, height = map(node.get_length, ("x", "y", "width", "height"))
    return format_rectangle(x, y, width, height, min(rx, width / 2), min(ry, height / 2))


def format_css_shape(text: str, box: Size, units: Units) -> str:
    """Return the path data of a `clip-path` value, in a reference box of size `box`.

    Raises:
        ValueError: The value is invalid, or has a form that is not supported.
    """

    def parse_lengths(words: list[str], sides: Size = box) -> list[float]:
        return [parse_length(word, sides[i % 2], units) for i, word in enumerate(words)]

    if re.fullmatch(r"\w+-box", text):
        return format_rectangle(0, 0, *box)
    name, arguments = re.split(r"\(", text.lower().rpartition(")")[0], maxsplit=1)
    arguments, *modifier = re.split(r"\b(?:at|round)\b", re.sub("evenodd|nonzero", "", arguments))
    match name.rpartition(" ")[2], split_values(arguments):
        case "path", _:
            return _unquote_path(text)
        case "polygon", words:
            return f"M{' '.join(map(str, parse_lengths(words)))}Z"
        case ("circle" | "ellipse") as name, words:
            x, y = parse_position(modifier[0] if modifier else "center", box, units)
            distances = [abs(x), abs(box[0] - x)], [abs(y), abs(box[1] - y)]
            if name == "circle":
                distances, words = (distances[0] + distances[1],) * 2, words * 2
                box = (math.hypot(*box) / math.sqrt(2),) * 2
            rx, ry = (
                {"closest-side": min(sides), "farthest-side": max(sides)}.get(word)
                or (0 if word.endswith("-side") else parse_length(word, reference, units))
                for word, sides, reference in zip(words or ["closest-side"] * 2, distances, box)
            )
            return _format_ellipse(x, y, rx, ry)
        case "inset", words:
            words = [*words, words[1]] if len(words) == 3 else (words * 4)[:4]
            y, right, bottom, x = parse_lengths(words, box[::-1])
            width, height = box[0] - right - x, box[1] - bottom - y
        case "rect", words:
            words = [
                edge if w == "auto" else w for w, edge in zip(words, ("0", "100%", "100%", "0"))
            ]
            y, right, bottom, x = parse_lengths(words, box[::-1])
            width, height = right - x, bottom - y
        case "xywh", words:
            x, y, width, height = parse_lengths(words)
        case _:
            raise ValueError
    rx, ry = parse_lengths([*set(split_values(modifier[0]))] * 2) if modifier else (0, 0)
    # CSS shrinks radii that overlap in proportion, where SVG limits each.
    scale = min(1, width / (2 * rx or 1), height / (2 * ry or 1))
    return format_rectangle(x, y, width, height, rx * scale, ry * scale)


def format_rectangle(
    x: float, y: float, width: float, height: float, rx: float = 0, ry: float = 0
) -> str:
    """Return the path data of a rectangle with corner radii `rx` and `ry`."""
    right, bottom = x + width, y + height
    if width <= 0 or height <= 0:
        return ""
    if rx <= 0 or ry <= 0:
        return f"M{x} {y}H{right}V{bottom}H{x}Z"
    arc = f"A{rx} {ry} 0 0 1"
    return (
        f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
        f"H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}Z"
    )


def _format_ellipse(x: float, y: float, rx: float, ry: float) -> str:
    ends = [(x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y)]
    arcs = "".join(f"A{rx} {ry} 0 0 1 {end_x} {end_y}" for end_x, end_y in ends)
    return f"M{x + rx} {y}{arcs}Z" if rx > 0 and ry > 0 else ""


def _unquote_path(text: str) -> str:
    """Return the string in CSS's `path()`."""
    return "".join(re.split("[\"']", text)[1:2]).replace("\\A ", " ")
