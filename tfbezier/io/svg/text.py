"""The glyph outlines of text, which are needed only in a clip path or a mask."""

import re
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from matplotlib import font_manager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from tfbezier.io.svg.lengths import split_values
from tfbezier.io.svg.node import Node
from tfbezier.io.svg.style import Properties, Style
from tfbezier.rendering.outline import Outline
from tfbezier.rendering.svg import format_path_data

_MAX_CHARACTERS = 10_000
_POSITIONS = {"x", "y", "dx", "dy"}
_ANCHOR_OFFSETS = {"middle": 0.5, "end": 1.0}  # In line widths.


def format_text(node: Node, styles: dict[Element, Properties]) -> str:
    """Return the path data of a `<text>`. Each element with a position starts a line.

    Raises:
        ValueError: The text is too long or not laid out in lines, or its font lacks a character.
    """
    lines = [(node, "")]
    _collect_lines(node, styles, lines)
    if sum(len(text) for _, text in lines) > _MAX_CHARACTERS:
        raise ValueError
    parts: list[str] = []
    x = y = 0.0
    for line, text in lines:
        x = line.get_length("x", x) + line.get_length("dx")
        y = line.get_length("y", y) + line.get_length("dy")
        if not (text := " ".join(text.split())):
            continue
        font = _find_font(line.style, text)
        scale = line.style.units.font_size / font.get_size()
        width = scale * text_to_path.get_text_width_height_descent(text, font, False)[0]
        x -= width * _ANCHOR_OFFSETS.get(line.style.get_keyword("text-anchor"), 0)
        points, codes = map(np.array, text_to_path.get_text_path(font, text))
        points = points[codes != Path.CLOSEPOLY].reshape(-1, 2) * (scale, -scale) + (x, y)
        parts += format_path_data(Outline(points, codes[codes != Path.CLOSEPOLY].astype("u1")), 9)
        x += width
    return "".join(parts)


def _collect_lines(
    node: Node, styles: dict[Element, Properties], lines: list[tuple[Node, str]]
) -> None:
    has_lists = any(len(split_values(node.element.get(name, ""))) > 1 for name in _POSITIONS)
    if has_lists or node.element.tag in ("textPath", "foreignObject"):
        raise ValueError
    lines[-1] = lines[-1][0], lines[-1][1] + (node.element.text or "")
    for element in node.element:
        if element.tag in ("tspan", "a", "textPath"):
            child = node.create_child(element, node.style.create_child(styles[element]))
            if _POSITIONS & element.attrib.keys() or not lines[-1][1].strip():
                lines.append((child, ""))
            _collect_lines(child, styles, lines)
        lines[-1] = lines[-1][0], lines[-1][1] + (element.tail or "")


def _find_font(style: Style, text: str) -> font_manager.FontProperties:
    """Return the first installed font of the style's families, as a browser chooses it."""
    installed = {font.name.lower() for font in font_manager.fontManager.ttflist}
    families = [name.strip(" '\"") for name in style.get_keyword("font-family").split(",")]
    family = next((f for f in families if f in installed or f in ("serif", "monospace")), "sans")
    weight = "bold" if re.search(r"bold|[6-9]00", style.get_keyword("font-weight")) else "normal"
    slant: Any = "normal" if style.get_keyword("font-style") == "normal" else "italic"
    size = text_to_path.FONT_SCALE
    font = font_manager.FontProperties(family=[family], style=slant, weight=weight, size=size)
    characters = font_manager.get_font(font_manager.findfont(font)).get_charmap()
    if any(ord(character) not in characters for character in text):
        raise ValueError
    return font
